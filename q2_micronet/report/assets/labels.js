// Which labels fit, and where, as on a map. report/labelling.py does the same for print.
"use strict";

const CELL = 4;
const SIDES = [[1, 0], [-1, 0], [0, -1], [0, 1], [1, -1], [-1, 1], [1, 1], [-1, -1]];
const ruler = element("canvas").getContext("2d");

function textWidth(text, style, bold = false) {
  ruler.font = `${bold ? "bold " : ""}${style.fontSize}px ${style.font}`;
  return ruler.measureText(text).width;
}

function cells([x, y, halfWidth, halfHeight]) {
  const found = [];
  for (let across = Math.floor((x - halfWidth) / CELL); across * CELL < x + halfWidth; across++) {
    for (let down = Math.floor((y - halfHeight) / CELL); down * CELL < y + halfHeight; down++) found.push(across * 4096 + down);
  }
  return found;
}

// No label meets another, a named node or the border. The first `style.insisted` may cover lesser nodes.
function placeLabels(view, points, named, most, [width, height], style) {
  const disc = (node) => cells([...points[node], view.diameters[node] / 2, view.diameters[node] / 2]);
  const inside = ([x, y, halfWidth = 0, halfHeight = 0]) =>
    x >= halfWidth && x <= width - halfWidth && y >= halfHeight && y <= height - halfHeight;
  const visible = (node) => inside(points[node]);
  const candidates = named.filter(visible).slice(0, 4 * most);
  const nodes = new Set(view.nodes.filter(visible).flatMap(disc));
  const taken = new Set(candidates.slice(0, Math.min(most, style.insisted)).flatMap(disc));
  const placed = [];
  for (const [rank, node] of candidates.entries()) {
    if (placed.length >= most) break;
    if (rank >= style.insisted && disc(node).some((cell) => taken.has(cell))) continue;
    const half = [textWidth(view.labels[node], style, view.pinned.includes(node)) / 2 + 1, style.fontSize / 2];
    // Around a circle of groups, labels go outward.
    const outward = ([across, down]) => (across * (points[node][0] - width / 2) + down * (points[node][1] - height / 2)) / Math.hypot(across, down);
    const sides = view.counts ? SIDES.toSorted((a, b) => outward(b) - outward(a)) : SIDES;
    const boxes = sides.map((side) => [
      ...side.map((sign, axis) => points[node][axis] + sign * (view.diameters[node] * (side.includes(0) ? 0.5 : 0.35) + CELL + half[axis])),
      ...half,
    ]).filter((box) => inside(box) && !cells(box).some((cell) => taken.has(cell)));
    const covered = boxes.map((box) => cells(box).filter((cell) => nodes.has(cell)).length);
    const best = covered.indexOf(Math.min(...covered));
    if (best < 0 || (covered[best] && rank >= style.insisted)) continue;
    [...cells(boxes[best]), ...disc(node)].forEach((cell) => taken.add(cell));
    placed.push({ node, x: boxes[best][0], y: boxes[best][1] });
  }
  return placed;
}
