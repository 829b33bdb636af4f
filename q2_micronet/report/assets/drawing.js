// The one drawing of a network: an SVG with its keys and caption, which is also the saved figure.
"use strict";

const FADED = 0.15;
const SHADE = "#eef0f2";
const INK = "#222222";
const LINE_HEIGHT = 19;

function nodeShape({ sides, turn }, [x, y], diameter, attributes) {
  const outlined = { stroke: INK, "stroke-width": 0.6, ...attributes };
  if (!sides) return shape("circle", { cx: x.toFixed(1), cy: y.toFixed(1), r: (diameter / 2).toFixed(2), ...outlined });
  const corners = indices(sides).map((corner) => 2 * Math.PI * (corner / sides + turn / 360));
  const points = corners.map((angle) => [x + 0.62 * diameter * Math.sin(angle), y - 0.62 * diameter * Math.cos(angle)]);
  return shape("polygon", { points: points.map((point) => point.map((value) => value.toFixed(1))).join(" "), ...outlined });
}

class Drawing {
  constructor(item) {
    this.item = item;
    this.style = item.style;
    this.svg = shape("svg", { "font-family": this.style.font, "font-size": this.style.fontSize, role: "img" });
    const count = Math.max(item.panels.length, 1);
    const across = Math.min(count, 2);
    const top = item.panels.length ? LINE_HEIGHT : 0;
    const below = item.panels.length ? LINE_HEIGHT + 6 : 0;
    this.size = [this.style.width / across - 6 * (across - 1), this.style.height / (across > 1 ? 1.5 : 1)];
    this.corners = indices(count).map((panel) =>
      [(panel % across) * (this.size[0] + 12), Math.floor(panel / across) * (this.size[1] + top + below) + top]);
    this.bottom = this.corners.at(-1)[1] + this.size[1] + below;
  }

  // Let these nodes fill every panel.
  fit(view, nodes = view.nodes) {
    const places = (nodes.length ? nodes : indices(view.places.length)).map((node) => view.places[node]);
    const ends = [0, 1].map((axis) => [-1, 1].map((side) => side * largest(places.map((place) => side * place[axis]))));
    const margins = view.counts ? [150, 50] : this.style.margins;
    const beside = [view.counts ? 0 : this.style.labelRoom, 0];
    this.scale = Math.min(...ends.map(([low, high], axis) =>
      Math.max(this.size[axis] - beside[axis] - 2 * margins[axis], this.size[axis] / 2) / Math.max(high - low, this.style.leastSpan)));
    this.centre = ends.map(([low, high], axis) => (low + high + beside[axis] / this.scale) / 2);
  }

  zoom(factor, [x, y] = this.size.map((length) => length / 2)) {
    const [across, down] = [x - this.size[0] / 2, y - this.size[1] / 2];
    this.pan(-across, -down);
    this.scale *= factor;
    this.pan(across, down);
  }

  pan(across, down) {
    this.centre = [this.centre[0] - across / this.scale, this.centre[1] + down / this.scale];
  }

  // Where a pointer event is in its panel, and that panel; null outside them.
  locate({ clientX, clientY }) {
    const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(this.svg.getScreenCTM().inverse());
    const panel = this.corners.findIndex(([left, top]) => x >= left && x <= left + this.size[0] && y >= top && y <= top + this.size[1]);
    return panel < 0 ? null : { panel, point: [x - this.corners[panel][0], y - this.corners[panel][1]] };
  }

  // A node always wins over an edge.
  under(view, { panel, point: [x, y] }) {
    const nearest = (members, distance) => {
      const distances = members.map(distance);
      const least = -largest(distances.map((value) => -value));
      return least <= 4 ? members[distances.indexOf(least)] : null;
    };
    const node = nearest(view.nodes, (own) => Math.hypot(this.points[own][0] - x, this.points[own][1] - y) - view.diameters[own] / 2);
    const drawn = node === null ? view.edges.filter((edge) => view.edgeColourings[panel].codes[edge] >= 0) : [];
    const edge = nearest(drawn, (own) => {
      const [[x1, y1], [x2, y2]] = this.ends(view, own);
      const along = Math.min(Math.max(((x - x1) * (x2 - x1) + (y - y1) * (y2 - y1)) / ((x2 - x1) ** 2 + (y2 - y1) ** 2), 0), 1);
      return Math.hypot(x1 + along * (x2 - x1) - x, y1 + along * (y2 - y1) - y);
    });
    return { node, edge };
  }

  ends(view, edge) {
    const ends = view.pairs[edge].map((node) => this.points[node]);
    if (!view.offsets) return ends;
    const [across, down] = [0, 1].map((axis) => ends[1][axis] - ends[0][axis]);
    const shift = view.offsets[edge] / Math.hypot(across, down);
    return ends.map(([x, y]) => [x - shift * down, y + shift * across]);
  }

  draw(view) {
    const { width } = this.style;
    this.points = view.places.map(([x, y]) =>
      [this.size[0] / 2 + (x - this.centre[0]) * this.scale, this.size[1] / 2 - (y - this.centre[1]) * this.scale]);
    const focus = view.focus();
    const labels = this.labels(view, focus);
    const panels = this.corners.map((corner, panel) => this.panel(view, focus, labels, panel, corner));
    const [keys, height] = this.keys(view, focus);
    this.svg.setAttribute("viewBox", `0 0 ${width} ${height}`);
    this.svg.setAttribute("aria-label", view.caption);
    this.svg.replaceChildren(shape("rect", { width, height, fill: "#ffffff" }), ...panels.flat(), keys);
  }

  labels(view, focus) {
    const first = [...(view.state.selected === null || view.counts ? [] : [view.state.selected]), ...view.pinned];
    const named = [...new Set([...first, ...view.nodes])].filter((node) => !focus || focus.nodes.has(node));
    const few = named.length <= this.style.insisted * 2;
    // A number that the user asked for is met as far as there is room.
    const asked = view.state.labels !== this.style.labels;
    const most = few && !asked ? named.length : view.state.labels;
    return placeLabels(view, this.points, named, most, this.size, few || asked ? { ...this.style, insisted: most } : this.style);
  }

  panel(view, focus, labels, panel, [x, y]) {
    const [width, height] = this.size;
    const colouring = view.edgeColourings[panel];
    const opacity = view.counts ? 0.8 : Math.min(Math.max(this.style.ink / Math.sqrt(view.edges.length + 1), 0.2), 0.85);
    const faded = focus ? opacity * FADED : opacity;
    const apart = (edge) => view.islands[view.pairs[edge][0]] !== view.islands[view.pairs[edge][1]];
    const edges = [
      ...this.islands(view),
      ...this.edgePaths(view, colouring, view.edges.filter(apart), faded * this.style.between, "edges"),
      ...this.edgePaths(view, colouring, view.edges.filter((edge) => !apart(edge)), faded, "edges"),
      ...this.edgePaths(view, colouring, focus?.edges ?? [], 1, "chosen"),
    ];
    // Small nodes lie over large ones.
    const nodes = view.nodes.toSorted((a, b) => view.diameters[b] - view.diameters[a]).map((node) =>
      nodeShape(view.shaping.keys[view.shaping.codes[node]], this.points[node], view.diameters[node], {
        fill: view.nodeColouring.keys[view.nodeColouring.codes[node]].colour, class: "node", "data-node": node,
        opacity: !focus || focus.nodes.has(node) ? 1 : FADED,
      }));
    // The halo is a second text, since not every editor knows paint-order.
    const halo = { stroke: "#ffffff", "stroke-width": 3, "stroke-linejoin": "round", opacity: 0.85, fill: "#ffffff" };
    const texts = (attributes) => shape("g", { "text-anchor": "middle", ...attributes }, ...labels.map((label) =>
      shape("text", {
        x: label.x.toFixed(1), y: (label.y + this.style.fontSize * 0.35).toFixed(1),
        "font-weight": view.pinned.includes(label.node) ? "bold" : "normal",
      }, view.labels[label.node])));
    const inner = shape("svg", { x, y, width, height, class: "panel" }, ...edges);
    nodes.forEach((node) => inner.append(node));
    inner.append(texts({ ...halo, class: "halos" }), texts({ fill: INK, class: "labels" }));
    if (!this.item.panels.length) return [inner];
    return [
      shape("text", { x, y: y - 6, "font-weight": "bold" }, this.item.panels[panel]),
      shape("rect", { x: x + 0.5, y, width: width - 1, height, fill: "none", stroke: "#d8dee4" }),
      inner,
      this.flow([this.edgeKey(view, colouring, "")], [x, y + height], x + width)[0],
    ];
  }

  // A shade behind each module: the outline of its members, widened by a round stroke.
  islands(view) {
    const turn = (a, b, c) => (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0]);
    const half = (points) => points.reduce((hull, point) => {
      while (hull.length > 1 && turn(hull.at(-2), hull.at(-1), point) <= 0) hull.pop();
      return [...hull, point];
    }, []);
    const members = Map.groupBy(view.nodes.filter((node) => view.islands[node] >= 0), (node) => view.islands[node]);
    return [...members.values()].filter((nodes) => nodes.length > 1).map((nodes) => {
      const points = nodes.map((node) => this.points[node]).sort((a, b) => a[0] - b[0] || a[1] - b[1]);
      return shape("polygon", {
        points: [...half(points), ...half(points.toReversed())].join(" "), fill: SHADE, stroke: SHADE,
        "stroke-width": Math.min(this.style.shore, this.scale), "stroke-linejoin": "round",
      });
    });
  }

  // One path for each colour and width, which browsers draw far faster than lines.
  edgePaths(view, { keys, codes }, edges, opacity, name) {
    const styles = Map.groupBy(edges.filter((edge) => codes[edge] >= 0), (edge) => codes[edge] * 100 + view.widths.codes[edge]);
    const segment = (edge) => `M${this.ends(view, edge).map(([x, y]) => `${x.toFixed(1)} ${y.toFixed(1)}`).join("L")}`;
    return [...styles].sort(([a], [b]) => a - b).map(([, own]) => shape("path", {
      d: own.map(segment).join(""), class: name, fill: "none", "stroke-opacity": opacity.toFixed(2),
      stroke: keys[codes[own[0]]].colour, "stroke-width": view.widths.keys[view.widths.codes[own[0]]].width,
    }));
  }

  // A key is a title and entries; an entry is a text, its symbol's width, and how to draw that.
  key(title, { keys, codes }, members, symbol) {
    const used = codes && new Set(members.map((member) => codes[member]));
    return [title, keys.filter((_, code) => !used || used.has(code)).map((key) => [key.name, key.diameter ?? 14, (point) => symbol(key, point)])];
  }

  edgeKey(view, colouring, title) {
    return this.key(title, colouring, view.edges, ({ colour = "#666666", width = 2.5 }, [x, y]) =>
      shape("line", { x1: x - 7, x2: x + 7, y1: y, y2: y, stroke: colour, "stroke-width": width }));
  }

  keys(view, focus) {
    const { nodeColouring, shaping, sizeKey, widths, edgeColourings: [edgeColouring] } = view;
    const node = (key, point) => nodeShape(key, point, key.diameter ?? 10, { fill: key.colour ?? "#ffffff" });
    const varied = [
      this.key(`Node colour: ${nodeColouring.name}`, nodeColouring, nodeColouring.unlisted ? [] : view.nodes, node),
      this.key(`Node shape: ${shaping.name}`, shaping, view.nodes, node),
      this.key(`Node size: ${sizeKey.name}`, sizeKey, null, node),
    ].filter(([, entries]) => entries.length > 1);
    const edges = this.item.panels.length ? [] : [
      this.edgeKey(view, edgeColouring, `Edge colour: ${edgeColouring.name}`),
      this.edgeKey(view, widths, `Edge width: ${widths.name}`),
    ].filter(([, entries]) => entries.length);
    const outside = view.nodes.some((own) => this.points[own].some((value, axis) => value < 0 || value > this.size[axis]));
    const caption = `${view.caption}${outside ? " Part of the network is out of view." : ""}${focus ? " A selection is highlighted." : ""}`;
    const [keys, bottom] = this.flow([...varied, ...edges], [4, this.bottom], this.style.width);
    const lines = this.wrapped(caption).map((line, row) =>
      shape("text", { x: 4, y: bottom + 14 * (row + 1), fill: "#555555", class: "caption" }, line));
    keys.append(...lines);
    return [keys, Math.ceil(bottom + 14 * lines.length + 8)];
  }

  wrapped(text) {
    return text.split(" ").reduce((lines, word) => {
      const longer = `${lines.at(-1)} ${word}`;
      return lines.length && textWidth(longer, this.style) < this.style.width - 8 ? lines.with(-1, longer) : [...lines, word];
    }, []);
  }

  // Keys run on like text. Each starts a line, unless all of it fits on the last.
  flow(keys, [left, top], right) {
    const group = shape("g", { fill: INK, class: "keys" });
    let [x, y] = [left, top + LINE_HEIGHT * 0.7];
    const room = (length) => { if (x > left && x + length > right) [x, y] = [left, y + LINE_HEIGHT]; };
    const write = (text, bold) => {
      group.append(shape("text", { x, y: y + this.style.fontSize * 0.35, "font-weight": bold ? "bold" : "normal" }, text));
      x += textWidth(text, this.style, bold) + 10;
    };
    for (const [title, entries] of keys) {
      const lengths = entries.map(([text, size]) => size + 14 + textWidth(text, this.style));
      room(lengths.reduce((a, b) => a + b, textWidth(title, this.style, true)));
      if (title) write(title, true);
      for (const [index, [text, size, symbol]] of entries.entries()) {
        room(lengths[index] - 10);
        group.append(symbol([x + size / 2, y]));
        x += size + 4;
        write(text, false);
      }
      x += 14;
    }
    return [group, y + LINE_HEIGHT * 0.6];
  }
}
