// A flame graph. A panel is its root frame, and each frame's value includes its children's.

KINDS.flame = {
  timed: true,
  wide: true,
  height: () => 400,
  weight: () => 1,
  legend: (chart) => chart.legend,

  draw({panel, box, x}) {
    const root = d3.hierarchy(panel).each((frame) => (frame.value = frame.data.value));
    d3.partition().size([panel.value, root.height + 1])(root);
    const pitch = Math.min(box.height / (root.height + 1), 44),
          size = Math.min(TYPE.label, Math.floor(pitch * 0.7));
    const edge = (value) => clamp(x(value), box.x, box.x + box.width);
    const frames =
        root.descendants()
            .map(({data, x0, x1, depth}) =>
                     ({data, left: edge(x0), right: edge(x1), top: box.y + box.height - (depth + 1) * pitch}))
            .filter(({left, right}) => right - left >= 0.5);
    return {
      nodes:
          frames.map(({data,
                       left,
                       right,
                       top}) => [rect(left, top, right - left, pitch, data.tone, {stroke: TONES.white}),
                                 text(shorten(data.name, right - left - 8, size), left + 4, top + pitch / 2,
                                      {size, tone: data.tone === "red" ? "white" : undefined}),
    ]),
      probe(px, py) {
        const frame =
            frames.find(({left, right, top}) => px >= left && px <= right && py >= top && py <= top + pitch);
        return frame && [frame.data.full, `${formatNumber(frame.data.value)} ms`, frame.data.note];
      },
    };
  },
};
