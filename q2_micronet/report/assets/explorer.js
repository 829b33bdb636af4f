// A drawing with its controls and its side panel. All of its panels share one view.
"use strict";

class Explorer {
  constructor(target, item) {
    this.item = item;
    this.state = {
      sign: 0, minWeight: 0, explainedBy: null, grouping: -1, selected: null, edge: null, matches: null, ...item.opening,
    };
    this.drawing = new Drawing(item);
    this.panel = new Panel(this);
    this.tip = element("div", { className: "tip", hidden: true });
    this.search = new Search(item.places.map((_, node) => ["label", "feature-id", "taxon"].map((name) => column(item.nodes, name)[node])));
    target.append(
      element("div", { className: "controls" }, this.searchBox(), ...this.menus(), ...this.ticks()),
      element("div", { className: "controls" }, ...this.filters(), element("span", { className: "gap" }), ...this.buttons()),
      element("div", { className: "stage" }, element("div", { className: "drawing" }, this.drawing.svg, this.tip), this.panel.element),
    );
    this.followPointer();
    this.change({}, true);
  }

  // `fitted` is true for the whole network, or the nodes that the view should move to.
  change(changes, fitted = false) {
    const before = this.state.selected;
    Object.assign(this.state, changes);
    const { selected, grouping } = this.state;
    this.view = grouping < 0 ? new View(this.item, this.state) : new SummedView(this.item, this.state);
    if (fitted) this.drawing.fit(this.view, fitted === true || this.view.counts ? undefined : fitted);
    this.drawing.draw(this.view);
    this.panel.show(this.view);
    const [id, label] = ["feature-id", "label"].map((name) => column(this.item.nodes, name)[selected]);
    if (selected !== before) announce("node", selected === null ? null : { id, label });
  }

  // Nodes that the filters have left without edges must be there to be seen.
  reveal(nodes) {
    const { degree } = new View(this.item, this.state);
    if (nodes.some((node) => degree[node] === 0)) this.isolatedBox.checked = this.state.isolated = true;
  }

  // Select a node from a list. It may be out of view, so the view follows.
  visit(node) {
    this.reveal([node]);
    this.change({ selected: node, edge: null });
    this.change({}, [...(this.view.focus()?.nodes ?? [])]);
  }

  searchBox() {
    const input = (this.input = element("input", { type: "search", placeholder: "Name, ID or taxon" }));
    input.oninput = () => {
      const matches = this.search.find(input.value, this.view.order);
      if (matches?.length === 1) this.reveal(matches);
      this.change({ selected: null, edge: null, matches, query: input.value }, matches?.length ? matches : true);
    };
    input.onkeydown = ({ key }) => {
      if (key === "Enter" && this.state.matches?.length) this.visit(this.state.matches[0]);
    };
    return labelled("Search", input);
  }

  menus() {
    const { nodeColourings, shapings, sizes, edgeColourings, groupings, panels } = this.item;
    const names = (options) => options.map((option) => option?.name ?? option ?? "nothing");
    const choices = [
      ["Node colour", "nodeColouring", nodeColourings], ["Node shape", "shaping", shapings],
      ["Node size", "size", sizes], ["Edge colour", "edgeColouring", panels.length ? [] : edgeColourings],
    ].filter(([, , options]) => options.length > 1).map(([text, setting, options]) =>
      menu(text, names(options), (index) => this.change({ [setting]: index }), this.state[setting]));
    const summed = (index) => this.change({ grouping: index - 1 }, true);
    return groupings.length ? [...choices, menu("Sum by", ["nothing", ...names(groupings)], summed)] : choices;
  }

  filters() {
    const { edges, signs, hasStability, explanations, panels } = this.item;
    if (panels.length) return [];
    const filter = (changes) => this.change({ ...changes, edge: null });
    const slider = (text, setting, max) => {
      const input = element("input", { type: "range", min: 0, max, step: 0.01, value: this.state[setting] });
      const label = labelled(text, input);
      const caption = () => { label.firstChild.textContent = `${text} ≥ ${Number(input.value).toFixed(2)}`; };
      input.oninput = () => { caption(); filter({ [setting]: Number(input.value) }); };
      caption();
      return label;
    };
    const heaviest = Math.max(largest(column(edges, "weight").map(Math.abs)), 0);
    const explained = (index) => filter({ explainedBy: [null, "", ...explanations][index] });
    return [
      menu("Sign", ["both", ...signs], (index) => filter({ sign: [0, 1, -1][index] })),
      ...(explanations.length ? [menu("Explained by", ["anything or nothing", "nothing", ...explanations], explained)] : []),
      slider("Absolute weight", "minWeight", Math.ceil(heaviest * 100) / 100),
      ...(hasStability ? [slider("Stability", "minStability", 1)] : []),
    ];
  }

  ticks() {
    const labels = element("input", { type: "checkbox", checked: this.state.labels > 0 });
    const most = this.state.labels || this.item.style.labels;
    labels.onchange = () => this.change({ labels: labels.checked ? most : 0 });
    const box = (this.isolatedBox = element("input", { type: "checkbox", checked: this.state.isolated }));
    box.onchange = () => this.change({ isolated: box.checked, selected: null }, true);
    return [labelled("Labels", labels), labelled("Isolated nodes", box)];
  }

  buttons() {
    const button = (text, onclick, className = "") => element("button", { onclick, className }, text);
    const zoom = (factor) => () => { this.drawing.zoom(factor); this.drawing.draw(this.view); };
    const reset = () => { this.input.value = ""; this.change({ selected: null, edge: null, matches: null }, true); };
    const name = fileName(document.title);
    const save = () => saveDrawing(this.drawing.svg, this.item.style.millimetres, name);
    return [
      button("Zoom in", zoom(1.4)), button("Zoom out", zoom(1 / 1.4)), button("Whole view", reset),
      button("Save figure (SVG and PNG)", save, "main"),
    ];
  }

  followPointer() {
    const { drawing } = this;
    const { svg } = drawing;
    let drag = null;
    let pending = false;
    const drawSoon = () => {
      if (!pending) requestAnimationFrame(() => { pending = false; drawing.draw(this.view); });
      pending = true;
    };
    svg.onpointerdown = (event) => {
      drag = drawing.locate(event) && { x: event.clientX, y: event.clientY, moved: 0 };
      if (drag) svg.setPointerCapture(event.pointerId);
    };
    svg.onpointermove = (event) => {
      if (!drag) return this.point(event);
      const [across, down] = [event.clientX - drag.x, event.clientY - drag.y];
      drag = { x: event.clientX, y: event.clientY, moved: drag.moved + Math.hypot(across, down) };
      drawing.pan(across / svg.getScreenCTM().a, down / svg.getScreenCTM().a);
      return drawSoon();
    };
    svg.onpointerup = (event) => {
      const place = drag?.moved < 4 && !this.view.counts && drawing.locate(event);
      drag = null;
      if (!place) return;
      const { node, edge } = drawing.under(this.view, place);
      this.change({ selected: node === this.state.selected ? null : node, edge });
    };
    svg.onpointerleave = () => { this.tip.hidden = true; };
    svg.addEventListener("wheel", (event) => {
      const place = drawing.locate(event);
      if (!place) return;
      event.preventDefault();
      drawing.zoom(Math.exp(-event.deltaY / 500), place.point);
      drawSoon();
    }, { passive: false });
  }

  point(event) {
    const { view, tip } = this;
    const place = this.drawing.locate(event);
    const { node = null, edge = null } = place ? this.drawing.under(view, place) : {};
    tip.hidden = node === null && edge === null;
    if (tip.hidden) return;
    const { name, keys, codes } = view.nodeColouring;
    const main = this.item.edges.filter((own) => this.item.panels.length || LISTED_COLUMNS.includes(own.name));
    const lines = node === null
      ? [view.pairs[edge].map((end) => view.labels[end]).join(" and "), ...(view.counts ? [counted(view.counts[edge], "edge")] : describe(main, edge))]
      : [view.labels[node], ...(view.counts || keys.length < 2 ? [] : [`${name}: ${keys[codes[node]].name}`])];
    tip.textContent = lines.join("\n");
    const box = tip.parentElement.getBoundingClientRect();
    tip.style.left = `${Math.min(event.clientX - box.left + 14, box.width - tip.offsetWidth)}px`;
    tip.style.top = `${event.clientY - box.top + 14}px`;
  }
}
