// A network with its controls, and a side panel about the selection or the search.
"use strict";

const MOST_LISTED = 200;
const TOP_LISTED = 12;

class Explorer {
  constructor(target, item) {
    this.item = item;
    this.area = element("div", { className: "plot" });
    this.panel = element("aside");
    const isolated = column(item.nodes, "degree").filter((degree) => degree === 0).length;
    const few = isolated * 3 <= item.places.length || item.pairs.length === 0;
    this.network = new NetworkPlot(this.area, item, { isolated: few });
    this.state = this.network.state;
    const controls = [this.search(), ...this.menus(), ...this.sliders(), ...this.ticks(isolated)];
    target.append(
      element("div", { className: "controls" }, ...controls),
      element("div", { className: "stage" }, this.area, this.panel),
    );
  }

  async start() {
    this.describe();
    await this.network.start();
    this.area.on("plotly_click", ({ points: [{ customdata: node }] }) => {
      if (node !== undefined) this.change({ selected: node === this.state.selected ? null : node });
    });
  }

  describe() {
    this.panel.replaceChildren(...(this.state.selected === null ? this.summary() : this.details()));
  }

  change(changes) {
    Object.assign(this.state, changes);
    this.describe();
    return this.network.drawSoon();
  }

  // Select a node from a list. It may be out of view, so the view follows.
  async visit(node) {
    if (this.network.degree[node] === 0 && this.isolatedBox) this.isolatedBox.checked = this.state.isolated = true;
    await this.change({ selected: node });
    await this.network.fit(this.item.places.length > MOST_LISTED ? [...this.network.focus()] : undefined);
  }

  search() {
    const searched = ["label", "feature-id", "taxon"].map((name) => column(this.item.nodes, name));
    const input = element("input", { type: "search", placeholder: "Name, ID or taxon" });
    input.oninput = () => {
      const query = input.value.trim().toLowerCase();
      const found = (node) => searched.some((values) => asText(values[node]).toLowerCase().includes(query));
      this.change({ selected: null, matches: query ? this.network.byDegree.filter(found) : null });
    };
    input.onkeydown = ({ key }) => {
      if (key === "Enter" && this.state.matches?.length) this.visit(this.state.matches[0]);
    };
    return labelled("Search", input);
  }

  menus() {
    const { nodeColourings, sizes, edgeColourings, signs } = this.item;
    const choices = [
      ["Node colour", "nodeColouring", nodeColourings], ["Node size", "size", sizes],
      ["Edge colour", "edgeColouring", edgeColourings],
    ].filter(([, , options]) => options.length > 1);
    return [
      ...choices.map(([text, setting, options]) =>
        menu(text, options.map(({ name }) => name), (index) => this.change({ [setting]: index }))),
      menu("Sign", ["both", ...signs], (index) => this.change({ sign: [0, 1, -1][index] })),
    ];
  }

  sliders() {
    const slider = (text, setting, max) => {
      const input = element("input", { type: "range", min: 0, max, step: 0.01, value: 0 });
      const label = labelled(text, input);
      const caption = () => { label.firstChild.textContent = `${text} ≥ ${Number(input.value).toFixed(2)}`; };
      input.oninput = () => { caption(); this.change({ [setting]: Number(input.value) }); };
      caption();
      return label;
    };
    const heaviest = this.network.weights.reduce((most, weight) => Math.max(most, Math.abs(weight)), 0);
    return [
      slider("Absolute weight", "minWeight", Math.ceil(heaviest * 100) / 100),
      ...(this.item.hasStability ? [slider("Stability", "minStability", 1)] : []),
    ];
  }

  ticks(isolated) {
    const labels = element("input", { type: "checkbox", checked: true });
    labels.onchange = () => this.change({ labels: labels.checked });
    if (isolated === 0 || this.item.pairs.length === 0) return [labelled("Labels", labels)];
    const box = (this.isolatedBox = element("input", { type: "checkbox", checked: this.state.isolated }));
    box.onchange = () => this.change({ isolated: box.checked, selected: null }).then(() => this.network.fit());
    return [labelled("Labels", labels), labelled("Isolated nodes", box)];
  }

  // Entries are a node, the text beside it, and a tooltip.
  list(entries) {
    const rows = entries.slice(0, MOST_LISTED).map(([node, text, title = ""]) => {
      const link = element("button", { className: "link", onclick: () => this.visit(node) }, this.network.labels[node]);
      return element("li", { title }, link, element("span", {}, text));
    });
    const more = entries.length > MOST_LISTED ? [element("li", {}, `and ${entries.length - MOST_LISTED} more`)] : [];
    return element("ul", {}, ...rows, ...more);
  }

  summary() {
    const { degree, byDegree, weights } = this.network;
    const { matches } = this.state;
    const nodes = matches ?? byDegree.slice(0, TOP_LISTED).filter((node) => degree[node] > 0);
    return [
      element("h3", {}, `Edges shown: ${this.network.shownEdges().length} of ${weights.length}`),
      element("p", {}, "Drag to pan and scroll to zoom; more labels appear as you do. Click a node for its "
        + "neighbours, or point at the middle of an edge for its values."),
      element("h3", {}, matches ? `Matches: ${matches.length}` : nodes.length ? "Highest degree" : ""),
      this.list(nodes.map((node) => [node, degree[node]])),
    ];
  }

  details() {
    const { selected } = this.state;
    const { labels, weights } = this.network;
    const kinds = column(this.item.edges, "driver") ?? column(this.item.edges, "change");
    const edges = this.network.edgesOf(selected).sort((a, b) => Math.abs(weights[b]) - Math.abs(weights[a]));
    const neighbour = (edge) => [
      this.item.pairs[edge].find((node) => node !== selected),
      `${kinds?.[edge] ?? ""} ${asText(weights[edge])}`,
      describe(this.item.edges, edge).join("\n"),
    ];
    const facts = describe(this.item.nodes.filter(({ name }) => name !== "label"), selected);
    const clear = element("button", { onclick: () => this.change({ selected: null }) }, "Clear selection");
    return [
      element("h3", {}, labels[selected]),
      element("p", {}, facts.join("\n")),
      element("h3", {}, `Neighbours: ${edges.length}`),
      this.list(edges.map(neighbour)),
      clear,
    ];
  }
}
