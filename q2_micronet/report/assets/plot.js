// The one way into Plotly: common styling, and text that stays text.
"use strict";

const TEXT_KEYS = new Set(["name", "text", "hovertext", "ticktext"]);

// Plotly reads tags, entities and $formulas$ in its strings.
function escaped(value, isText = false) {
  if (typeof value === "string" && isText) {
    return value.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;")
      .replaceAll("$", "&#36;").replaceAll("\n", "<br>");
  }
  if (Array.isArray(value)) return value.map((entry) => escaped(entry, isText));
  if (value === null || typeof value !== "object") return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, entry]) => [key, escaped(entry, TEXT_KEYS.has(key))]),
  );
}

function plot(target, { data, layout }, config = {}) {
  const axis = {
    automargin: true, zeroline: false, showline: true, linecolor: "#57606a", gridcolor: "#eef1f4",
    ticks: "outside", ticklen: 4,
  };
  const styled = {
    font: { family: getComputedStyle(document.body).fontFamily, size: 12, color: "#1f2328" },
    margin: { l: 56, r: 16, t: 34, b: 48 },
    hovermode: "closest",
    hoverlabel: { bgcolor: "#fff", bordercolor: "#57606a", font: { color: "#1f2328" }, align: "left" },
    showlegend: true,
    legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom", traceorder: "normal" },
    ...layout,
    xaxis: { ...axis, ...layout.xaxis },
    yaxis: { ...axis, ...layout.yaxis },
  };
  return Plotly.react(target, escaped(data), escaped(styled), {
    responsive: true,
    displaylogo: false,
    modeBarButtons: [["toImage", "zoomIn2d", "zoomOut2d", "resetScale2d"]],
    toImageButtonOptions: { format: "svg", filename: "figure", width: null, height: null },
    ...config,
  });
}

function showChart(target, { title, choices }) {
  const area = element("div", { className: "plot" });
  const show = (index) => {
    const { figure } = choices[index];
    area.style.height = figure.layout.height ? `${figure.layout.height}px` : "";
    return plot(area, figure);
  };
  if (choices[0].name !== title) {
    const names = choices.map(({ name }) => name);
    target.append(element("div", { className: "controls" }, menu(title, names, show)));
  } else if (title) {
    target.append(element("h3", {}, title));
  }
  target.append(area);
  return show(0);
}
