// For the browser: `input` is the list of pages. The address's fragment says which one is shown.

const tooltip = d3.select("#tooltip");

// The pointer in the picture's own units.
function pointer(frame) {
  const bounds = frame.node().getBoundingClientRect(), scale = SLIDE.width / bounds.width;
  const event = d3.event.sourceEvent ?? d3.event, at = event.touches?.[0] ?? event;
  return [(at.clientX - bounds.left) * scale, (at.clientY - bounds.top) * scale];
}

const panelAt = (panels, [px, py]) =>
    panels.find(({box}) => px >= box.x && px <= box.x + box.width && py >= box.y && py <= box.y + box.height);

function showTooltip(panel, [px, py], axis) {
  const lines = panel?.probe?.(px, py)?.filter(Boolean) ?? [];
  if (lines.length && panel.x && axis.time) lines.push(`at ${panel.x.invert(px).toFixed(3)} ms`);
  const leftwards = d3.event.clientX > window.innerWidth / 2;
  tooltip.property("hidden", !lines.length)
      .text(lines.join("\n"))
      .style("left", `${d3.event.clientX + (leftwards ? -14 : 14)}px`)
      .style("top", `${d3.event.clientY + 14}px`)
      .style("transform", leftwards ? "translateX(-100%)" : null);
}

function save(name, svg) {
  const url = URL.createObjectURL(new Blob([svg], {type: "image/svg+xml"}));
  d3.create("a").attr("href", url).attr("download", `${name}.svg`).node().click();
  setTimeout(() => URL.revokeObjectURL(url), 60000);
}

function showPicture(parent, picture) {
  const figure = parent.append("figure"), frame = figure.append("div").attr("class", "frame");
  const tools = figure.append("div").attr("class", "tools");
  let view = picture.x?.view ?? picture.x?.domain, drawn;
  const draw = () => {
    drawn = drawPicture(picture, view);
    frame.html(drawn.svg).select("title").remove();  // Its tooltip would cover ours.
  };
  draw();
  frame.on("mousemove", () => showTooltip(panelAt(drawn.panels, pointer(frame)), pointer(frame), picture.x))
      .on("mouseleave", () => tooltip.property("hidden", true));
  const button = (label, action) => tools.append("button").text(label).on("click", action);

  if (drawn.panels.some((panel) => panel.x)) {
    // The view as shares of the whole axis, so that a logarithmic one zooms evenly.
    const whole = wholeScale(picture.x);
    const move = (factor, pivot, shift = 0) => {
      const [from, to] = view.map(whole), length = clamp((to - from) / factor, 1e-7, 1);
      const begin = clamp(from + (to - from) * pivot - length * (pivot + shift), 0, 1 - length);
      view = [begin, begin + length].map(whole.invert);
      draw();
    };
    let panel, last;
    const shareAt = (px) => (px - panel.box.x) / panel.box.width;
    // A plain wheel is left to scroll the page.
    const zoom =
        d3.zoom()
            .filter(() => (d3.event.type !== "wheel" || d3.event.ctrlKey) && !d3.event.button &&
                        panelAt(drawn.panels, pointer(frame))?.x)
            .on("start",
                () => {
                  last = {k: d3.event.transform.k, px: pointer(frame)[0]};
                  panel = panelAt(drawn.panels, pointer(frame)) ?? panel;
                })
            .on("zoom",
                () => {
                  const now = {k: d3.event.transform.k, px: pointer(frame)[0]};
                  move(now.k / last.k, shareAt(last.px), shareAt(now.px) - shareAt(last.px));
                  last = now;
                })
            .wheelDelta(() => clamp(-d3.event.deltaY * (d3.event.deltaMode ? 0.1 : 0.01), -0.7, 0.7));
    frame.call(zoom).on("dblclick.zoom", () => {
      panel = panelAt(drawn.panels, pointer(frame));
      if (panel?.x) move(2, shareAt(pointer(frame)[0]));
    });
    button("Zoom in", () => move(2, 0.5));
    button("Zoom out", () => move(0.5, 0.5));
    button("Show all", () => move(0, 0.5));
    tools.append("span").text("Ctrl and the wheel, or a double click, to zoom. Drag to move.");
  }
  button("Save as SVG", () => save(picture.id, drawn.svg)).attr("class", "save");
  if (picture.reading) figure.append("figcaption").text(picture.reading);
}

// A cell is a text, a number, { text, page, tone } or a list of those.
function fillCell(parent, cell) {
  if (Array.isArray(cell)) return cell.forEach((each) => fillCell(parent, each));
  if (typeof cell !== "object") return parent.text(cell);
  return parent.append(cell.page ? "a" : "span")
      .text(cell.text)
      .attr("data-tone", cell.tone || null)
      .attr("href", cell.page ? `#${encodeURIComponent(cell.page)}` : null);
}

function showTable(parent, {headings, rows}) {
  const table = parent.append("table").classed("matrix", headings.length > 12);
  const head = table.append("thead").append("tr"), body = table.append("tbody");
  for (const heading of headings) head.append("th").append("span").text(heading);
  for (const row of rows) {
    const line = body.append("tr");
    for (const cell of row) fillCell(line.append("td"), cell);
  }
}

const BLOCKS = {
  heading: (parent, words) => parent.append("h2").text(words),
  paragraph: (parent, words) => parent.append("p").text(words),
  lines: (parent, lines) => parent.append("pre").text(lines.join("\n")),
  table: showTable,
  picture: showPicture,
};

function showPage() {
  const page = input.find(({id}) => `#${encodeURIComponent(id)}` === location.hash) ?? input[0];
  const main = d3.select("main").html("");
  document.title = page.title;
  tooltip.property("hidden", true);
  if (page !== input[0]) main.append("a").attr("class", "back").attr("href", "#").text(`← ${input[0].title}`);
  main.append("h1").text(page.title);
  for (const {kind, content} of page.blocks) BLOCKS[kind](main, content);
  window.scrollTo(0, 0);
}

window.addEventListener("hashchange", showPage);
showPage();
