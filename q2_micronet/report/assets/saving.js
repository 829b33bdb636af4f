// Downloads, from a file, a web server, or the service worker of view.qiime2.org.
"use strict";

const DOTS_PER_INCH = 600;
const MOST_PIXELS = 60e6;

function saveBlob(blob, name) {
  const href = URL.createObjectURL(blob);
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

function fileName(title) {
  return title.toLowerCase().match(/[\p{L}\p{N}.]+/gu)?.join("-").slice(0, 80) ?? "figure";
}

// Chrome does not ask a service worker for a link's download, but it does for a fetch.
document.addEventListener("click", async (event) => {
  const link = event.target.closest("a[download]");
  if (!link || location.protocol === "file:") return;
  event.preventDefault();
  saveBlob(await (await fetch(link.href)).blob(), link.getAttribute("href"));
});

async function saveDrawing(drawing, millimetres, name) {
  const copy = drawing.cloneNode(true);
  const { width, height } = drawing.viewBox.baseVal;
  copy.setAttribute("width", `${millimetres}mm`);
  copy.setAttribute("height", `${(millimetres * height) / width}mm`);
  const vector = new Blob([new XMLSerializer().serializeToString(copy)], { type: "image/svg+xml" });
  saveBlob(vector, `${name}.svg`);

  const image = element("img", { src: URL.createObjectURL(vector) });
  await image.decode();
  const scale = Math.min((millimetres / 25.4) * DOTS_PER_INCH / width, Math.sqrt(MOST_PIXELS / width / height));
  const canvas = element("canvas", { width: Math.round(width * scale), height: Math.round(height * scale) });
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  canvas.toBlob((pixels) => saveBlob(pixels, `${name}.png`));
  URL.revokeObjectURL(image.src);
}
