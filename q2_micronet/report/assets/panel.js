// The explorer's side panel: about the search, the selected node, or the selected edge.
"use strict";

const MOST_LISTED = 200;
const TOP_LISTED = 12;
// Of these edge columns, the neighbours' list shows the first three that there are.
const LISTED_COLUMNS = ["weight", "stability", "q_value", "explained_by", "change", "response", "driver"];

class Panel {
  constructor(explorer) {
    this.explorer = explorer;
    this.item = explorer.item;
    this.element = element("aside");
  }

  show(view) {
    const { selected, edge } = view.state;
    this.element.querySelectorAll(".plot").forEach((area) => Plotly.purge(area));
    if (view.counts) this.element.replaceChildren(element("p", {}, "Point at a line for its number of edges."));
    else if (edge !== null) this.showEdge(view, edge);
    else this.element.replaceChildren(...(selected === null ? this.summary(view) : this.node(view, selected)));
  }

  link(view, node) {
    return element("button", { className: "link", onclick: () => this.explorer.visit(node) }, view.labels[node]);
  }

  list(headings, rows) {
    const cells = (tag, row) => element("tr", {}, ...row.map((cell) => element(tag, {}, cell)));
    const more = rows.length > MOST_LISTED ? [cells("td", [`and ${rows.length - MOST_LISTED} more`])] : [];
    const body = element("tbody", {}, ...rows.slice(0, MOST_LISTED).map((row) => cells("td", row)), ...more);
    return rows.length ? element("table", {}, element("thead", {}, cells("th", headings)), body) : "";
  }

  summary(view) {
    const { matches, query } = view.state;
    const nodes = matches ?? view.order.slice(0, TOP_LISTED).filter((node) => view.degree[node] > 0);
    const help = "Drag to pan and scroll to zoom; more labels appear as you do. Click a node or an edge for its details.";
    const remark = element("p", { className: "remark" }, matches ? "" : help);
    if (matches && this.item.dropped) droppedFeatures.describe(query, this.item.dropped).then((text) => remark.append(text));
    return [
      element("h3", {}, matches ? `Matches: ${matches.length}` : `Edges shown: ${view.edges.length} of ${view.pairs.length}`),
      remark,
      this.list([matches ? "Match" : "Highest degree", "Edges"], nodes.map((node) => [this.link(view, node), view.degree[node]])),
    ];
  }

  node(view, node) {
    const { edges, nodes, pairs, panels } = this.item;
    const filled = (name) => column(edges, name)?.some((value) => value !== null && value !== "");
    const names = panels.length ? edges.map(({ name }) => name) : LISTED_COLUMNS.filter(filled).slice(0, 3);
    const columns = names.map((name) => column(edges, name));
    const own = view.edgesOf(node).sort((a, b) => Math.abs(columns[0][b]) - Math.abs(columns[0][a]));
    const row = (edge) => [
      this.link(view, pairs[edge].find((other) => other !== node)),
      ...columns.map((values, index) => (index ? asText(values[edge]) : element("button", {
        className: "link edge", title: "Show this edge", onclick: () => this.explorer.change({ edge }),
      }, asText(values[edge]) || "none"))),
    ];
    return [
      element("h3", {}, view.labels[node]),
      element("h4", {}, `Neighbours: ${own.length}`),
      this.list(["Neighbour", ...names], own.map(row)),
      element("p", {}, describe(nodes.filter(({ name }) => !["label", "degree"].includes(name)), node).join("\n")),
    ];
  }

  showEdge(view, edge) {
    const [first, second] = view.pairs[edge].map((node) => this.link(view, node));
    const [figure, chart] = [effectFigure(this.item, edge), element("div", { className: "chart" })];
    const facts = element("p", {}, describe(this.item.edges.filter(({ name }) => !this.item.charted.includes(name)), edge).join("\n"));
    this.element.replaceChildren(element("h3", {}, first, " and ", second), chart, facts);
    if (figure) showChart(chart, { title: figure.title, choices: [{ name: figure.title, figure }] });
  }
}
