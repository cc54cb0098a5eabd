// The time axis. It is linear wherever a handler runs, so that the lengths of runs
// and visibility timeouts can be compared. A long idle stretch, whether it was waited
// out or skipped, is collapsed into a narrow fold.

import { duration, elapsed } from "../format.js";

/** @typedef {{from: number, to: number}} Span in milliseconds */
/** @typedef {Span & {left: number, right: number}} Piece with its place on the axis, from 0 to 100 */
/** @typedef {{x: number, text: string}} Tick */

/**
 * @typedef {object} Scale
 * @property {(time: number) => number} x
 * @property {Piece[]} folds
 * @property {Tick[]} landmarks the end of the axis, its start, and where it resumes after each fold
 * @property {Tick[]} ticks at round times
 */

const shortestFold = 1500;
const foldWidth = 56; // in pixels, while there is room
const tickSpacing = 76;
const margin = 12; // between a fold or an edge and what is next to it

/**
 * @param {Span[]} spans at least one; an instant is a span of no length
 * @param {number} width of the axis, in pixels
 * @returns {Scale}
 */
export function scaleOf(spans, width) {
  const stretches = merge(spans);
  const percent = 100 / width;
  const fold = Math.min(foldWidth * percent, 30 / (stretches.length - 1));
  const pad = Math.min(margin * percent, 10 / stretches.length);
  const room = 100 - fold * (stretches.length - 1) - 2 * pad * stretches.length;
  const total = stretches.reduce((sum, s) => sum + s.to - s.from, 0);
  const rate = room / Math.max(total, 1);

  let left = pad;
  const pieces = stretches.map((stretch) => {
    const piece = { ...stretch, left, right: left + (stretch.to - stretch.from) * rate };
    left = piece.right + pad + fold + pad;
    return piece;
  });
  const [first, last] = [pieces[0], pieces[pieces.length - 1]];
  /** @param {number} x @param {number} time */
  const landmark = (x, time) => ({ x, text: time === first.from ? "0" : duration((time - first.from) / 1000) });
  return {
    x(time) {
      const i = Math.max(0, pieces.findLastIndex((p) => p.from <= time));
      const [piece, next] = [pieces[i], pieces.at(i + 1)];
      if (time <= piece.to || !next) return piece.left + (time - piece.from) * rate;
      return piece.right + ((time - piece.to) / (next.from - piece.to)) * (next.left - piece.right);
    },
    folds: pieces.slice(1).map((next, i) => ({ from: pieces[i].to, to: next.from, left: pieces[i].right + pad, right: next.left - pad })),
    landmarks: [landmark(last.right, last.to), ...pieces.map((piece) => landmark(piece.left, piece.from))],
    ticks: ticksOf(pieces, rate, tickSpacing * percent),
  };
}

/**
 * Joins spans across short gaps. A gap is kept, as a fold, if it is longer than every span.
 * @param {Span[]} spans
 */
function merge(spans) {
  const longestGap = spans.reduce((most, s) => Math.max(most, s.to - s.from), shortestFold);
  /** @type {Span[]} */
  const stretches = [];
  for (const span of spans.toSorted((a, b) => a.from - b.from)) {
    const last = stretches.at(-1);
    if (last && span.from - last.to <= longestGap) last.to = Math.max(last.to, span.to);
    else stretches.push({ from: span.from, to: span.to });
  }
  return stretches;
}

/**
 * Marks round numbers of seconds since the axis began.
 * @param {Piece[]} pieces
 * @param {number} rate percent of the axis for each millisecond
 * @param {number} spacing the least distance between two ticks
 */
function ticksOf(pieces, rate, spacing) {
  const least = spacing / rate;
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * ([1, 2, 5].find((n) => n * power >= least) ?? 10);
  const decimals = Math.max(0, Math.ceil(3 - Math.log10(step)));
  /** @param {number} time in milliseconds */
  const textOf = (time) => (time === 0 ? "0" : time < 1000 && step >= 1 ? duration(time / 1000) : elapsed(time / 1000, decimals));
  const origin = pieces[0].from;
  return pieces.flatMap((piece) => {
    const ticks = [];
    for (let n = Math.ceil((piece.from - origin) / step); n * step <= piece.to - origin; n++) {
      const x = piece.left + (n * step - (piece.from - origin)) * rate;
      ticks.push({ x, text: textOf(n * step) });
    }
    return ticks;
  });
}
