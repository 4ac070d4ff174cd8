// Turns a chart of the page's data into a Plotly figure, or into CSV.
"use strict";

const Charts = (() => {
  // Okabe and Ito's colours, which colour-blind readers can tell apart, and three more.
  const COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#332288",
                   "#882255", "#999933", "#222222"];
  const DASHES = [["solid", "solid"], ["dash", "dashed"], ["dot", "dotted"]];
  const X_LABELS = { steps: "environment steps", seconds: "training time (s)" };
  const HEIGHT = 300;
  const FEW_POINTS = 20;

  function styleAt(index) {
    const [dash, border] = DASHES[Math.floor(index / COLOURS.length) % DASHES.length];
    return { colour: COLOURS[index % COLOURS.length], dash, border };
  }

  // Plotly reads tags and entities in any label. Names must also stay out of hover templates.
  const plain = (text) =>
    text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
  const short = (text) => ([...text].length > 32 ? `${[...text].slice(0, 31).join("")}…` : text);
  const number = (value) => String(Number(value.toPrecision(4)));
  const faded = (colour, opacity) =>
    `rgba(${[1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16))},${opacity})`;

  function describe(chart, trace, i) {
    if (trace.mean[i] === null) return "";
    const margin = trace.margin[i] === null ? "" : ` ± ${number(trace.margin[i])}`;
    const count = `${trace.count[i]} ${chart.unit}${trace.count[i] === 1 ? "" : "s"}`;
    return `${plain(trace.name)}: ${number(trace.mean[i])}${margin} (${count})`;
  }

  // One outline for each stretch of points that have an interval.
  function band(trace, x, style) {
    const outline = { x: [], y: [] };
    let stretch = [];
    for (let i = 0; i <= x.length; ++i) {
      if (i < x.length && trace.margin[i] !== null) {
        stretch.push(i);
      } else if (stretch.length > 0) {
        const back = [...stretch].reverse();
        outline.x.push(...stretch.map((j) => x[j]), ...back.map((j) => x[j]), null);
        outline.y.push(...stretch.map((j) => trace.mean[j] + trace.margin[j]),
                       ...back.map((j) => trace.mean[j] - trace.margin[j]), null);
        stretch = [];
      }
    }
    return { ...outline, mode: "lines", fill: "toself", fillcolor: faded(style.colour, 0.16),
             line: { width: 0 }, hoverinfo: "skip", showlegend: false };
  }

  // Two seeds give a band thirteen standard errors wide, which must not flatten the curves.
  function rangeOf(traces) {
    let [low, high, bottom, top] = [Infinity, -Infinity, Infinity, -Infinity];
    for (const { mean, margin } of traces) {
      mean.forEach((value, i) => {
        [low, high] = [Math.min(low, value), Math.max(high, value)];
        [bottom, top] = [Math.min(bottom, value - margin[i]), Math.max(top, value + margin[i])];
      });
    }
    const span = high - low;
    if (!(span > 0)) return undefined;
    return [Math.max(bottom, low - span / 4) - span / 25, Math.min(top, high + span / 4) + span / 25];
  }

  function curves(chart, traces, view) {
    const axis = traces.every((trace) => trace[view.axis]?.every(Number.isFinite)) ? view.axis : "x";
    const lines = traces.map((trace) => {
      const { colour, dash } = view.styleOf(trace.name);
      return { name: plain(trace.name), x: trace[axis], y: trace.mean,
               mode: trace.x.length > FEW_POINTS ? "lines" : "lines+markers",
               line: { color: colour, dash, width: 1.8 }, marker: { size: 5 },
               hovertext: trace.x.map((_, i) => describe(chart, trace, i)), hoverinfo: "x+text" };
    });
    const bands = traces.map((trace) => band(trace, trace[axis], view.styleOf(trace.name)));
    return { data: [...bands.filter((one) => one.x.length > 0), ...lines],
             xaxis: { title: { text: X_LABELS[axis] ?? plain(chart.x_label), standoff: 8 } },
             yaxis: { range: rangeOf(traces) },
             layout: { hovermode: traces.length > 8 ? "closest" : "x unified" } };
  }

  // By position, so that Plotly takes no name for a number or a date.
  const ticks = (names) => ({ tickvals: names.map((_, i) => i), showgrid: false, zeroline: false,
                              ticktext: names.map((name) => plain(short(name))) });

  function bars(chart, traces, view) {
    const data = traces.map((trace) => {
      const { colour, dash } = view.styleOf(trace.name);
      return { type: "bar", name: plain(trace.name), x: trace.mean.map((_, i) => i), y: trace.mean,
               marker: { color: colour, pattern: { shape: { dash: "/", dot: "." }[dash] ?? "" } },
               error_y: { array: trace.margin, color: "#1f2630", thickness: 1.2, width: 3,
                          visible: trace.margin.some(Number.isFinite) },
               hovertext: trace.mean.map((_, i) => describe(chart, trace, i)), hoverinfo: "text" };
    });
    return { data, xaxis: ticks(chart.categories), yaxis: { zerolinecolor: "#8a93a0" },
             layout: { barmode: "group", bargap: chart.categories.length > 1 ? 0.25 : 0.5 } };
  }

  // A row for each variant: the density, the groups beneath it, and the tail's two marks.
  function distribution(chart, traces, view) {
    const data = traces.flatMap((trace, row) => {
      const { colour } = view.styleOf(trace.name);
      const y = traces.length - 1 - row;
      const level = `at α = ${number(trace.alpha)}`;
      const mark = { showlegend: false, hoverinfo: "text" };
      return [
        { type: "violin", name: plain(trace.name), x: trace.values, y0: y, orientation: "h",
          side: "positive", width: 1.1, points: false, hoverinfo: "skip",
          line: { color: colour, width: 1.2 }, fillcolor: faded(colour, 0.25) },
        { ...mark, x: trace.values, y: trace.values.map(() => y - 0.1), mode: "markers",
          marker: { symbol: "line-ns-open", size: 8, color: faded(colour, 0.5) },
          hovertext: trace.values.map((value, i) => `${plain(trace.cmps[i])}: ${number(value)}`) },
        { ...mark, x: [trace.var, trace.var], y: [y - 0.16, y + 0.58], mode: "lines+text",
          text: ["", `VaR ${number(trace.var)} ${level}`], textposition: "top center",
          textfont: { size: 11 }, cliponaxis: false, line: { color: "#1f2630", width: 1.5 },
          hoverinfo: "skip" },
        { ...mark, x: [trace.cvar], y: [y], mode: "markers",
          marker: { symbol: "diamond", size: 8, color: "#1f2630" },
          hovertext: `CVaR ${number(trace.cvar)} ${level}` },
      ];
    });
    const names = traces.map((trace) => trace.name).reverse();
    return { data, xaxis: { zeroline: false },
             yaxis: { ...ticks(names), range: [-0.25, traces.length - 0.1] } };
  }

  const heightOf = (chart) =>
    chart.kind === "distribution" ? Math.max(HEIGHT, 60 + 85 * chart.traces.length) : HEIGHT;

  // `view` has the chosen x `axis`, the `hidden` names, and `styleOf(name)`.
  function figure(chart, view) {
    const traces = chart.traces.filter((trace) => !view.hidden.has(trace.name));
    const drawn = { curves, bars, distribution }[chart.kind](chart, traces, view);
    const axis = (label) => ({ title: { text: plain(label), standoff: 8 }, type: "linear",
                               automargin: true, ticklabelstandoff: 3, nticks: 7,
                               gridcolor: "#eceff3", zerolinecolor: "#d5dae1" });
    const layout = {
      height: heightOf(chart), margin: { l: 55, r: 12, t: 12, b: 42 }, showlegend: false,
      font: { family: "system-ui, sans-serif", size: 12, color: "#1f2630" },
      hovermode: "closest", hoverlabel: { bgcolor: "white" },
      xaxis: { ...axis(chart.x_label), ...drawn.xaxis },
      yaxis: { ...axis(chart.y_label), ...drawn.yaxis }, ...drawn.layout,
    };
    return { data: drawn.data, layout };
  }

  // The page's own title and legend are not part of a chart, but a paper needs them.
  function standalone(chart, view) {
    const { data, layout } = figure(chart, view);
    return { data, layout: { ...layout, title: { text: plain(chart.title) },
                             showlegend: chart.kind !== "distribution",
                             margin: { ...layout.margin, t: 50 } } };
  }

  function csv(chart) {
    // A spreadsheet would run text that starts like a formula.
    const cell = (value) => typeof value !== "string" ? value ?? ""
      : `"${value.replace(/^[=+\-@\t\r]/, "'$&").replaceAll('"', '""')}"`;
    const extra = chart.traces.some((trace) => trace.steps) ? ["steps", "seconds"] : [];
    const rows = chart.kind === "distribution"
      ? [["variant", "cmp", "entropy"], ...chart.traces.flatMap((trace) =>
          trace.values.map((value, i) => [trace.name, trace.cmps[i], value]))]
      : [["variant", chart.x_label || "x", ...extra, "mean", "ci95", "n"],
         ...chart.traces.flatMap((trace) => trace.mean.map((mean, i) =>
           [trace.name, chart.categories[i] ?? trace.x[i], ...extra.map((key) => trace[key][i]),
            mean, trace.margin[i], trace.count[i]]))];
    return rows.map((row) => `${row.map(cell).join(",")}\n`).join("");
  }

  return { styleAt, heightOf, figure, standalone, csv };
})();
