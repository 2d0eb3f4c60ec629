// A value for each name, as level bars or as upright columns. A bar may be null.

function barScale(chart, range, room) {
  const bars = chart.panels.flatMap((panel) => panel.bars).filter(Boolean);
  return d3.scaleLinear()
      .domain([0, (d3.max(bars, (bar) => bar.range?.[1] ?? bar.value) || 1) * room])
      .range(range);
}

function probeBars(chart, panel, band, at) {
  const i = Math.floor((at - band(0)) / band.step() + band.paddingInner() / 2), bar = panel.bars[i];
  return bar && [chart.names[i], bar.name, `${chart.label}: ${formatNumber(bar.value)}`];
}

const bandOf = (chart, from, length) =>
    d3.scaleBand().domain(d3.range(chart.names.length)).range([from, from + length]).padding(0.2);

KINDS.bars = {
  height: (chart) => chart.names.length * 28,
  weight: () => 1,
  legend: (chart) => chart.legend ?? [],

  draw({chart, panel, box, first}) {
    const band = bandOf(chart, box.y, box.height), x = barScale(chart, [box.x, box.x + box.width], 1.18);
    const size = Math.min(TYPE.label, Math.floor(band.step() * 0.85)),
          thickness = Math.min(band.bandwidth(), 80);
    const bars = panel.bars.map((bar, i) => {
      const middle = band(i) + band.bandwidth() / 2, name = chart.names[i];
      const label = first ? rightAligned(name, box.x - 10, middle, size) : "";
      if (!bar) return label;
      return [
        label,
        rect(box.x, middle - thickness / 2, Math.max(1.5, x(bar.value) - box.x), thickness, bar.tone),
        bar.range ? stroke(segment(x(bar.range[0]), middle, x(bar.range[1]), middle), "black", 2) : "",
        text(bar.value > 0 && bar.value < 0.01 ? "< 0.01" : formatNumber(bar.value),
             x(bar.range?.[1] ?? bar.value) + 8, middle, {size, bold: true}),
      ];
    });
    return {
      nodes: [bars, bottomAxis(x, box, {label: chart.label})],
      probe: (_, py) => probeBars(chart, panel, band, py)
    };
  },
};

KINDS.columns = {
  height: () => 200,
  weight: () => 1.2,
  legend: (chart) => chart.legend ?? [],

  draw({chart, panel, box, first}) {
    const base = box.y + box.height, band = bandOf(chart, box.x, box.width),
          y = barScale(chart, [base, box.y + 8], 1.05);
    const width = Math.min(band.bandwidth(), 90);
    const columns = panel.bars.map((bar, i) => {
      const middle = band(i) + band.bandwidth() / 2,
            height = bar.value > 0 ? Math.max(1.5, base - y(bar.value)) : 0;
      return [
        rect(middle - width / 2, base - height, width, height, bar.tone),
        text(chart.names[i], middle, base + 16, {size: TYPE.small, anchor: "middle"}),
      ];
    });
    return {
      nodes: [
        leftAxis(y, box, chart, first),
        columns,
        stroke(segment(box.x, base, box.x + box.width, base), "black", 1.5),
        text(chart.across, box.x + box.width / 2, base + 41, {anchor: "middle"}),
      ],
      probe: (px) => probeBars(chart, panel, band, px),
    };
  },
};
