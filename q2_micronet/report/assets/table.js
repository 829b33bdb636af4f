// A table that sorts, filters and pages, with a link to the whole of it as a file.
"use strict";

const PAGE_ROWS = 15;

// IDs can be whole sequences, so on the page they follow the labels and the numbers.
const LAST_COLUMNS = ["source", "target", "feature-id", "taxon"];

function showTable(target, { data, file }) {
  data.sort((a, b) => LAST_COLUMNS.indexOf(a.name) - LAST_COLUMNS.indexOf(b.name));
  const whole = data.map(({ values }) => values.every((value) => value === null || Number.isInteger(value)));
  const all = indices(data[0].values.length);
  const classes = data.map(({ values }) => (values.some((v) => typeof v === "number") ? "number" : ""));
  let query = "";
  let page = 0;

  const body = element("tbody");
  const count = element("span");
  const turn = (step) => () => { page += step; update(); };
  const previous = element("button", { onclick: turn(-1) }, "Previous");
  const next = element("button", { onclick: turn(1) }, "Next");
  const filter = element("input", { type: "search", placeholder: "Filter rows", ariaLabel: "Filter rows" });
  filter.oninput = () => { query = filter.value.toLowerCase(); page = 0; update(); };
  const headers = data.map(({ name }, index) =>
    element("th", { className: classes[index] }, element("button", { onclick: () => sort(index) }, name)));

  function sort(index) {
    const direction = headers[index].ariaSort === "ascending" ? -1 : 1;
    headers.forEach((header) => header.removeAttribute("aria-sort"));
    headers[index].setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
    const { values } = data[index];
    const compare = classes[index] ? (a, b) => a - b : new Intl.Collator("en", { numeric: true }).compare;
    const blanksLast = (a, b) => (values[a] === null) - (values[b] === null);
    all.sort((a, b) => blanksLast(a, b) || direction * compare(values[a], values[b]));
    page = 0;
    update();
  }

  function cells(row) {
    return data.map(({ values }, index) =>
      element("td", { className: classes[index], title: values[row] ?? "" }, asText(values[row], whole[index])));
  }

  function update() {
    const matches = (row) => data.some(({ values }) => asText(values[row]).toLowerCase().includes(query));
    const rows = query ? all.filter(matches) : all;
    const first = page * PAGE_ROWS;
    const shown = rows.slice(first, first + PAGE_ROWS);
    body.replaceChildren(...shown.map((row) => element("tr", {}, ...cells(row))));
    count.textContent = rows.length ? `${first + 1} to ${first + shown.length} of ${rows.length}` : "No rows";
    previous.disabled = page === 0;
    next.disabled = first + PAGE_ROWS >= rows.length;
  }

  const head = element("thead", {}, element("tr", {}, ...headers));
  const paging = all.length > PAGE_ROWS ? [filter, previous, next, count] : all.length ? [] : [count];
  target.append(
    element("div", { className: "scroller" }, element("table", {}, head, body)),
    element("div", { className: "controls" }, ...paging, element("a", { href: file, download: file }, file)),
  );
  update();
}
