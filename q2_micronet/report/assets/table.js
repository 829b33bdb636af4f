// A table that sorts, filters and pages, with a link to the whole of it as a file.
"use strict";

const PAGE_ROWS = 15;

// IDs can be whole sequences, so on the page they follow the labels and the numbers.
const ID_COLUMNS = ["source", "target", "feature-id"];
const LAST_COLUMNS = [...ID_COLUMNS, "taxon"];

// `taxa` has each node's lineage, by its ID.
function showTable(target, { data, file, follows }, taxa) {
  data.sort((a, b) => LAST_COLUMNS.indexOf(a.name) - LAST_COLUMNS.indexOf(b.name));
  const whole = data.map(({ values }) => values.every((value) => value === null || Number.isInteger(value)));
  const all = indices(data[0].values.length);
  const classes = data.map(({ values }) => (values.some((v) => typeof v === "number") ? "number" : ""));
  const ids = ID_COLUMNS.map((name) => column(data, name)).filter(Boolean);
  const state = { page: 0, matches: null, node: null, choice: follows && column(data, follows.column)[0] };
  const change = (changes) => { Object.assign(state, { page: 0 }, changes); update(); };

  const body = element("tbody");
  const count = element("span");
  const turn = (step) => () => change({ page: state.page + step });
  const previous = element("button", { onclick: turn(-1) }, "Previous");
  const next = element("button", { onclick: turn(1) }, "Next");
  const only = element("button", { className: "chip", onclick: () => change({ node: null }) });
  const filter = element("input", { type: "search", placeholder: "Filter rows", ariaLabel: "Filter rows" });
  const headers = data.map(({ name }, index) =>
    element("th", { className: classes[index] }, element("button", { onclick: () => sort(index) }, name)));
  const head = element("thead", {}, element("tr", {}, ...headers));
  const scroller = element("div", { className: "scroller" }, element("table", {}, head, body));

  let search;
  filter.oninput = () => {
    const texts = (row) => [
      ...data.map(({ values }, index) => asText(values[row], whole[index])),
      ...ids.map((values) => taxa.get(values[row])),
    ];
    search ??= new Search(indices(all.length).map(texts));
    const found = search.find(filter.value);
    change({ matches: found && new Set(found) });
  };

  function sort(index) {
    const direction = headers[index].ariaSort === "ascending" ? -1 : 1;
    headers.forEach((header) => header.removeAttribute("aria-sort"));
    headers[index].setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
    const { values } = data[index];
    const compare = classes[index] ? (a, b) => a - b : new Intl.Collator("en", { numeric: true }).compare;
    const blanksLast = (a, b) => (values[a] === null) - (values[b] === null);
    all.sort((a, b) => blanksLast(a, b) || direction * compare(values[a], values[b]));
    change({});
  }

  function cells(row) {
    return data.map(({ values }, index) =>
      element("td", { className: classes[index], title: values[row] ?? "" }, asText(values[row], whole[index])));
  }

  function update() {
    const { page, matches, node, choice } = state;
    const rows = all.filter((row) => (!matches || matches.has(row))
      && (!node || ids.some((values) => values[row] === node.id))
      && (!follows || column(data, follows.column)[row] === choice));
    const first = page * PAGE_ROWS;
    const shown = rows.slice(first, first + PAGE_ROWS);
    // Fewer rows must not pull the page up under the hand that is typing.
    scroller.style.minHeight = `${scroller.offsetHeight}px`;
    body.replaceChildren(...shown.map((row) => element("tr", {}, ...cells(row))));
    count.textContent = rows.length ? `${first + 1} to ${first + shown.length} of ${rows.length}` : "No rows";
    only.hidden = !node;
    only.textContent = `Only ${node?.label} ×`;
    previous.disabled = page === 0;
    next.disabled = first + PAGE_ROWS >= rows.length;
  }

  const paging = all.length > PAGE_ROWS ? [filter, previous, next, count] : all.length ? [] : [count];
  const link = element("a", { href: file, download: file }, file);
  target.append(element("div", { className: "controls" }, ...paging, only, link), scroller);
  if (ids.length) listen("node", (node) => change({ node }));
  if (follows) listen(`menu ${follows.menu}`, (choice) => change({ choice }));
  change(follows ? { choice: follows.first } : {});
}
