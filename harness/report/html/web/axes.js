// Axes, and the sums over time that lanes and rates are drawn from. A box is { x, y, width, height }.

const AXIS_HEIGHT = 58;

function formatNumber(value) {
  if (Math.abs(value) >= 1e4) return d3.format(".3~s")(value);
  return d3.format(Math.abs(value) >= 1000 ? ".0f" : ".3~r")(value);
}

// The largest size from 13 up at which the words fit, and the words cut to that.
function rightAligned(words, x, y, most) {
  const size = clamp(Math.floor((x - 10) / textWidth(words, 1)), Math.min(13, most), most);
  return text(shorten(words, x - 10, size), x, y, {size, anchor: "end"});
}

const remark = (words, box) =>
    text(words, box.x + box.width / 2, box.y + box.height / 2, {anchor: "middle", tone: "note"});

function ticksOf(scale, count) {
  if (!scale.base) return scale.ticks(count);
  const [low, high] = scale.domain();
  const decades = d3.range(Math.ceil(Math.log10(low) - 1e-9), Math.log10(high) + 1e-9);
  if (decades.length < 2) return d3.ticks(low, high, count);
  return decades.filter((_, i) => i % Math.ceil(decades.length / (count + 2)) === 0)
      .map((power) => 10 ** power);
}

const timeUnit = (scale) => (scale.domain()[1] - scale.domain()[0] >= 10000 ? ["s", 1000] : ["ms", 1]);

// Below the box.
function bottomAxis(scale, box, {label, time}) {
  const [unit, factor] = time ? timeUnit(scale) : ["", 1];
  const shown = scale.copy().domain(scale.domain().map((value) => value / factor));
  const count = Math.floor(box.width / 110), base = box.y + box.height;
  const ticks = ticksOf(shown, count), format = shown.base ? formatNumber : shown.tickFormat(count, "f");
  return [
    stroke(segment(box.x, base, box.x + box.width, base) +
               ticks.map((t) => segment(shown(t), base, shown(t), base + 6)).join(""),
           "black", 1.5),
    ticks.map((t) => text(format(t), shown(t), base + 18, {size: TYPE.small, anchor: "middle"})),
    text(unit ? `${label} (${unit})` : label, box.x + box.width / 2, base + 41, {anchor: "middle"}),
  ];
}

// Grid lines, and for the first box of a row the numbers and the label, which is level so that a room can
// read it.
function leftAxis(scale, box, {label, unit}, first) {
  const ticks = ticksOf(scale, clamp(Math.floor(box.height / 55), 2, 6));
  const grid =
      stroke(ticks.map((t) => segment(box.x, scale(t), box.x + box.width, scale(t))).join(""), "pale", 1);
  if (!first) return grid;
  const lines = [...wrap(label, box.x - 78, TYPE.label, 4), ...(unit ? [`(${unit})`] : [])];
  return [
    grid,
    ticks.map((t) => text(formatNumber(t), box.x - 8, scale(t), {size: TYPE.small, anchor: "end"})),
    textLines(lines, 16, box.y + box.height / 2, {}),
  ];
}

// Spreads each cell's amount over `count` equal columns of the scale's domain. A cell begins [begin, end].
function spread(cells, amountOf, scale, count) {
  const [from, to] = scale.domain(), perUnit = count / (to - from), columns = new Float64Array(count);
  for (const cell of cells) {
    const begin = (cell[0] - from) * perUnit, end = (cell[1] - from) * perUnit;
    if (end < 0 || begin >= count) continue;
    const amount = amountOf(cell);
    if (end <= begin) columns[Math.floor(begin)] += amount;
    for (let i = Math.max(0, Math.floor(begin)); end > begin && i < Math.min(count, end); i++)
      columns[i] += (amount * (Math.min(end, i + 1) - Math.max(begin, i))) / (end - begin);
  }
  return columns;
}

// The outline of equal columns of these heights, which stand on the box's floor.
function skyline(heights, box) {
  const base = rounded(box.y + box.height);
  let d = "", last = 0;
  for (let i = 0; i <= heights.length; i++) {
    const height = rounded(heights[i] ?? 0);
    if (height === last) continue;
    d += `H${rounded(box.x + (i * box.width) / heights.length)}V${rounded(base - height)}`;
    last = height;
  }
  return d && `M${rounded(box.x)} ${base}${d}Z`;
}
