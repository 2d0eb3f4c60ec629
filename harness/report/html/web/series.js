// Values against the picture's x axis. All panels of a chart share a y axis, which fits what is in view.

const RATE_COLUMNS = 50;
const MARKERS = {
  discs: [d3.symbolCircle, 170],
  squares: [d3.symbolSquare, 150],
  triangles: [d3.symbolTriangle, 150],
  crosses: [d3.symbolCross, 130],
  rings: [d3.symbolCircle, 640],
};

// Points are [x, y], or for a band [x, low, high]. A line is cut at the edges of the view.
function pointsInView({style, points, names, notes}, x) {
  const [from, to] = x.domain();
  if (style === "rate") {
    const width = (to - from) / RATE_COLUMNS;
    const sums = points.length ? [...spread(records(points, 3), (cell) => cell[2], x, RATE_COLUMNS)] : [];
    return sums.map((sum, i) => [from + (i + 0.5) * width, (1000 * sum) / width]);
  }
  const all = records(points, style === "band" ? 3 : 2);
  names?.forEach((name, i) => Object.assign(all[i], {name, note: notes?.[i]}));
  const inside = all.filter(([at]) => at >= from && at <= to);
  if (style === "dots" || style === "stems" || style in MARKERS) return inside;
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
  const paint = style === "rings" ? {fill: "none", stroke: TONES[tone], "stroke-width": 2} :
                                    {fill: TONES[tone], stroke: TONES.white};
  return tag("g", paint, places.map(([px, py]) => tag("path", {d, transform: `translate(${px} ${py})`})));
}

// What a line needs of its places: in each pixel column the first, the extremes and the last, and the ends of
// each level stretch.
function corners(places) {
  const kept = d3.nest()
                   .key(([px]) => px)
                   .entries(places)
                   .sort((a, b) => a.key - b.key)
                   .flatMap(({values}) => {
                     const [low, high] = d3.extent(values, ([, py]) => py), px = values[0][0];
                     return [values[0], [px, low], [px, high], values.at(-1)];
                   })
                   .filter((place, i, all) => String(place) !== String(all[i - 1]));
  return kept.filter(([, py], i) => py !== kept[i - 1]?.[1] || py !== kept[i + 1]?.[1]);
}

// The names of points, each where it covers no other.
function drawNames(shown, x, y, box) {
  const taken = [];
  return shown.flatMap(([, points]) => points).filter((point) => point.name).map((point) => {
    const name = shorten(point.name, 300, TYPE.small), half = textWidth(name, TYPE.small) / 2;
    const place = {x: clamp(x(point[0]), box.x + half, box.x + box.width - half), y: y(point[1]) - 19, half};
    if (taken.some((other) =>
                       Math.abs(other.x - place.x) < other.half + half && Math.abs(other.y - place.y) < 18))
      return "";
    taken.push(place);
    return text(name, place.x, place.y, {size: TYPE.small, anchor: "middle", bold: true});
  });
}

// `later` lines are still to come, so this one is wider, to show where they cover it.
function drawSeries({style, tone, faint}, points, x, y, box, later) {
  const places =
      points.map(([at, ...values]) => [Math.round(x(at)), ...values.map((value) => Math.round(y(value)))]);
  const distinct = (pieces) => [...new Set(pieces)].join("");
  if (style in MARKERS) return drawMarkers(style, tone, places);
  if (style === "dots" || style === "stems") {
    const width = clamp(13 - Math.log2(places.length + 1) * 0.8, 5, Math.max(5, box.height / 14));
    const stems = style === "stems" ?
        distinct(places.map(([px, py]) => `M${px} ${py}V${Math.round(y.range()[0])}`)) :
        "";
    return [
      stroke(stems, tone, 2.5),
      stroke(distinct(places.map(([px, py]) => `M${px} ${py}h.1`)), tone, width,
             {"stroke-linecap": "round", "stroke-opacity": faint ? 0.3 : undefined}),
    ];
  }
  if (style === "rate")
    return area(skyline(points.map(([, value]) => y(0) - y(value)), {...box, height: y(0) - box.y}), tone);
  if (style === "band") {
    const d = d3.area().y0((place) => place[1]).y1((place) => place[2])(places);
    return d ? tag("path", {d, fill: TONES[tone], "fill-opacity": 0.4}) : "";
  }
  const d = d3.line().curve(style === "steps" ? d3.curveStepAfter : d3.curveLinear)(corners(places));
  const width = tone === "grey" || style === "dashed" || box.height < 120 ? 2 : 4 + 3 * Math.min(later, 2);
  return stroke(d, tone, width, style === "dashed" ? DASHED : {"stroke-linejoin": "round"});
}

const hasValues = (series) =>
    series.points.some((value, i) => value !== 0 && (series.style === "rate" ? i % 3 === 2 : i % 2 === 1));

const hasAny = (chart) => chart.panels.some((panel) => panel.series.some(hasValues));

KINDS.series = {
  timed: true,
  height: () => 100,
  empty: (chart) => !hasAny(chart),
  weight: (chart) => chart.weight ?? 1,

  legend: (chart) => chart.panels.flatMap(
      (panel) => panel.series.filter((series) => series.label && hasAny(chart) &&
                                         (series.points.length || series.style in MARKERS))),

  draw({chart, panel, box, x, first}) {
    const y = valueScale(chart, x, box),
          shown = panel.series.map((series) => [series, pointsInView(series, x)]);
    const empty = !panel.series.some(hasValues);
    return {
      nodes: [
        leftAxis(y, box, chart, first),
        shown.map(([series, points], i) => drawSeries(
                      series, points, x, y, box,
                      panel.series.slice(i + 1).filter((other) => other.style === series.style).length)),
        drawNames(shown, x, y, box),
        empty ? remark("none", box) : "",
      ],
      probe(px, py) {
        const candidates = shown.flatMap(([series, points]) => points.map((point) => ({series, point})));
        const distance = ({point}) => Math.hypot(x(point[0]) - px, (y(point[1]) - py) / 3);
        const nearest = candidates[d3.scan(candidates.map(distance))];
        if (!nearest || distance(nearest) > 40) return undefined;
        const {series, point} = nearest, values = point.slice(1).map(formatNumber).join(" to ");
        return [point.name, point.note, series.label, `${chart.label}: ${values} ${chart.unit ?? ""}`];
      },
    };
  },
};
