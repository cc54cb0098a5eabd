// Small charts of the last minutes.

/** @import { Charts, Queue, Work } from "./types.js" */
/** @import { Child } from "./dom.js" */
import { h, svg } from "./dom.js";
import { duration, number } from "./format.js";

const height = 30;

/** @param {number[]} values */
export const sum = (values) => values.reduce((a, b) => a + b, 0);

/** @param {string} label @param {string} reading @param {number[]} values @param {Child} drawing */
const chart = (label, reading, values, drawing) =>
  h("figure", { class: "chart" },
    h("figcaption", {}, h("span", {}, label), " ", h("b", {}, reading)),
    svg("svg", { viewBox: `0 -1 ${values.length} ${height + 1}`, preserveAspectRatio: "none", "aria-hidden": "true" }, drawing));

/** @param {number} value @param {number} most */
const level = (value, most) => (value > 0 ? Math.min(height - 2, height * (1 - value / most)) : height).toFixed(1);

/** @param {number[]} values @param {number} most @param {string} kind */
const bars = (values, most, kind) =>
  svg("path", { class: kind, d: values.map((v, i) => (v > 0 ? `M${i} ${height}V${level(v, most)}h.8V${height}z` : "")).join("") });

/** @param {Charts} charts @param {Queue} queue */
export function depthChart(charts, queue) {
  const depths = charts.depths[queue.arn] ?? [0];
  const most = Math.max(...depths);
  const outline = depths.map((depth, i) => `${i ? "V" : "M0 "}${level(depth, most)}h1`).join("");
  return chart("Depth", `peak ${number(most)}`, depths, [
    svg("path", { class: "area", d: `${outline}V${height}H0z` }),
    most > 0 && svg("path", { class: "line", d: outline }),
  ]);
}

/** @param {Charts} charts @param {string} name @returns {Work} */
export const workOf = (charts, name) =>
  Object.hasOwn(charts.functions, name) ? charts.functions[name] : { invocations: [0], errors: [0], throttles: [0], longest: [0], failed_messages: [0] };

/** @param {Work} work */
export function workCharts({ invocations, errors, longest }) {
  const [busiest, slowest] = [Math.max(...invocations), Math.max(...longest)];
  return [
    chart("Duration", `max ${duration(slowest)}`, longest, bars(longest, slowest, "bars")),
    chart("Errors", `${number(sum(errors))} of ${number(sum(invocations))}`, errors,
      [bars(invocations, busiest, "bars all"), bars(errors, busiest, "bars errors")]),
  ];
}
