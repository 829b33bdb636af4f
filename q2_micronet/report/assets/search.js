// The one search, for nodes, table rows and dropped features.
"use strict";

// Words between spaces: case, underscores and punctuation make no difference.
function words(text) {
  return ` ${(asText(text).toLowerCase().match(/[\p{L}\p{N}]+(?:\.\p{N}+)?/gu) ?? []).join(" ")} `;
}

class Search {
  // Each entry is a list of texts, with its name first.
  constructor(entries) {
    this.entries = entries.map((texts) => texts.map(words));
  }

  // The positions of the matches, best first and otherwise in the order given; null for no query.
  find(query, order = indices(this.entries.length)) {
    const whole = words(query);
    if (!whole.trim()) return null;
    // "Dorea 2" is not the start of "Dorea 21", and "Bacteroides" is not in "Parabacteroides".
    const start = /\d $/.test(whole) ? whole : whole.trimEnd();
    const tests = [
      ([name]) => name === whole,
      (texts) => texts.includes(whole),
      ([name]) => name.includes(whole),
      (texts) => texts.some((text) => text.includes(whole)),
      (texts) => texts.some((text) => text.includes(start)),
    ];
    const ranks = this.entries.map((texts) => (tests.at(-1)(texts) ? tests.findIndex((test) => test(texts)) : -1));
    const found = order.filter((entry) => ranks[entry] >= 0).sort((a, b) => ranks[a] - ranks[b]);
    if (found.length || /\D \d+ $/.test(whole)) return found;
    return order.filter((entry) => this.entries[entry].some((text) => text.includes(whole.trim())));
  }
}

// The features that the filters left out may be many, so they are loaded when first asked for.
const droppedFeatures = {
  load(file) {
    this.loading ??= new Promise((resolve) => {
      this.take = (rows) => resolve({ rows, search: new Search(rows.map(([id, taxon]) => [id, taxon])) });
      document.head.append(element("script", { src: file }));
    });
    return this.loading;
  },

  async describe(query, { file, count }) {
    if (!count) return "No feature was dropped from the table.";
    const { rows, search } = await this.load(file);
    const reasons = Map.groupBy(search.find(query) ?? [], (row) => rows[row][2]);
    const lines = [...reasons].map(([reason, found]) =>
      `Dropped: ${counted(found.length, "matching feature")}, such as ${rows[found[0]][0].slice(-60)}, ${reason}.`);
    return lines.join("\n") || `None of the ${counted(count, "dropped feature")} matches.`;
  },
};
