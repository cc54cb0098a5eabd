// Draws an arranged graph as SVG: from left to right if that fits, and otherwise downwards.

/** @import { Child } from "../dom.js" */
/** @import { Arrangement, Cell, Link, Route } from "./layout.js" */
import { h, svg } from "../dom.js";
import { spread } from "./layout.js";

/** @typedef {(width: number) => {height: number, draw: () => Child}} NodeDrawing */
/** @typedef {Link & {key: string, style: string, lines: string[], title: string, href?: string}} EdgeDrawing */

const [narrowest, widest] = [138, 200]; // a node's width
const [gapAcross, gapDown] = [68, 52]; // between layers
const spacing = 14; // between the nodes of a layer
const port = 30; // from a node's top to its edges, when they run across
const turn = 18; // the room that a backward edge needs to turn round
const lineHeight = 13;

/**
 * @param {Arrangement<EdgeDrawing>} arrangement
 * @param {(id: string) => NodeDrawing} drawingOf
 * @param {number} room the width that it should fit in
 */
export function drawGraph({ layers, routes }, drawingOf, room) {
  const margin = routes.some((route) => route.backward) ? turn : 0;
  const [across, down] = [false, true].map((isDown) => place(layers, drawingOf, room, isDown, margin));
  const placed = across.width <= Math.max(room, down.width) ? across : down;
  const { width, height, boxOf, point } = placed;
  const nodes = layers.flat().filter((cell) => cell.id !== undefined);
  return svg("svg", { width, height, "data-key": nodes[0].id },
    routes.toSorted((a, b) => a.edge.lines.length - b.edge.lines.length).map((route) => drawEdge(route, placed)), // labels on top
    nodes.map((cell) => {
      const box = boxOf(cell);
      const [x, y] = point(box.start, box.at - box.lead);
      return svg("foreignObject", { x, y, width: box.width, height: box.height, "data-key": cell.id }, h("div", {}, box.draw()));
    }));
}

/**
 * Gives each cell its box. A box's start and end are along the flow, and at is across it.
 * @param {Cell[][]} layers
 * @param {(id: string) => NodeDrawing} drawingOf
 * @param {number} room
 * @param {boolean} isDown
 * @param {number} margin before the first layer and after the last
 */
function place(layers, drawingOf, room, isDown, margin) {
  const [gap, abreast] = isDown ? [gapDown, Math.max(...layers.map((layer) => layer.filter((cell) => cell.id).length))] : [gapAcross, layers.length];
  const share = Math.floor((room - 2 * margin - (abreast - 1) * (isDown ? spacing : gap)) / abreast);
  const width = Math.max(narrowest, Math.min(widest, share));
  const sizes = new Map(layers.flat().map((cell) => {
    const { height, draw } = cell.id === undefined ? { height: 0, draw: () => null } : drawingOf(cell.id)(width);
    const [length, breadth] = cell.id === undefined ? [0, spacing] : isDown ? [height, width] : [width, height];
    const lead = cell.id === undefined || isDown ? breadth / 2 : port;
    return [cell, { width, height, draw, length, breadth, lead }];
  }));
  /** @param {Cell} cell */
  const sizeOf = (cell) => /** @type {NonNullable<ReturnType<typeof sizes.get>>} */ (sizes.get(cell));
  const at = spread(layers, (cell) => [sizeOf(cell).lead, sizeOf(cell).breadth - sizeOf(cell).lead + spacing]);
  const starts = [margin];
  for (const [i, layer] of layers.entries()) starts.push(starts[i] + Math.max(...layer.map((cell) => sizeOf(cell).length)) + gap);

  /** @param {number} along @param {number} across @returns {[x: number, y: number]} */
  const point = (along, across) => (isDown ? [across, along] : [along, across]);
  /** @param {Cell} cell */
  const boxOf = (cell) => ({ ...sizeOf(cell), start: starts[cell.layer], layerEnd: starts[cell.layer + 1] - gap, at: at(cell) });
  const breadth = Math.max(...layers.flat().map((cell) => at(cell) - sizeOf(cell).lead + sizeOf(cell).breadth));
  const [totalWidth, totalHeight] = point(starts[layers.length] - gap + margin, breadth);
  return { width: totalWidth, height: totalHeight, boxOf, point };
}

/** @param {Route<EdgeDrawing>} route @param {ReturnType<typeof place>} placed */
function drawEdge({ edge, cells, backward }, { boxOf, point }) {
  const boxes = cells.map(boxOf);
  const [first, second, last] = [boxes[0], boxes[1], boxes[boxes.length - 1]];
  let d = `M${point(first.start + first.length, first.at)}L${point(first.layerEnd, first.at)}`;
  boxes.slice(1).forEach((to, i) => {
    const from = boxes[i];
    const [leaves, enters] = backward ? [from === first ? from.layerEnd : from.start, to === last ? to.start : to.layerEnd] : [from.layerEnd, to.start];
    const turns = backward && (from === first || to === last);
    const bend = turns ? leaves + (from === first ? turn : -turn) * 1.25 : (leaves + enters) / 2;
    d += `C${point(bend, from.at)} ${point(bend, to.at)} ${point(enters, to.at)}`;
    if (to !== last) d += `L${point(backward ? to.start : to.layerEnd, to.at)}`;
  });
  // A label is in the gap that follows the edge's start. A backward edge has its label where it passes that node.
  const [x, y] = backward ? point((second.start + second.layerEnd) / 2, second.at) : point((first.layerEnd + second.start) / 2 - 2, (first.at + second.at) / 2);
  const isLevel = point(0, 1)[1] === 1 && first.at === second.at;
  const top = y + 4 - (lineHeight * (edge.lines.length - 1)) / 2;
  /** @param {number} i */
  const baseline = (i) => (isLevel ? y - 6 + i * (lineHeight + 8) : top + i * lineHeight); // a level edge runs between its lines
  return svg(edge.href ? "a" : "g", { class: `edge ${edge.style}`, href: edge.href, "data-key": edge.key },
    svg("title", {}, edge.title),
    svg("path", { d, "marker-end": "url(#arrowhead)" }),
    edge.lines.map((line, i) => svg("text", { x, y: baseline(i) }, line)));
}
