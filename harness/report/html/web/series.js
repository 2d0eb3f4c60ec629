// Values against the picture's x axis. All panels of a chart share a y axis, which fits what is in view.

const RATE_COLUMNS = 50;
const MARKERS = {
  discs: [d3.symbolCircle, 170], squares: [d3.symbolSquare, 150], triangles: [d3.symbolTriangle, 150],
  crosses: [d3.symbolCross, 130], rings: [d3.symbolCircle, 640],
};

// Points are [x, y], or for a band [x, low, high]. A line is cut at the edges of the view.
function pointsInView({ style, points }, x) {
  const [from, to] = x.domain();
  if (style === "rate") {
    const width = (to - from) / RATE_COLUMNS;
    const sums = points.length ? [...spread(records(points, 3), (cell) => cell[2], x, RATE_COLUMNS)] : [];
    return sums.map((sum, i) => [from + (i + 0.5) * width, (1000 * sum) / width]);
  }
  const all = records(points, style === "band" ? 3 : 2), inside = all.filter(([at]) => at >= from && at <= to);
  if (style === "dots" || style in MARKERS) return inside;
  const edge = (at) => {
    const next = all.findIndex((point) => point[0] >= at), [a, b] = [all[next - 1], all[next]];
    if (!a) return [];
    return [[at, ...d3.interpolateArray(a, b)(style === "steps" ? 0 : (at - a[0]) / (b[0] - a[0])).slice(1)]];
  };
  return [...edge(from), ...inside, ...edge(to)];
}

function valueScale(chart, x, box) {
  const series = chart.panels.flatMap((panel) => panel.series);
  const values = series.flatMap((each) => pointsInView(each, x).flatMap((point) => point.slice(1)));
  const range = [box.y + box.height - 4, box.y + 8];
  if (chart.log) {
    const [low = 1, high = 10] = d3.extent(values.filter((value) => value > 0));
    return d3.scaleLog().domain([low / 1.5, high * 1.5]).range(range).clamp(true);
  }
  const low = Math.min(0, d3.min(values) ?? 0), high = Math.max(0, d3.max(values) ?? 0);
  return d3.scaleLinear().domain([low * 1.1, high * 1.05 || (low < 0 ? 0 : 1)]).range(range);
}

function drawMarkers(style, tone, places) {
  const [shape, size] = MARKERS[style], d = d3.symbol().type(shape).size(size)().replace(/(\.\d)\d+/g, "$1");
  const paint = style === "rings" ? { fill: "none", stroke: TONES[tone], "stroke-width": 2 } : { fill: TONES[tone], stroke: TONES.white };
  return tag("g", paint, places.map(([px, py]) => tag("path", { d, transform: `translate(${px} ${py})` })));
}

function drawSeries({ style, tone }, points, x, y, box) {
  const places = points.map(([at, ...values]) => [Math.round(x(at)), ...values.map((value) => Math.round(y(value)))])
    .filter((place, i, all) => i === 0 || String(place) !== String(all[i - 1]));
  if (style in MARKERS) return drawMarkers(style, tone, places);
  if (style === "dots") {
    const width = clamp(11 - Math.log2(places.length + 1) * 0.6, 4, box.height / 16);
    return stroke([...new Set(places.map(([px, py]) => `M${px} ${py}h.1`))].join(""), tone, width, { "stroke-linecap": "round" });
  }
  if (style === "rate") return area(skyline(points.map(([, value]) => y(0) - y(value)), { ...box, height: y(0) - box.y }), tone);
  if (style === "band") {
    const d = d3.area().y0((place) => place[1]).y1((place) => place[2])(places);
    return d ? tag("path", { d, fill: TONES[tone], "fill-opacity": 0.4 }) : "";
  }
  const d = d3.line().curve(style === "steps" ? d3.curveStepAfter : d3.curveLinear)(places);
  const width = tone === "grey" || style === "dashed" || box.height < 120 ? 2 : 4;
  return stroke(d, tone, width, { "stroke-dasharray": style === "dashed" ? "8 6" : undefined, "stroke-linejoin": "round" });
}

const hasValues = (series) => series.points.some((value, i) => value !== 0 && (series.style === "rate" ? i % 3 === 2 : i % 2 === 1));

KINDS.series = {
  timed: true,
  height: (chart) => (chart.panels.some((panel) => panel.series.some(hasValues)) ? 100 : 20),
  weight: () => 1,
  legend: (chart) => chart.panels.flatMap((panel) => panel.series.filter((series) => series.label && series.points.length)),

  draw({ chart, panel, box, x, first }) {
    if (box.height <= 20)
      return { nodes: text(`${chart.label}: none in the trace`, 16, box.y + box.height / 2, { size: TYPE.small, tone: "note" }) };
    const y = valueScale(chart, x, box), shown = panel.series.map((series) => [series, pointsInView(series, x)]);
    const empty = !panel.series.some(hasValues);
    return {
      nodes: [
        leftAxis(y, box, chart, first),
        shown.map(([series, points]) => drawSeries(series, points, x, y, box)),
        empty ? text("none", box.x + box.width / 2, box.y + box.height / 2, { anchor: "middle", tone: "note" }) : "",
      ],
      probe(px, py) {
        const candidates = shown.flatMap(([series, points]) => points.map((point) => ({ series, point })));
        const distance = ({ point }) => Math.hypot(x(point[0]) - px, (y(point[1]) - py) / 3);
        const nearest = candidates[d3.scan(candidates.map(distance))];
        if (!nearest || distance(nearest) > 40) return undefined;
        const { series, point } = nearest, values = point.slice(1).map(formatNumber).join(" to ");
        return [series.names?.[point], series.label, `${chart.label}: ${values} ${chart.unit ?? ""}`];
      },
    };
  },
};
