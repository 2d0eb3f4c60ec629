// Findings and losses, each { begin, end, label }, on a chart over time.

const BRACKET_HEIGHT = 22;

// Those in view, with their edges in pixels.
function placeMarks(marks, box, x) {
  const [from, to] = x.domain();
  const edge = (value) => clamp(x(value), box.x, box.x + box.width);
  return (marks ?? [])
      .map((mark, index) => ({...mark, index, left: edge(mark.begin), right: edge(mark.end)}))
      .filter(({begin, end}) => end >= from && begin <= to);
}

const isMoment = ({left, right}) => right - left < 2;

function drawBands(marks, box) {
  return marks.filter((mark) => !isMoment(mark))
      .map(({left, right}) => rect(left, box.y - 4, right - left, box.height + 8, "mark"));
}

function drawMoments(marks, box) {
  const lines =
      marks.filter(isMoment).map(({left}) => segment(left, box.y - 4, left, box.y + box.height + 4));
  return stroke(lines.join(""), "black", 2, DASHED);
}

function drawLosses(losses, box) {
  return losses.map(({left, right}) => rect(left, box.y, Math.max(1, right - left), box.height, "grey",
                                            {"fill-opacity": 0.4}));
}

// From `top` down: a line for each if they are stacked, or else one line, with the labels that have room.
function drawBrackets(marks, box, top, stacked) {
  let written = 0;
  return marks.map(({left, right, label, index}) => {
    const y = top + (stacked ? index + 1 : 1) * BRACKET_HEIGHT;
    const bracket = stroke(`M${rounded(left)} ${rounded(y + 2)}v-5H${rounded(right)}v5`, "black", 2);
    const half = textWidth(label, TYPE.small) / 2;
    const middle = clamp((left + right) / 2, box.x + half, box.x + box.width - half);
    if (!stacked && middle - half < written) return bracket;
    written = middle + half + 10;
    return [bracket, text(label, middle, y - 13, {size: TYPE.small, anchor: "middle", bold: true})];
  });
}
