// Rows of lanes, and in each lane layers of states over time. Where a pixel covers several states, each gets
// its share of the lane's height.

const cellsOf = (chart, name, flat) => records(flat, 2 + chart.layers[name].states.length);

const isSeen = (share) => share.some((part) => part > 0);

function rowWeights(chart) {
  return chart.rows.map((_, row) => clamp(d3.max(chart.panels, (panel) => panel.rows[row].length) / 4, 1, 4));
}

// For each state, its share of each pixel.
function sharesOf(chart, name, flat, x, box) {
  const cells = cellsOf(chart, name, flat), count = Math.round(box.width);
  const pixel = (x.domain()[1] - x.domain()[0]) / count;
  return chart.layers[name].states.map(
      (state, i) =>
          state ? spread(cells, (cell) => ((cell[1] - cell[0]) * cell[2 + i]) / 1000 / pixel, x, count) : []);
}

// Writes each state's name into its first stretch that has room. A later layer covers an earlier one.
function nameStates(layers, box) {
  const stateAt = (column) => layers.findLast(([, share]) => share[column] > 0.9)?.[0], named = new Set(),
        nodes = [];
  for (let begin = 0, end = 1; begin < box.width; end++) {
    const state = stateAt(begin);
    if (end < box.width && stateAt(end) === state) continue;
    if (state && state.tone !== "pale" && !named.has(state) &&
        end - begin > textWidth(state.label, TYPE.small)) {
      named.add(state);
      const tone = ["blue", "green", "red", "black"].includes(state.tone) ? "white" : undefined;
      nodes.push(text(state.label, box.x + (begin + end) / 2, box.y + box.height / 2 + 4,
                      {size: TYPE.small, anchor: "middle", tone}));
    }
    begin = end;
  }
  return nodes;
}

// The states on top of each other. Few levels keep the file small, and anything at all gets the first.
function drawStack(states, shares, box) {
  const levels = clamp(Math.round(box.height / 4), 2, 10);
  const heightOf = (sum) =>
      (sum > 1e-6 ? (clamp(Math.round(sum * levels), 1, levels) * box.height) / levels : 0);
  const total = new Float64Array(Math.round(box.width));
  const outlines = shares.map((share, i) => {
    if (!isSeen(share)) return "";
    share.forEach((part, column) => (total[column] += part));
    return area(skyline(total.map(heightOf), box), states[i].tone);
  });
  return outlines.reverse();
}

function drawLane(chart, lane, x, box) {
  const nodes = [], seen = [];
  for (const [name, flat] of Object.entries(lane.layers)) {
    const {states, thin, outlined} = chart.layers[name];
    const shares = sharesOf(chart, name, flat, x, box);
    if (outlined) nodes.push(rect(box.x, box.y, box.width, box.height, "white", {stroke: TONES.grey}));
    nodes.push(drawStack(states, shares, thin ? {...box, height: Math.min(box.height * 0.3, 12)} : box));
    shares.forEach((share, i) => isSeen(share) && seen.push([states[i], share, thin]));
  }
  if (box.height >= 30 && lane.layers.thread && !seen.length) nodes.push(remark("no event here", box));
  if (box.height >= 36) nodes.push(nameStates(seen.filter(([, , thin]) => !thin), box));
  const describe = (column) =>
      seen.filter(([, share]) => share[column] > 0)
          .map(([state, share]) => `${state.label} ${formatNumber(Math.min(100, 100 * share[column]))}%`);
  return {nodes, box, probe: (px) => [lane.name, ...describe(Math.floor(px - box.x))]};
}

function rowLabel({label, note}, box) {
  const middle = box.y + box.height / 2, right = box.x - 10;
  if (box.height < 30) return rightAligned(label, right, middle, TYPE.small);
  return [
    rightAligned(label, right, middle - (note ? 9 : 0), TYPE.label),
    text(shorten(note, right, TYPE.small), right, middle + 10,
         {anchor: "end", size: TYPE.small, tone: "note"}),
  ];
}

KINDS.lanes = {
  timed: true,
  height: (chart) => d3.sum(rowWeights(chart)) * 24,
  weight: (chart) => clamp(d3.sum(rowWeights(chart)) / 5, 0.3, 1.8),

  legend(chart) {
    const lanes = chart.panels.flatMap((panel) => panel.rows.flat());
    return Object.entries(chart.layers)
        .flatMap(([name, {states, thin}]) =>
                     states
                         .filter((state, i) => state &&
                                     lanes.some((lane) => cellsOf(chart, name, lane.layers[name] ?? [])
                                                              .some((cell) => cell[2 + i] > 0)))
                         .map((state) => ({...state, style: thin ? "thin" : undefined})));
  },

  draw({chart, panel, box, x, first}) {
    const weights = rowWeights(chart), unit = box.height / d3.sum(weights),
          gap = Math.max(Math.min(unit * 0.2, 16), unit - 80);
    const rows = weights.map((weight, row) => ({
                               ...box,
                               y: box.y + unit * d3.sum(weights.slice(0, row)) + gap / 2,
                               height: unit * weight - gap
                             }));
    const lanes = rows.flatMap((row, i) => {
      const pitch = row.height / panel.rows[i].length;
      const height = panel.rows[i].length > 1 ? pitch - Math.min(pitch * 0.2, 2) : pitch;
      return panel.rows[i].map((lane, k) => drawLane(chart, lane, x, {...row, y: row.y + k * pitch, height}));
    });
    const middle = (row) => rows[row].y + rows[row].height / 2;
    const handovers =
        (panel.handovers ?? []).filter(([time]) => time >= x.domain()[0] && time <= x.domain()[1]);
    return {
      nodes: [
        rows.map((row, i) => [first ? rowLabel(chart.rows[i], row) : "",
                              panel.rows[i].length ? "" : remark("not in this run", row),
    ]),
        stroke(
            handovers.map(([time, from, to]) => segment(x(time), middle(from), x(time), middle(to))).join(""),
            "grey", 1),
        lanes.map((lane) => lane.nodes),
      ],
      probe: (px, py) =>
          lanes.find((lane) => py >= lane.box.y && py <= lane.box.y + lane.box.height)?.probe(px),
    };
  },
};
