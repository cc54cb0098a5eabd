// Labels the time axis: the length of each fold above, and the time since the start below.

/** @import { Piece, Scale } from "./scale.js" */
import { svg } from "../dom.js";
import { duration } from "../format.js";

/** @typedef {{x: number, text: string, strong?: boolean}} Label with its middle from 0 to 100 */

const characterWidth = 6.2; // in pixels, at the axis's font size
const gap = 8;

/** @param {number} x */
export const percent = (x) => `${x.toFixed(3)}%`;

/** @param {Scale} scale @param {number} width in pixels @param {number | false} present */
export function drawAxis({ ticks, landmarks, folds }, width, present) {
  /** @param {Label} label */
  const half = ({ text }) => ((text.length * characterWidth + gap) / 2) * (100 / width);
  /** @param {Label} label */
  const inside = (label) => ({ ...label, x: Math.min(Math.max(label.x, half(label) - 2), 102 - half(label)) });
  /** @param {Label} a @param {Label} b */
  const overlap = (a, b) => Math.abs(inside(a).x - inside(b).x) < half(a) + half(b);
  /** @param {Label} label @param {number} y */
  const draw = (label, y) => svg("text", { class: label.strong && "strong", x: percent(inside(label).x), y }, label.text);

  /** @type {Label[]} */
  const times = [];
  for (const label of [...(present === false ? [] : [{ x: present, text: "now", strong: true }]), ...landmarks, ...ticks]) {
    if (!times.some((other) => overlap(other, label) || other.text === label.text)) times.push(label);
  }
  const groups = groupFolds(folds, overlap);
  const top = groups.length > 0 ? 16 : 0;
  return svg("svg", { class: "track", height: top + 30 },
    svg("g", { class: "folds" }, groups.map((group) => [
      draw(labelOfFolds(group), 15),
      svg("line", { x1: percent(group[0].left), x2: percent(group[group.length - 1].right), y1: 20, y2: 20 }),
    ])),
    svg("g", { class: "times" }, times.sort((a, b) => a.x - b.x).map((label) => draw(label, top + 21))));
}

/**
 * Puts neighbours under one label where theirs would overlap, so that every fold is accounted for.
 * @param {Piece[]} folds @param {(a: Label, b: Label) => boolean} overlap
 */
function groupFolds(folds, overlap) {
  /** @type {Piece[][]} */
  const groups = [];
  for (const fold of folds) {
    let group = [fold];
    while (groups.length > 0 && overlap(labelOfFolds(groups[groups.length - 1]), labelOfFolds(group))) group = [...groups.pop() ?? [], ...group];
    groups.push(group);
  }
  return groups;
}

/** @param {Piece[]} folds @returns {Label} */
function labelOfFolds(folds) {
  const length = duration(folds.reduce((sum, fold) => sum + fold.to - fold.from, 0) / 1000);
  const text = folds.length === 1 ? `‹${length}›` : `‹${length} in ${folds.length} waits›`;
  return { x: (folds[0].left + folds[folds.length - 1].right) / 2, text, strong: true };
}
