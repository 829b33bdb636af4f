// Building blocks. Text only ever enters the page as text nodes, so no ID can become markup.
"use strict";

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function labelled(text, input) {
  const className = input.type === "checkbox" ? "tick" : "";
  input.setAttribute("aria-label", text);
  return element("label", { className }, element("span", {}, text), input);
}

function menu(text, names, choose) {
  const select = element("select", {}, ...names.map((name) => element("option", {}, name)));
  select.onchange = () => choose(select.selectedIndex);
  return labelled(text, select);
}

function asText(value, whole = Number.isInteger(value)) {
  if (value === null) return "";
  if (typeof value !== "number" || whole) return String(value);
  return value !== 0 && Math.abs(value) < 0.001 ? value.toExponential(1) : value.toFixed(3);
}

// A table is a list of columns, each with a name and values.
function column(table, name) {
  return table.find((candidate) => candidate.name === name)?.values;
}

function indices(count) {
  return Array.from({ length: count }, (_, index) => index);
}

// "name: value" for each of a row's cells that holds something.
function describe(table, row) {
  return table
    .filter(({ values }) => values[row] !== null && values[row] !== "")
    .map(({ name, values }) => `${name}: ${asText(values[row])}`);
}
