/** @import { Status } from "./types.js" */
/** @import { Child, Children } from "./dom.js" */
import { h } from "./dom.js";
import { duration, number } from "./format.js";
import { bucketPath, busPath, functionPath, queuePath, tablePath } from "./links.js";
import { busesInUse, depthOf, isDeadLetterQueue } from "./model.js";
import { labelOf, labelOfARN, nameOf } from "./names.js";
import { button } from "./parts.js";

/** @param {string} path @param {string} label @param {Child} [extra] */
function item(path, label, extra) {
  const href = `/ui/${path}`;
  return h("a", { href, "data-key": href, "aria-current": location.pathname === href && "page" }, h("span", { class: "clip", title: label }, label), extra);
}

/** @param {string} title @param {Children} items */
const section = (title, items) => items.some(Boolean) && [h("h2", { "data-key": title }, title), items];

/** @param {Status} status */
export function navigation(status) {
  const queues = status.queues.map((q) => {
    const tone = isDeadLetterQueue(q, status) ? "bad" : "";
    return item(queuePath(q, status), labelOf(q), depthOf(q) > 0 && h("span", { class: `tally ${tone}` }, number(depthOf(q))));
  });
  const functions = status.functions.map((f) =>
    item(functionPath(f.name), nameOf(f.name), f.running > 0 && h("span", { class: "tally busy" }, `${f.running} running`)));
  return [
    item("", "Overview"), item("timeline", "Timeline"), item("experiment", "Experiment"),
    section("Queues", queues),
    section("Functions", functions),
    section("Tables", (status.tables ?? []).map((t) =>
      item(tablePath(t, status), labelOfARN(t.arn), t.items > 0 && h("span", { class: "tally" }, number(t.items))))),
    section("Buckets", (status.buckets ?? []).map((b) => item(bucketPath(b.name), nameOf(b.name)))),
    section("Buses", busesInUse(status).map((b) => item(busPath(b.name), nameOf(b.name)))),
    section("Configuration", [status.has_parameters && item("parameters", "Parameters"), status.has_secrets && item("secrets", "Secrets")]),
  ];
}

/**
 * @param {Status | undefined} status undefined if the server does not answer
 * @param {boolean} frozen
 * @param {() => void} toggle freezes or unfreezes the view
 */
export function connection(status, frozen, toggle) {
  if (!status) return h("p", { class: "light bad", role: "alert" }, "Disconnected. Is sluice serve running?");
  return [
    h("div", {},
      h("p", { class: `light ${frozen ? "warning" : "good"}` }, frozen ? "View frozen" : "Live"),
      status.skipped >= 1 && h("p", {}, `Clock ${duration(Math.round(status.skipped))} ahead`)),
    button(frozen ? "Follow" : "Freeze", toggle),
  ];
}
