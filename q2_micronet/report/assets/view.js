// What is shown of a network, given the page's controls. report/print_figure.py follows this.
"use strict";

class View {
  constructor(item, state) {
    const { nodes, edges, pairs } = item;
    Object.assign(this, { item, state, pairs, places: item.places, islands: item.islands, labels: column(nodes, "label") });
    this.nodeColouring = item.nodeColourings[state.nodeColouring];
    this.shaping = item.shapings[state.shaping];
    this.widths = item.widths;
    // One list of edge classes for each panel.
    this.edgeColourings = item.panels.length ? item.edgeColourings : [item.edgeColourings[state.edgeColouring]];

    const [weights, stability, explained] = ["weight", "stability", "explained_by"].map((name) => column(edges, name));
    this.edges = indices(pairs.length).filter((edge) =>
      (!state.sign || state.sign * weights[edge] > 0)
      && (!state.minWeight || Math.abs(weights[edge]) >= state.minWeight)
      && (!state.minStability || stability[edge] >= state.minStability)
      && (state.explainedBy === null || explained[edge] === state.explainedBy));
    this.degree = this.labels.map(() => 0);
    for (const edge of this.edges) for (const node of pairs[edge]) this.degree[node] += 1;
    this.order = indices(this.labels.length).sort((a, b) => this.degree[b] - this.degree[a]);
    this.nodes = this.order.filter((node) => state.isolated || this.degree[node] > 0);
    this.pinned = this.nodes.filter((node) => item.isPinned[node]);

    const name = item.sizes[state.size];
    this.setSizes(name, name === "degree" ? this.degree : name && column(nodes, name), item.largest);
    this.counted = this.described();
    const shaded = this.nodes.some((node) => this.islands[node] >= 0);
    this.caption = `${this.counted}${shaded ? ` ${item.islandNote}` : ""}`;
  }

  // Area grows in step with the value. A pinned node may be far larger than any taxon.
  setSizes(name, values, widest) {
    const known = this.nodes.filter((node) => values && values[node] !== null && !this.pinned.includes(node));
    const low = -Math.max(largest(known.map((node) => -values[node])), 0);
    const span = largest([name === "degree" ? this.item.style.leastDegree : low, ...known.map((node) => values[node])]) - low;
    const diameter = (value) => widest * Math.sqrt(0.08 + 0.92 * (span > 0 ? Math.min((value - low) / span, 1.4) : 0.1));
    this.diameters = this.labels.map((_, node) => diameter(values?.[node] ?? low));
    const sorted = known.map((node) => values[node]).sort((a, b) => a - b);
    const examples = new Set([sorted[0], sorted[Math.floor(sorted.length * 0.8)], sorted.at(-1)]);
    this.sizeKey = {
      name,
      keys: examples.size > 1 ? [...examples].map((value) => ({ name: String(Number(value.toPrecision(3))), diameter: diameter(value) })) : [],
    };
  }

  filters() {
    const { sign, minWeight, minStability, explainedBy } = this.state;
    return [
      ...this.item.filters,
      minStability && `stability ≥ ${minStability.toFixed(2)}`,
      minWeight && `absolute weight ≥ ${minWeight.toFixed(2)}`,
      sign && this.item.signs[sign > 0 ? 0 : 1],
      explainedBy !== null && (explainedBy ? `explained by ${explainedBy}` : "unexplained"),
    ].filter(Boolean);
  }

  described() {
    const part = (shown, all, noun) => `${shown < all ? `${shown.toLocaleString("en")} of ` : ""}${counted(all, noun)}`;
    const filters = this.filters().join(", ");
    const hidden = this.nodes.length < this.labels.length ? " (those with an edge)" : "";
    return `${part(this.edges.length, this.pairs.length, "edge")}${filters && ` (${filters})`}; `
      + `${part(this.nodes.length, this.labels.length, "node")}${hidden}.`;
  }

  edgesOf(node) {
    return this.edges.filter((edge) => this.pairs[edge].includes(node));
  }

  // The selection with its neighbours, or else the search's matches, or else null.
  focus() {
    const { selected, edge, matches } = this.state;
    if (edge === null && selected === null) return matches && { nodes: new Set(matches), edges: [] };
    const edges = edge === null ? this.edgesOf(selected) : [edge];
    return { nodes: new Set([selected ?? this.pairs[edge][0], ...edges.flatMap((own) => this.pairs[own])]), edges };
  }
}

// The same edges, summed by the groups of their ends. Its nodes are groups, on a circle.
class SummedView extends View {
  constructor(item, state) {
    super(item, state);
    const { name, keys, codes } = item.groupings[state.grouping];
    const weights = column(item.edges, "weight");
    const members = Map.groupBy(this.nodes, (node) => codes[node]);
    const groups = [...members.keys()].sort((a, b) => a - b);
    const ends = (edge) => this.pairs[edge].map((node) => groups.indexOf(codes[node])).sort((a, b) => a - b);
    const bundles = [...Map.groupBy(this.edges, (edge) => String([...ends(edge), weights[edge] < 0])).values()];
    const between = bundles.filter(([edge]) => ends(edge)[0] !== ends(edge)[1]);
    const within = (place) => this.edges.filter((edge) => ends(edge).every((end) => end === place)).length;

    const most = largest(between.map((bundle) => bundle.length));
    const tops = [...new Set([1, 0.15, 0.4, 1].map((share, step) => (step ? Math.ceil(share * most) : 1)))];
    const span = (top, step) => (top > (tops[step - 1] ?? 0) + 1 ? `${tops[step - 1] + 1} to ${top}` : String(top));
    const angle = (place) => (2 * Math.PI * place) / groups.length;
    Object.assign(this, {
      caption: `${this.counted} Summed by ${name}; in brackets, the edges within each group.`,
      labels: groups.map((code, place) => `${keys[code].name} (${within(place)})`),
      places: groups.map((_, place) => [6 * Math.sin(angle(place)), 5 * Math.cos(angle(place))]),
      pairs: between.map(([edge]) => ends(edge)),
      counts: between.map((bundle) => bundle.length),
      // A positive and a negative bundle between the same groups lie side by side.
      offsets: between.map(([edge]) => (weights[edge] < 0 ? 4 : -4)),
      edges: indices(between.length),
      nodes: indices(groups.length),
      pinned: [],
      islands: [],
      nodeColouring: { name, keys: [...groups.map((code) => keys[code])], codes: indices(groups.length), unlisted: true },
      shaping: { ...item.shapings.find((own) => own.keys.length === 1), codes: groups.map(() => 0) },
      edgeColourings: [{ ...item.signColouring, codes: between.map(([edge]) => Number(weights[edge] < 0)) }],
      widths: {
        name: "number of edges",
        keys: tops.map((top, step) => ({ name: span(top, step), width: [0.7, 1.8, 3.6, 7][step] })),
        codes: between.map((bundle) => tops.findIndex((top) => bundle.length <= top)),
      },
    });
    this.setSizes("number of nodes", groups.map((code) => members.get(code).length), 24);
  }

  focus() {
    return null;
  }
}
