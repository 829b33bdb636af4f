// The chart of one edge: its weight in each group or cohort, its trend, or a response curve.
"use strict";

const EFFECT_COLOUR = "#0072b2";

// Null if the edge has nothing to show.
function effectFigure({ effects, responses, edges, nodes, pairs }, edge) {
  const [ids, labels] = ["feature-id", "label"].map((name) => column(nodes, name));
  for (const [node, other] of [pairs[edge], pairs[edge].toReversed()]) {
    const response = responses.find(({ environment }) => environment === ids[other]);
    const curve = response?.curves.find((candidate) => candidate.node === ids[node]);
    if (curve) return responseFigure(response, curve, labels[node], labels[other]);
  }
  if (!effects) return null;
  const [means, errors] = ["weight", "error"].map((part) => effects.rows.map((row) => column(edges, row[part])?.[edge] ?? null));
  const names = effects.rows.map(({ name }, row) => (means[row] === null ? `${name} (not tested)` : name));
  const title = `${pairs[edge].map((node) => labels[node]).join(" and ")}: weight by ${effects.by}`;
  return intervalFigure(title, names, means, errors, "Weight", effects.ordered && effects.by);
}

function responseFigure({ places, categories }, { means, errors }, label, environment) {
  const [title, y] = [`${label} by ${environment}`, "Abundance (SD)"];
  if (categories.length) return intervalFigure(title, categories, means, errors, y, false);
  const band = (side) => means.map((mean, place) => mean + side * 1.96 * errors[place]);
  const data = [
    {
      x: [...places, ...places.toReversed()], y: [...band(1), ...band(-1).reverse()], mode: "lines",
      fill: "toself", fillcolor: "#cfe5f2", line: { width: 0 }, hoverinfo: "skip",
    },
    { x: places, y: means, mode: "lines", line: { color: EFFECT_COLOUR } },
  ];
  const axes = { xaxis: { title: { text: environment } }, yaxis: { title: { text: y } } };
  return { title: `${title}, with its 95% band`, data, layout: { ...axes, showlegend: false, height: 260 } };
}

// A forest plot; or, along the column named `trend`, a line.
function intervalFigure(title, names, means, errors, measure, trend) {
  const [along, across] = trend ? ["y", "x"] : ["x", "y"];
  const short = (name) => (name.length > 26 ? `${name.slice(0, 12)}…${name.slice(-13)}` : name);
  const data = [{
    [along]: means, [across]: indices(names.length), mode: trend ? "lines+markers" : "markers",
    marker: { color: EFFECT_COLOUR, size: 8 }, line: { color: EFFECT_COLOUR }, hovertext: names, hoverinfo: `text+${along}`,
    [`error_${along}`]: { array: errors.map((error) => 1.96 * error), color: EFFECT_COLOUR, width: 0 },
  }];
  const range = trend ? [-0.4, names.length - 0.6] : [names.length - 0.4, -0.6];
  const layout = {
    [`${along}axis`]: { title: { text: measure }, zeroline: true, zerolinecolor: "#57606a", rangemode: "tozero" },
    [`${across}axis`]: {
      title: { text: trend || "" }, tickvals: indices(names.length), ticktext: names.map(short), range, showgrid: false, tickfont: { size: 10 },
    },
    showlegend: false, height: trend ? 260 : 110 + 24 * names.length,
  };
  return { title: errors.some(Boolean) ? `${title}, with 95% intervals` : title, data, layout };
}
