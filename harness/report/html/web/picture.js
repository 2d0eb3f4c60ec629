// Lays out a picture: { id, title, subtitle, tall, x: { label, time, log, domain, view }, sides, charts }.
// A side is one run: { label, note, marks, losses }. Each chart has a panel for each side, and a kind, which
// gives its height in a tall picture, its weight on a slide, its legend and its drawing. `timed` kinds share x.

const SLIDE = { width: 1280, height: 720, margin: 16, labels: 236, gutter: 40, heading: 34, mark: 22, gap: 14 };

function legendKey({ style, tone }, x, y) {
  if (style in MARKERS) return drawMarkers(style, tone, [[rounded(x + 12), rounded(y)]]);
  if (style === "dots" || style === "stems") return drawMarkers("discs", tone, [[rounded(x + 12), rounded(y)]]);
  if (["steps", "line", "dashed", "thin"].includes(style))
    return stroke(segment(x, y, x + 24, y), tone, style === "dashed" ? 2 : 5, { "stroke-dasharray": style === "dashed" ? "8 6" : undefined });
  return rect(x, y - 9, 24, 18, tone, { "fill-opacity": style === "band" ? 0.4 : undefined });
}

// Each entry with its place: `x`, and `line` from 0.
function placeLegend(entries, left) {
  let x = left, line = 0;
  return [...new Map(entries.map((entry) => [entry.label + entry.tone, entry])).values()].map(({ label, tone, style }) => {
    const words = shorten(label, 560, TYPE.label), width = textWidth(words, TYPE.label) + 52;
    if (x + width > SLIDE.width) [x, line] = [left, line + 1];
    x += width;
    return { label: words, tone, style, x: x - width, line };
  });
}

const legendHeight = (legend) => 28 * ((legend.at(-1)?.line ?? -1) + 1);
const drawLegend = (legend, y) =>
  legend.map((entry) => [legendKey(entry, entry.x, y + 14 + entry.line * 28), text(entry.label, entry.x + 32, y + 14 + entry.line * 28)]);

// One chart over time is wide, with its sides below each other. Otherwise each side has a column.
function planRows(picture, charts, sides) {
  const all = d3.range(sides.length), timed = (chart) => chart && KINDS[chart.kind].timed;
  if (charts.length === 1 && timed(charts[0]))
    return all.map((side) => ({ chart: charts[0], sides: [side], headed: true, axis: side === all.at(-1) }));
  return charts.map((chart, i) => ({
    chart, sides: all, headed: i === 0,
    axis: !timed(chart) || !timed(charts[i + 1]) || (picture.tall && i === 0),
  }));
}

function drawHeading({ label, note }, box, y) {
  if (!label) return "";
  const words = tag("tspan", { "font-weight": "bold" }, escapeText(label)) + escapeText(note ? `: ${note}` : "");
  return tag("text", { x: box.x, y: y + 26, "font-size": TYPE.heading }, words);
}

// Each mark is a band behind the chart. Above the first chart it also has a bracket with its label.
function drawMarks(side, box, x, bracketsFrom) {
  const [from, to] = x.domain(), edge = (value) => clamp(x(value), box.x, box.x + box.width);
  const inView = ({ begin, end }) => end >= from && begin <= to, behind = [], above = [];
  let written = 0;
  (side.marks ?? []).forEach((mark, i) => {
    if (!inView(mark)) return;
    const left = edge(mark.begin), right = edge(mark.end), y = bracketsFrom + (side.brackets > 1 ? i + 1 : 1) * SLIDE.mark;
    if (right - left >= 2) behind.push(rect(left, box.y - 4, right - left, box.height + 8, "mark"));
    else above.push(stroke(segment(left, box.y - 4, left, box.y + box.height + 4), "black", 2, { "stroke-dasharray": "6 4" }));
    if (bracketsFrom === undefined) return;
    const half = textWidth(mark.label, TYPE.small) / 2, middle = clamp((left + right) / 2, box.x + half, box.x + box.width - half);
    above.push(stroke(`M${rounded(left)} ${rounded(y + 2)}v-5H${rounded(right)}v5`, "black", 2));
    if (side.brackets <= 1 && middle - half < written) return;
    above.push(text(mark.label, middle, y - 13, { size: TYPE.small, anchor: "middle", bold: true }));
    written = middle + half + 10;
  });
  for (const loss of (side.losses ?? []).filter(inView))
    above.push(rect(edge(loss.begin), box.y, Math.max(1, edge(loss.end) - edge(loss.begin)), box.height, "black", { "fill-opacity": 0.2 }));
  return { behind, above };
}

// Returns the markup, and for each panel its box, its scale if it is timed, and a probe for hovering.
function drawPicture(picture, view = picture.x?.view ?? picture.x?.domain) {
  const { width, margin, gutter, gap } = SLIDE, room = width - 2 * margin;
  const sides = (picture.sides ?? [{}]).map((side) => ({ ...side, brackets: picture.tall ? side.marks?.length : 1 }));
  const titleSize = clamp(Math.floor(room / textWidth(picture.title, 1.1)), TYPE.heading, TYPE.title);
  const title = wrap(picture.title, room, titleSize * 1.1, 2), subtitle = wrap(picture.subtitle, room, TYPE.label, 2);
  const nodes = [title.map((line, i) => text(line, margin, 32 + i * 32, { size: titleSize, bold: true }))];
  let y = 22 + title.length * 32;
  nodes.push(subtitle.map((line, i) => text(line, margin, y + 10 + i * 23, { tone: "note" })));
  y += subtitle.length * 23 + 4;

  // In a tall picture each chart has its own legend, and those that are empty are only listed.
  const [empty, charts] = [true, false].map((wanted) => picture.charts.filter((chart) => Boolean(picture.tall && KINDS[chart.kind].empty?.(chart)) === wanted));
  const rows = planRows(picture, charts, sides), kindOf = (row) => KINDS[row.chart.kind], entriesOf = (row) => kindOf(row).legend(row.chart);
  const lost = sides.some((side) => side.losses) ? [{ label: "events lost", tone: "grey", style: "band" }] : [];
  const legend = placeLegend([...(picture.tall ? [] : rows.flatMap(entriesOf)), ...lost], margin);
  rows.forEach((row, i) => {
    row.bracketed = kindOf(row).timed && (row.headed || !kindOf(rows[i - 1]).timed);
    const brackets = row.bracketed ? d3.max(row.sides, (side) => (sides[side].marks?.length ? sides[side].brackets : 0)) : 0;
    row.heading = row.headed && sides[0].label ? SLIDE.heading : 0;
    row.legend = placeLegend(picture.tall ? entriesOf(row) : [], SLIDE.labels);
    row.heading += legendHeight(row.legend);
    row.above = row.heading + brackets * SLIDE.mark + 6;
    row.below = row.axis ? AXIS_HEIGHT : gap;
  });
  const free = SLIDE.height - y - legendHeight(legend) - 10 - d3.sum(rows, (row) => row.above + row.below);
  const weights = d3.sum(rows, (row) => kindOf(row).weight(row.chart)), panels = [];

  for (const row of rows) {
    const { chart } = row, kind = kindOf(row), left = kind.wide ? 2 * margin : SLIDE.labels;
    const height = picture.tall ? kind.height(chart) : (free * kind.weight(chart)) / weights;
    const pitch = (width - 2 * margin - left + gutter) / row.sides.length;
    row.sides.forEach((side, column) => {
      const box = { x: left + column * pitch, y: y + row.above, width: pitch - gutter, height };
      const x = kind.timed && (picture.x.log ? d3.scaleLog() : d3.scaleLinear()).domain(view).range([box.x, box.x + box.width]);
      const marks = x ? drawMarks(sides[side], box, x, row.bracketed ? y + row.heading : undefined) : { behind: [], above: [] };
      const drawn = kind.draw({ chart, panel: chart.panels[side], box, x, first: column === 0 });
      nodes.push(row.headed ? drawHeading(sides[side], box, y) : "", marks.behind, drawn.nodes, marks.above);
      if (x && row.axis) nodes.push(bottomAxis(x, box, picture.x));
      panels.push({ box, x, probe: drawn.probe });
    });
    nodes.push(drawLegend(row.legend, y + row.heading - legendHeight(row.legend)));
    y += row.above + height + row.below;
  }

  const absent = wrap(empty.length ? `None in the trace: ${empty.map((chart) => chart.label).join("; ")}.` : "", room, TYPE.small, 5);
  nodes.push(absent.map((line, i) => text(line, margin, y + 12 + i * 22, { size: TYPE.small, tone: "note" })));
  y += absent.length * 22;
  nodes.push(drawLegend(legend, y));
  const height = Math.round(y + legendHeight(legend) + 10);
  const svg = tag("svg", {
    xmlns: "http://www.w3.org/2000/svg", "data-report-format": 1, width, height, viewBox: `0 0 ${width} ${height}`,
    role: "img", "font-family": "Helvetica, Arial, sans-serif", fill: TONES.black,
  }, [tag("title", {}, escapeText(picture.title)), rect(0, 0, width, height, "white"), nodes]);
  return { svg, panels };
}
