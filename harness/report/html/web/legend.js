// An entry is { label, tone, style }.

const LEGEND_LINE = 28;

function legendKey({style, tone}, x, y) {
  const marker = style === "dots" || style === "stems" ? "discs" : style;
  if (marker in MARKERS) return drawMarkers(marker, tone, [[rounded(x + 12), rounded(y)]]);
  if (style === "dashed") return stroke(segment(x, y, x + 24, y), tone, 2, DASHED);
  if (["steps", "line", "thin"].includes(style)) return stroke(segment(x, y, x + 24, y), tone, 5);
  return rect(x, y - 9, 24, 18, tone, {"fill-opacity": style === "band" ? 0.4 : undefined});
}

// Flows the distinct entries into lines. Returns their height, and a function that draws them from a y on.
function layLegend(entries, left, right) {
  const distinct = new Map(entries.map((entry) => [entry.label + entry.tone, entry]));
  const placed = [];
  let x = left, line = 0;
  for (const entry of distinct.values()) {
    const words = shorten(entry.label, 560, TYPE.label);
    const width = textWidth(words, TYPE.label) + 52;
    if (x + width > right) [x, line] = [left, line + 1];
    placed.push({entry, words, x, middle: (line + 0.5) * LEGEND_LINE});
    x += width;
  }
  const draw = (y) => placed.map(
      ({entry, words, x, middle}) => [legendKey(entry, x, y + middle), text(words, x + 32, y + middle)]);
  return {height: placed.length ? (line + 1) * LEGEND_LINE : 0, draw};
}
