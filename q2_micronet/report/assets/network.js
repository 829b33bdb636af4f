// Draws the item that drawing.py makes. Change `state`, then call `draw`.
"use strict";

// Each edge that answers the pointer costs one more element.
const MOST_HOVERED_EDGES = 1500;
const MOST_LABELS = 150;
const FADED = 0.12;

class NetworkPlot {
  constructor(area, item, state = {}) {
    this.area = area;
    this.item = item;
    this.labels = column(item.nodes, "label");
    this.degree = column(item.nodes, "degree");
    this.weights = column(item.edges, "weight");
    this.stability = item.hasStability ? column(item.edges, "stability") : null;
    this.byDegree = indices(this.labels.length).sort((a, b) => this.degree[b] - this.degree[a]);
    this.state = {
      nodeColouring: 0, edgeColouring: 0, size: 0, sign: 0, minWeight: 0, minStability: 0,
      labels: true, isolated: item.pairs.length === 0, selected: null, matches: null, ...state,
    };
  }

  shownEdges() {
    const { sign, minWeight, minStability, edgeColouring } = this.state;
    const { codes } = this.item.edgeColourings[edgeColouring];
    return indices(this.weights.length).filter((edge) =>
      codes[edge] >= 0 && sign * this.weights[edge] >= 0 && Math.abs(this.weights[edge]) >= minWeight
      && (!this.stability || this.stability[edge] >= minStability));
  }

  shownNodes() {
    return this.byDegree.filter((node) => this.state.isolated || this.degree[node] > 0);
  }

  edgesOf(node) {
    return this.shownEdges().filter((edge) => this.item.pairs[edge].includes(node));
  }

  // The selected node with its neighbours, or else the search's matches, or else null.
  focus() {
    const { selected, matches } = this.state;
    if (selected === null) return matches && new Set(matches);
    return new Set([selected, ...this.edgesOf(selected).flatMap((edge) => this.item.pairs[edge])]);
  }

  coordinates(nodes) {
    const along = (axis) => nodes.map((node) => (node === null ? null : this.item.places[node][axis]));
    return { x: along(0), y: along(1) };
  }

  // One trace for each colour and width.
  edgeTraces(edges, opacity) {
    const { keys, codes } = this.item.edgeColourings[this.state.edgeColouring];
    const { widths, pairs } = this.item;
    return keys.flatMap(({ colour }, code) => {
      const members = edges.filter((edge) => codes[edge] === code);
      return [...new Set(members.map((edge) => widths[edge]))].map((width) => ({
        ...this.coordinates(members.flatMap((edge) => (widths[edge] === width ? [...pairs[edge], null] : []))),
        mode: "lines", line: { color: colour, width, simplify: false }, opacity,
        hoverinfo: "skip", showlegend: false, meta: "edges",
      }));
    });
  }

  edgeLegend(edges) {
    const { name, keys, codes } = this.item.edgeColourings[this.state.edgeColouring];
    const used = new Set(edges.map((edge) => codes[edge]));
    return keys.filter((_, code) => used.has(code)).map((key) => ({
      x: [null], y: [null], mode: "lines", line: { color: key.colour, width: 3 }, name: key.name,
      legendgroup: "edges", legendgrouptitle: { text: `Edges: ${name}` },
    }));
  }

  edgeMidpoints(edges) {
    const { places, pairs } = this.item;
    const middle = (axis) => edges.map((edge) => (places[pairs[edge][0]][axis] + places[pairs[edge][1]][axis]) / 2);
    const title = (edge) => pairs[edge].map((node) => this.labels[node]).join(" and ");
    return {
      x: middle(0), y: middle(1), mode: "markers", marker: { size: 4, opacity: 0 }, showlegend: false,
      hovertext: edges.map((edge) => [title(edge), ...describe(this.item.edges, edge)].join("\n")),
      hoverinfo: "text", meta: "midpoints",
    };
  }

  nodeTraces(nodes, focus) {
    const { name, keys, codes } = this.item.nodeColourings[this.state.nodeColouring];
    const { diameters } = this.item.sizes[this.state.size];
    const hover = (node) => `${this.labels[node]}\n${name}: ${keys[codes[node]].name}\ndegree: ${this.degree[node]}`;
    return keys.flatMap((key, code) => {
      const members = nodes.filter((node) => codes[node] === code);
      if (!members.length) return [];
      const style = { color: key.colour, symbol: key.shape, line: { color: "#3b3b3b", width: 0.6 } };
      const size = members.map((node) => diameters[node]);
      const opacity = members.map((node) => (!focus || focus.has(node) ? 1 : FADED));
      return [{
        ...this.coordinates(members), mode: "markers", marker: { ...style, size, opacity }, showlegend: false,
        customdata: members, hovertext: members.map(hover), hoverinfo: "text", meta: "nodes",
      }, {
        x: [null], y: [null], mode: "markers", marker: { ...style, size: 11 }, name: key.name,
        showlegend: !this.item.titles && keys.length > 1,
        legendgroup: "nodes", legendgrouptitle: { text: `Nodes: ${name}` },
      }];
    });
  }

  // Labels depend on the zoom, so they are a trace of their own: the last.
  labelTrace() {
    const { labels, places, sizes } = this.item;
    const ranges = [this.area.layout.xaxis.range, this.area.layout.yaxis.range];
    const scale = this.area.querySelector(".nsewdrag").getBBox().width / (ranges[0][1] - ranges[0][0]);
    const inView = (node) => ranges.every(([low, high], axis) => places[node][axis] > low && places[node][axis] < high);
    const focus = this.focus();
    const few = focus && focus.size <= 25;
    const wanted = (node) => (!focus || focus.has(node))
      && (few || node === this.state.selected || labels.from[node] <= scale);
    const nodes = this.shownNodes().filter((node) => this.state.labels && wanted(node) && inView(node))
      .slice(0, MOST_LABELS);
    return {
      ...this.coordinates(nodes), mode: "markers+text", hoverinfo: "skip", showlegend: false, meta: "labels",
      marker: { size: nodes.map((node) => sizes[this.state.size].diameters[node]), opacity: 0 },
      text: nodes.map((node) => this.labels[node]), textfont: { size: labels.size },
      textposition: nodes.map((node) => labels.sides[node]), cliponaxis: false,
    };
  }

  async relabel() {
    const trace = escaped(this.labelTrace());
    const update = Object.fromEntries(Object.entries(trace).map(([key, value]) => [key, [value]]));
    await Plotly.restyle(this.area, update, this.area.data.length - 1);
  }

  // Axis ranges that show these nodes, at the same scale across and down.
  fitted(nodes) {
    const { margin } = this.item.labels;
    const { width, height } = this.area.querySelector(".nsewdrag").getBBox();
    const ends = Object.values(this.coordinates(nodes)).map((values) => [
      values.reduce((a, b) => Math.min(a, b)), values.reduce((a, b) => Math.max(a, b))]);
    const [across, down] = ends.map(([low, high]) => Math.max(high - low, 3));
    const scale = Math.max(Math.min((width - 2 * margin) / across, (height - margin * 1.4) / down), 0.1);
    const range = ([low, high], pixels) => [-1, 1].map((side) => (low + high + (side * pixels) / scale) / 2);
    return { "xaxis.range": range(ends[0], width), "yaxis.range": range(ends[1], height) };
  }

  fit(nodes = this.shownNodes()) {
    return Plotly.relayout(this.area, this.fitted(nodes));
  }

  layout() {
    const axis = (name) => ({ visible: false, range: this.area.layout?.[name].range ?? [0, 1] });
    const legend = { itemclick: false, itemdoubleclick: false, font: { size: 11 }, tracegroupgap: 12 };
    const below = { orientation: "h", x: 0.01, y: 0, yanchor: "top", traceorder: "normal" };
    const beside = { x: 1, y: 0.96, traceorder: "grouped" };
    return {
      xaxis: axis("xaxis"), yaxis: { ...axis("yaxis"), scaleanchor: "x" }, dragmode: "pan",
      margin: { l: 0, t: 0, b: this.item.titles ? 34 : 0, r: this.item.titles ? 0 : 175 },
      legend: { ...legend, ...(this.item.titles ? below : beside) },
    };
  }

  async draw() {
    const first = !this.area.layout;
    const [edges, focus, { selected }] = [this.shownEdges(), this.focus(), this.state];
    const own = selected === null ? [] : this.edgesOf(selected);
    const hovered = selected === null ? edges : own;
    const data = [
      ...this.edgeTraces(edges, this.item.opacity * (focus ? FADED * 1.5 : 1)),
      ...this.edgeTraces(own, 1),
      this.edgeMidpoints(hovered.length <= MOST_HOVERED_EDGES ? hovered : []),
      ...this.edgeLegend(edges),
      ...this.nodeTraces(this.shownNodes(), focus),
      first ? { x: [], y: [], showlegend: false } : this.labelTrace(),
    ];
    if (this.item.titles) data.forEach((trace) => delete trace.legendgrouptitle);
    const whole = { name: "whole", title: "Whole network", icon: Plotly.Icons.home, click: () => this.fit() };
    await plot(this.area, { data, layout: this.layout() }, {
      scrollZoom: !this.item.titles, doubleClick: false, modeBarButtons: [["toImage", "zoomIn2d", "zoomOut2d", whole]],
    });
    if (!first) return;
    await this.fit();
    await this.relabel();
    this.area.on("plotly_relayout", () => this.relabel());
  }
}

// The same nodes in the same places, once for each edge colouring.
async function showPanels(target, item) {
  const areas = item.titles.map(() => element("div", { className: "plot" }));
  target.append(...item.titles.map((title, index) => element("div", {}, element("h3", {}, title), areas[index])));
  for (const [index, area] of areas.entries()) {
    await new NetworkPlot(area, item, { edgeColouring: index }).draw();
    await new Promise((resume) => setTimeout(resume));
  }
}
