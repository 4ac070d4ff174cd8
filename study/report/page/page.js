// Builds the page from its data. Users' text only ever becomes text nodes.
"use strict";

(() => {
  const report = JSON.parse(document.getElementById("data").textContent);
  const PLOT_CONFIG = { displayModeBar: false, responsive: true, typesetMath: false,
                        doubleClick: "reset", showTips: false };
  const MOST_NOTES_UNFOLDED = 8;
  const choices = { axis: "x" };
  const plots = new Map();  // From its element to each plot.

  function make(tag, properties, ...children) {
    const element = Object.assign(document.createElement(tag), properties);
    for (const child of children.flat()) if (child) element.append(child);
    return element;
  }

  function menu(label, texts, choose) {
    const select = make("select", { ariaLabel: label }, texts.map((text) => new Option(text)));
    select.onchange = () => choose(select.selectedIndex);
    return select;
  }

  const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
  const namesIn = (sections) => [...new Set(sections.flatMap((section) =>
    [...section.charts, ...section.more].flatMap((chart) => chart.traces.map((one) => one.name))))];

  // A plot is drawn only once it comes near the window, so that a large page opens at once.
  function draw(element) {
    const plot = plots.get(element);
    if (!plot.stale) return;
    plot.stale = false;
    const { data, layout } = Charts.figure(plot.chart, { ...plot.view, ...choices });
    element.style.height = `${layout.height}px`;
    Plotly.react(element, data, layout, PLOT_CONFIG);
  }

  const watcher = new IntersectionObserver((entries) => {
    for (const { target, isIntersecting } of entries) {
      plots.get(target).near = isIntersecting;
      if (isIntersecting) draw(target);
    }
  }, { rootMargin: "400px" });

  function refresh(affected) {
    for (const [element, plot] of plots) {
      plot.stale ||= affected(plot);
      if (plot.near) draw(element);
    }
  }

  const fileName = (chart) => chart.title.replace(/[^\p{L}\p{N}]+/gu, "-") || "chart";

  function saveSvg({ chart, view }) {
    Plotly.downloadImage(Charts.standalone(chart, { ...view, ...choices }),
                         { format: "svg", filename: fileName(chart), width: 760,
                           height: Charts.heightOf(chart) + 120 });
  }

  function saveCsv({ chart }) {
    const href = URL.createObjectURL(new Blob([Charts.csv(chart)], { type: "text/csv" }));
    make("a", { href, download: `${fileName(chart)}.csv` }).click();
  }

  // Of several charts, a menu chooses one.
  function chartCard(charts, view) {
    const element = make("div", { className: "plot" });
    const plot = { chart: charts[0], view, stale: true, near: false };
    element.style.height = `${Charts.heightOf(plot.chart)}px`;
    plots.set(element, plot);
    watcher.observe(element);
    const title = charts.length === 1 ? make("span", {}, plot.chart.title)
      : menu("More charts", charts.map((chart) => chart.title), (index) => {
        plot.chart = charts[index];
        refresh((other) => other === plot);
      });
    const buttons = [make("button", { onclick: () => saveSvg(plot) }, "SVG"),
                     make("button", { onclick: () => saveCsv(plot) }, "CSV")];
    return make("figure", {}, make("figcaption", {}, title, buttons), element);
  }

  function galleryCard({ name, images }) {
    const image = make("img", {});
    const show = (index) => Object.assign(image, {
      src: `data:image/png;base64,${images[index].png}`, alt: `${name}, ${images[index].caption}` });
    show(0);
    const choice = images.length === 1 ? make("small", {}, images[0].caption)
      : menu("Run", images.map((one) => one.caption), show);
    return make("figure", {}, make("figcaption", {}, make("span", {}, name), choice), image);
  }

  function tableCard({ title, rows: [header, ...rows], folded }) {
    const card = make("details", { open: !folded },
                      make("summary", {}, folded ? `${title} (${counted(rows.length, "row")})` : title));
    const numeric = header.map((_, i) => i > 0 && rows.every((row) => /^[-\d. ±e]+$/.test(row[i])));
    const line = (tag, row) => make("tr", {}, row.map((text, i) =>
      make(tag, { className: numeric[i] ? "number" : "" }, text)));
    const fill = () => card.append(make("div", { className: "scroll" }, make("table", {},
      make("thead", {}, line("th", header)), make("tbody", {}, rows.map((row) => line("td", row))))));
    if (folded) card.addEventListener("toggle", fill, { once: true }); else fill();
    return card;
  }

  // A click hides a variant in all the charts of its part; with Shift, all the others.
  function legend(names, view) {
    return make("div", { className: "legend" }, names.map((name) => {
      const swatch = make("span", { className: "swatch" });
      const { colour, border } = view.styleOf(name);
      Object.assign(swatch.style, { borderTopColor: colour, borderTopStyle: border });
      const button = make("button", { ariaPressed: "true" }, swatch, name);
      view.buttons.push([name, button]);
      button.onclick = ({ shiftKey }) => {
        const alone = view.names.every((other) => view.hidden.has(other) !== (other === name));
        if (shiftKey) view.names.forEach((other) => view.hidden[alone ? "delete" : "add"](other));
        if (!view.hidden.delete(name) && !shiftKey) view.hidden.add(name);
        for (const [other, each] of view.buttons) each.ariaPressed = String(!view.hidden.has(other));
        refresh((plot) => plot.view === view);
      };
      return button;
    }));
  }

  function sectionBlock(section, id, view) {
    const cards = section.charts.map((chart) => chartCard([chart], view));
    if (section.more.length > 0) cards.push(chartCard(section.more, view));
    return make("section", { id }, make("h3", {}, section.title), make("p", {}, section.about),
      cards.length > 0 && [legend(namesIn([section]), view), make("div", { className: "grid" }, cards)],
      section.galleries.length > 0 &&
        make("div", { className: "images" }, section.galleries.map(galleryCard)),
      section.tables.map(tableCard));
  }

  function notesBlock(notes) {
    return make("details", { className: "notes", open: notes.length <= MOST_NOTES_UNFOLDED },
      make("summary", {}, `${counted(notes.length, "note")} on what is unfinished, damaged or left out`),
      make("ul", {}, notes.map(({ folder, text }) =>
        make("li", {}, make("code", {}, folder), `: ${text}`))));
  }

  const main = document.querySelector("main");
  const nav = document.querySelector("nav");
  document.title = `${report.title} · roam report`;
  main.append(make("h1", {}, report.title), make("p", {},
    `${report.runs > 0 ? `${counted(report.runs, "run")} · ` : ""}roam ${report.version} · ` +
    "Click a name to hide it, or Shift-click to see it alone. Drag to zoom; double-click to return."));
  if (report.notes.length > 0) main.append(notesBlock(report.notes));
  if (report.runs > 0) {
    nav.append(make("label", {}, "Learning curves against",
      menu("Learning curves against", ["epoch", "environment steps", "training time"], (index) => {
        choices.axis = ["x", "steps", "seconds"][index];
        refresh((plot) => plot.chart.kind === "curves");
      })));
  }
  report.parts.forEach((part, p) => {
    const names = namesIn(part.sections);
    const view = { names, hidden: new Set(), buttons: [],
                   styleOf: (name) => Charts.styleAt(names.indexOf(name)) };
    nav.append(make("a", { className: "part", href: `#part-${p}` }, part.name));
    main.append(make("h2", { id: `part-${p}` }, part.name));
    part.sections.forEach((section, s) => {
      nav.append(make("a", { href: `#part-${p}-${s}` }, section.title));
      main.append(sectionBlock(section, `part-${p}-${s}`, view));
    });
  });
  addEventListener("beforeprint", () => [...plots.keys()].forEach(draw));
})();
