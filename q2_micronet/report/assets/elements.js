// Building blocks. Text only ever enters the page as text nodes, so no ID can become markup.
"use strict";

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// Styles are attributes, so that a saved drawing needs no style sheet.
function shape(tag, attributes = {}, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

function labelled(text, input) {
  const className = input.type === "checkbox" ? "tick" : "";
  input.setAttribute("aria-label", text);
  return element("label", { className }, element("span", {}, text), input);
}

function menu(text, names, choose, chosen = 0) {
  const select = element("select", {}, ...names.map((name) => element("option", {}, name)));
  select.selectedIndex = chosen;
  select.onchange = () => choose(select.selectedIndex);
  return labelled(text, select);
}

function asText(value, whole = Number.isInteger(value)) {
  if (value === null || value === undefined) return "";
  if (typeof value !== "number" || whole) return String(value);
  return value !== 0 && Math.abs(value) < 0.001 ? value.toExponential(1) : value.toFixed(3);
}

function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

// A table is a list of columns, each with a name and values.
function column(table, name) {
  return table.find((candidate) => candidate.name === name)?.values;
}

function indices(count) {
  return Array.from({ length: count }, (_, index) => index);
}

function largest(values) {
  return values.reduce((a, b) => Math.max(a, b), -Infinity);
}

// "name: value" for each of a row's cells that holds something.
function describe(table, row) {
  return table
    .filter(({ values }) => values[row] !== null && values[row] !== "")
    .map(({ name, values }) => `${name}: ${asText(values[row])}`);
}

// How one part of a page tells the others of a choice.
function announce(topic, detail) {
  document.dispatchEvent(new CustomEvent(topic, { detail }));
}

function listen(topic, react) {
  document.addEventListener(topic, ({ detail }) => react(detail));
}
