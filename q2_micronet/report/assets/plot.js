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

function styled({ data, layout }) {
  const axis = {
    automargin: true, zeroline: false, showline: true, linecolor: "#57606a", gridcolor: "#eef1f4",
    ticks: "outside", ticklen: 4,
  };
  const whole = {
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
  return { data: escaped(data), layout: escaped(whole) };
}

// The file has the chart's title above it, and is named after that.
async function saveChart(area, figure, title) {
  const { data, layout } = styled({ ...figure, layout: { ...figure.layout, title: { text: title } } });
  Object.assign(layout.title, { x: 0, xref: "paper", y: 1, yanchor: "top", pad: { t: 12 }, font: { size: 14 } });
  for (const axis of ["xaxis", "yaxis"]) Object.assign(layout[axis], { range: area.layout[axis].range, autorange: false });
  layout.margin = { ...layout.margin, t: layout.margin.t + 40 };
  const size = { width: Math.max(area.clientWidth, 8 * title.length + 90), height: area.clientHeight + 40 };
  const text = await Plotly.toImage({ data, layout }, { format: "svg", imageDataOnly: true, ...size });
  saveBlob(new Blob([text], { type: "image/svg+xml" }), `${fileName(title)}.svg`);
}

function showChart(target, { title, choices, headed = true }) {
  const area = element("div", { className: "plot" });
  let chosen = choices[0];
  const caption = () => (chosen.name === title ? title : `${title} ${chosen.name}`);
  const show = (index) => {
    chosen = choices[index];
    area.style.height = chosen.figure.layout.height ? `${chosen.figure.layout.height}px` : "";
    announce(`menu ${title}`, chosen.name);
    const { data, layout } = styled(chosen.figure);
    return Plotly.react(area, data, layout, { responsive: true, displayModeBar: false });
  };
  const heading = chosen.name === title
    ? element("h3", {}, headed ? title : "")
    : menu(title, choices.map(({ name }) => name), show);
  const save = element("button", { className: "link save", onclick: () => saveChart(area, chosen.figure, caption()) }, "Save SVG");
  target.append(element("div", { className: "controls" }, heading, save), area);
  return show(0);
}
