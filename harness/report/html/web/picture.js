// Lays out a picture: { id, title, subtitle, tall, x: { label, time, log, domain, view }, sides, charts }.
// A side is one run: { label, note, marks, losses }. Each chart has a panel for each side, and a kind, which
// gives its height in a tall picture, its weight on a slide, its legend and its drawing. `timed` kinds share
// x.

const SLIDE = {
  width: 1280,
  height: 720,
  margin: 16,
  labels: 236,
  gutter: 40,
  heading: 34,
  gap: 14
};
const TEXT_ROOM = SLIDE.width - 2 * SLIDE.margin;

const kindOf = (chart) => KINDS[chart.kind];
const isTimed = (chart) => Boolean(chart && kindOf(chart).timed);
const legendOf = (chart) => kindOf(chart).legend(chart);
const wholeScale = (axis) => (axis.log ? d3.scaleLog() : d3.scaleLinear()).domain(axis.domain);

function drawTitles({title, subtitle}) {
  const size = clamp(Math.floor(TEXT_ROOM / textWidth(title, 1.1)), TYPE.heading, TYPE.title);
  const large = wrap(title, TEXT_ROOM, size * 1.1, 2);
  const small = wrap(subtitle, TEXT_ROOM, TYPE.label, 2);
  const between = 22 + large.length * 32;
  const nodes = [
    large.map((line, i) => text(line, SLIDE.margin, 32 + i * 32, {size, bold: true})),
    small.map((line, i) => text(line, SLIDE.margin, between + 10 + i * 23, {tone: "note"})),
  ];
  return {nodes, height: between + small.length * 23 + 4};
}

// One chart over time is wide, with its sides below each other. Otherwise each side has a column.
function planRows(charts, sides, tall) {
  const all = d3.range(sides.length);
  const rows = charts.map((chart, i) => ({
                            chart,
                            sides: all,
                            headed: i === 0,
                            bracketed: isTimed(chart) && !isTimed(charts[i - 1]),
                            axis: !isTimed(chart) || !isTimed(charts[i + 1]) || (tall && i === 0),
                          }));
  const stacked = charts.length === 1 && isTimed(charts[0]);
  return stacked ? all.map((side) => ({...rows[0], sides: [side], axis: side === all.at(-1)})) : rows;
}

// Adds the room that a row needs above and below its chart. In a tall picture each has its own legend.
function measureRow(row, sides, tall) {
  const marks = row.bracketed ? d3.max(row.sides, (side) => sides[side].marks?.length ?? 0) : 0;
  const heading = row.headed && sides[0].label ? SLIDE.heading : 0;
  const legend = layLegend(tall ? legendOf(row.chart) : [], SLIDE.labels, SLIDE.width);
  const above = heading + legend.height + (tall ? marks : Math.min(marks, 1)) * BRACKET_HEIGHT + 6;
  return {...row, heading, legend, above, below: row.axis ? AXIS_HEIGHT : SLIDE.gap};
}

function drawHeading({label, note}, x, top) {
  const words =
      tag("tspan", {"font-weight": "bold"}, escapeText(label)) + escapeText(note ? `: ${note}` : "");
  return tag("text", {x, y: top + 26, "font-size": TYPE.heading}, words);
}

// Returns the row's panels.
function drawRow(picture, view, row, top, height) {
  const {chart} = row;
  const left = kindOf(chart).wide ? 2 * SLIDE.margin : SLIDE.labels;
  const pitch = (TEXT_ROOM - left + SLIDE.gutter) / row.sides.length;
  return row.sides.map((index, column) => {
    const side = picture.sides[index];
    const box = {x: left + column * pitch, y: top + row.above, width: pitch - SLIDE.gutter, height};
    const x = isTimed(chart) && wholeScale(picture.x).domain(view).range([box.x, box.x + box.width]);
    const {nodes, probe} =
        kindOf(chart).draw({chart, panel: chart.panels[index], box, x, first: column === 0});
    const heading = row.heading ? drawHeading(side, box.x, top) : "";
    if (!x) return {box, probe, nodes: [heading, nodes]};
    const marks = placeMarks(side.marks, box, x);
    const over = [
      drawMoments(marks, box),
      drawLosses(placeMarks(side.losses, box, x), box),
      row.bracketed ? drawBrackets(marks, box, top + row.heading + row.legend.height, picture.tall) : "",
      row.axis ? bottomAxis(x, box, picture.x) : "",
    ];
    return {box, x, probe, nodes: [heading, drawBands(marks, box), nodes, over]};
  });
}

function drawSheet(title, height, nodes) {
  const {width} = SLIDE;
  const attributes = {
    xmlns: "http://www.w3.org/2000/svg",
    "data-report-format": 1,
    width,
    height,
    viewBox: `0 0 ${width} ${height}`,
    role: "img",
    "font-family": "Helvetica, Arial, sans-serif",
    fill: TONES.black,
  };
  return tag("svg", attributes,
             [tag("title", {}, escapeText(title)), rect(0, 0, width, height, "white"), nodes]);
}

// Returns the markup, and for each panel its box, its scale if it is timed, and a probe for hovering.
function drawPicture(given, view = given.x?.view ?? given.x?.domain) {
  const picture = {sides: [{}], ...given};
  const {sides, tall} = picture;
  // A tall picture only lists its empty charts.
  const empty = picture.charts.filter((chart) => tall && kindOf(chart).empty?.(chart));
  const charts = picture.charts.filter((chart) => !empty.includes(chart));
  const absent =
      empty.length ? `None, or not recorded: ${empty.map((chart) => chart.label).join("; ")}.` : "";
  const lost = sides.some((side) => side.losses) ? [{label: "events lost", tone: "grey", style: "band"}] : [];

  const titles = drawTitles(picture);
  const legend = layLegend([...(tall ? [] : charts.flatMap(legendOf)), ...lost], SLIDE.margin, SLIDE.width);
  const rows = planRows(charts, sides, tall).map((row) => measureRow(row, sides, tall));
  const free =
      SLIDE.height - titles.height - legend.height - 10 - d3.sum(rows, (row) => row.above + row.below);
  const weightOf = ({chart}) => kindOf(chart).weight(chart);

  const nodes = [titles.nodes], panels = [];
  let y = titles.height;
  for (const row of rows) {
    const height =
        tall ? kindOf(row.chart).height(row.chart) : (free * weightOf(row)) / d3.sum(rows, weightOf);
    panels.push(...drawRow(picture, view, row, y, height));
    nodes.push(row.legend.draw(y + row.heading));
    y += row.above + height + row.below;
  }
  for (const line of wrap(absent, TEXT_ROOM, TYPE.small, 5)) {
    nodes.push(text(line, SLIDE.margin, y + 12, {size: TYPE.small, tone: "note"}));
    y += 22;
  }
  nodes.push(panels.map((panel) => panel.nodes), legend.draw(y));
  return {svg: drawSheet(picture.title, Math.round(y + legend.height + 10), nodes), panels};
}
