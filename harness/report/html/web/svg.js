// SVG as text, so that the page and Node.js run the same drawing code. Every value is escaped here, and all
// styling is in attributes, so that a saved picture needs no style sheet.

// Okabe and Ito's palette, which colour-blind readers can tell apart.
const TONES = {
  blue: "#0072b2",
  orange: "#e69f00",
  green: "#009e73",
  red: "#d55e00",
  purple: "#cc79a7",
  sky: "#56b4e9",
  black: "#111111",
  grey: "#8a8a8a",
  pale: "#e2e2e2",
  mark: "#fbf3b9",
  white: "#ffffff",
  note: "#4d4d4d",
};
const TYPE = {
  title: 28,
  heading: 22,
  label: 18,
  small: 16
};

const DASHED = {
  "stroke-dasharray": "8 6"
};

// Each kind of chart adds itself. See picture.js.
const KINDS = {};

const escapeText = (value) =>
    String(value).replace(/[&<>"'\ufffe\uffff]/g, (c) => `&#${Math.min(c.charCodeAt(0), 0xfffd)};`);
const rounded = (value) => Math.round(value * 10) / 10;
const clamp = (value, low, high) => Math.max(low, Math.min(high, value));

// `markup` is what other calls returned.
function tag(name, attributes, markup = []) {
  const pairs = Object.entries(attributes)
                    .filter(([, value]) => value !== undefined)
                    .map(([key, value]) =>
                             ` ${key}="${escapeText(typeof value === "number" ? rounded(value) : value)}"`);
  const inner = [markup].flat(Infinity).join("");
  return `<${name}${pairs.join("")}${inner ? `>${inner}</${name}>` : "/>"}`;
}

// `y` is the middle of the line.
function text(words, x, y, {size = TYPE.label, anchor, bold, tone} = {}) {
  if (!words) return "";
  const style =
      {"font-size": size, "text-anchor": anchor, "font-weight": bold ? "bold" : undefined, fill: TONES[tone]};
  return tag("text", {x, y: y + size * 0.35, ...style}, escapeText(words));
}

const rect = (x, y, width, height, tone, more = {}) =>
    tag("rect", {x, y, width, height, fill: TONES[tone], ...more});
const area = (d, tone) => (d ? tag("path", {d, fill: TONES[tone]}) : "");
const stroke = (d, tone, width, more = {}) =>
    d ? tag("path", {d, fill: "none", stroke: TONES[tone], "stroke-width": width, ...more}) : "";
const segment = (x0, y0, x1, y1) => `M${rounded(x0)} ${rounded(y0)}L${rounded(x1)} ${rounded(y1)}`;

// There is no font to ask, so this allows for a wide one.
const textWidth = (words, size) => words.length * size * 0.55;

function shorten(words, width, size) {
  const room = Math.floor(width / textWidth("x", size)), letters = [...words];
  if (letters.length <= room) return words;
  return room < 3 ? "" : letters.slice(0, room - 1).join("") + "…";
}

function wrap(words, width, size, most) {
  const lines = [];
  for (const word of words.split(" ").filter(Boolean)) {
    const joins =
        lines.length === most || (lines.length > 0 && textWidth(`${lines.at(-1)} ${word}`, size) <= width);
    lines.push(joins ? `${lines.pop()} ${word}` : word);
  }
  return lines.map((line) => shorten(line, width, size));
}

// Lines of text, centred on `y`.
const textLines = (lines, x, y, style) => lines.map(
    (line, i) => text(line, x, y + (i - (lines.length - 1) / 2) * (style.size ?? TYPE.label) * 1.2, style));

// Splits a flat list into records of `size` numbers.
const records = (flat, size) => d3.range(0, flat.length, size).map((i) => flat.slice(i, i + size));
