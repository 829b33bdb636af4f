// Fills each of the page's placeholders with its item, from the top down.
"use strict";

(async () => {
  const show = {
    chart: showChart,
    table: showTable,
    panels: showPanels,
    network: (target, item) => new Explorer(target, item).start(),
  };
  const items = JSON.parse(document.getElementById("items").textContent);
  for (const [index, target] of document.querySelectorAll(".item").entries()) {
    await show[items[index].kind](target, items[index]);
    await new Promise((resume) => setTimeout(resume)); // what is drawn so far can be used
  }
  document.body.dataset.ready = "true";
})();
