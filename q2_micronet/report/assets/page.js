// Fills each of the page's placeholders with its item, from the top down.
"use strict";

(async () => {
  const { items, taxa } = JSON.parse(document.getElementById("items").textContent);
  const lineages = new Map(taxa);
  const show = {
    chart: showChart,
    table: (target, item) => showTable(target, item, lineages),
    network: (target, item) => new Explorer(target, item),
  };
  for (const [index, target] of document.querySelectorAll(".item").entries()) {
    await show[items[index].kind](target, items[index]);
    await new Promise((resume) => setTimeout(resume)); // what is drawn so far can be used
  }
  document.body.dataset.ready = "true";
})();
