// Draws the item that drawing.py makes. Call `start`; after changing `state`, call `drawSoon`.
"use strict";

// Each edge that answers the pointer costs one more element.
const MOST_HOVERED_EDGES = 1500;
// So few labels are all shown, whether or not they are known to fit.
const FEW_LABELS = 25;
const FADED = 0.16;

class NetworkPlot {
  constructor(area, item, state = {}) {
    this.area = area;
    this.item = item;
    this.labels = column(item.nodes, "label");
    this.degree = column(item.nodes, "degree");
    this.weights = column(item.edges, "weight") ?? item.pairs.map(() => 0); // panels have several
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
    const along = (axis) => nodes.map((node) => this.item.places[node][axis]);
    return { x: along(0), y: along(1) };
  }

  // One path for each colour and width; as traces, every edge would be an element of its own.
  edgeShapes(edges, opacity) {
    const { keys, codes } = this.item.edgeColourings[this.state.edgeColouring];
    const { widths, pairs, places } = this.item;
    const segment = (edge) => `M${places[pairs[edge][0]]}L${places[pairs[edge][1]]}`;
    return keys.flatMap(({ colour }, code) => {
      const members = edges.filter((edge) => codes[edge] === code);
      return [...new Set(members.map((edge) => widths[edge]))].map((width) => ({
        type: "path", path: members.filter((edge) => widths[edge] === width).map(segment).join(""),
        line: { color: colour, width }, opacity, layer: "below",
      }));
    });
  }

  edgeLegend(edges) {
    const { name, keys, codes } = this.item.edgeColourings[this.state.edgeColouring];
    const used = new Set(edges.map((edge) => codes[edge]));
    return keys.filter((_, code) => used.has(code)).map((key) => ({
      x: [null], y: [null], mode: "lines", line: { color: key.colour, width: 3 }, name: key.name,
      legendgroup: "edges", legendgrouptitle: { text: this.item.titles ? "" : `Edges: ${name}` },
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
    const hover = (node) => [
      this.labels[node],
      ...(keys.length > 1 && name !== "degree" ? [`${name}: ${keys[codes[node]].name}`] : []),
      ...(this.item.titles ? [] : [`degree: ${this.degree[node]}`]),
    ].join("\n");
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

  labelTrace(focus) {
    const { labels, places, sizes } = this.item;
    const scale = this.pixels()[0] / (this.ranges[0][1] - this.ranges[0][0]);
    const zoom = labels.zooms.findLast((candidate) => candidate.scale <= scale) ?? { nodes: [] };
    const sides = new Map(zoom.nodes.map((node, index) => [node, zoom.sides[index]]));
    const inView = (node) => this.ranges.every(([low, high], axis) => places[node][axis] > low && places[node][axis] < high);
    const fits = (node) => sides.has(node) || node === this.state.selected;
    let nodes = this.shownNodes().filter((node) => this.state.labels && inView(node) && (!focus || focus.has(node)));
    if (nodes.length > FEW_LABELS) nodes = nodes.filter(fits);
    return {
      ...this.coordinates(nodes), mode: "markers+text", hoverinfo: "skip", showlegend: false, meta: "labels",
      marker: { size: nodes.map((node) => sizes[this.state.size].diameters[node]), opacity: 0 },
      text: nodes.map((node) => this.labels[node]), textfont: { size: labels.size },
      textposition: nodes.map((node) => labels.sides[sides.get(node) ?? 0]), cliponaxis: false,
    };
  }

  // Room for the legend: below a panel, and beside the explorer.
  margin() {
    const { titles, nodeColourings, edgeColourings } = this.item;
    const keys = [...nodeColourings[this.state.nodeColouring].keys, ...edgeColourings[this.state.edgeColouring].keys];
    const beside = Math.min(Math.max(150, ...keys.map(({ name }) => 60 + 6 * name.length)), this.area.clientWidth / 3);
    return { l: 0, t: 0, r: titles ? 0 : beside, b: titles ? 34 : 0, autoexpand: false };
  }

  pixels() {
    const { r, b } = this.margin();
    return [this.area.clientWidth - r, this.area.clientHeight - b];
  }

  // Draw with these nodes filling the view, at the same scale across and down.
  fit(nodes = this.shownNodes()) {
    const { margin } = this.item.labels;
    const pixels = this.pixels();
    const ends = Object.values(this.coordinates(nodes)).map((values) => [
      values.reduce((a, b) => Math.min(a, b)), values.reduce((a, b) => Math.max(a, b))]);
    const [across, down] = ends.map(([low, high]) => Math.max(high - low, 3));
    const scale = Math.max(Math.min((pixels[0] - 2 * margin) / across, (pixels[1] - margin * 1.2) / down), 0.1);
    this.ranges = ends.map(([low, high], axis) => [-1, 1].map((side) => (low + high + (side * pixels[axis]) / scale) / 2));
    return this.draw();
  }

  async start() {
    await this.fit();
    // After a pan or a zoom, other labels fit.
    this.area.on("plotly_relayout", () => {
      this.ranges = [this.area.layout.xaxis.range, this.area.layout.yaxis.range];
      this.drawSoon();
    });
  }

  // Many quick changes, as from a slider, cost one drawing.
  drawSoon() {
    this.pending ??= new Promise(requestAnimationFrame).then(() => {
      this.pending = null;
      return this.draw();
    });
    return this.pending;
  }

  draw() {
    const { titles, opacity } = this.item;
    const [edges, focus, { selected }] = [this.shownEdges(), this.focus(), this.state];
    const own = selected === null ? [] : this.edgesOf(selected);
    const hovered = selected === null ? edges : own;
    const data = [
      this.edgeMidpoints(hovered.length <= MOST_HOVERED_EDGES ? hovered : []),
      ...this.edgeLegend(edges),
      ...this.nodeTraces(this.shownNodes(), focus),
      this.labelTrace(focus),
    ];
    const layout = {
      shapes: [...this.edgeShapes(edges, focus ? opacity * FADED : opacity), ...this.edgeShapes(own, 1)],
      xaxis: { visible: false, range: this.ranges[0] },
      yaxis: { visible: false, range: this.ranges[1], scaleanchor: "x" },
      dragmode: "pan",
      margin: this.margin(),
      legend: {
        itemclick: false, itemdoubleclick: false, font: { size: 11 }, tracegroupgap: 12,
        ...(titles ? { orientation: "h", x: 0.01, y: 0, yanchor: "top", traceorder: "normal" } : { x: 1, y: 0.96 }),
      },
    };
    const whole = { name: "whole", title: "Whole network", icon: Plotly.Icons.home, click: () => this.fit() };
    this.buttons ??= [["toImage", "zoomIn2d", "zoomOut2d", whole]];
    return plot(this.area, { data, layout }, { scrollZoom: !titles, doubleClick: false, modeBarButtons: this.buttons });
  }
}

// The same nodes in the same places, once for each edge colouring.
async function showPanels(target, item) {
  const areas = item.titles.map(() => element("div", { className: "plot" }));
  target.append(...item.titles.map((title, index) => element("div", {}, element("h3", {}, title), areas[index])));
  for (const [index, area] of areas.entries()) {
    await new NetworkPlot(area, item, { edgeColouring: index }).start();
    await new Promise((resume) => setTimeout(resume));
  }
}
