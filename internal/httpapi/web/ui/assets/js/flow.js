// Draws everything on a server as one graph, in the order in which messages pass through it.

/** @import { EdgeDrawing } from "./graph/draw.js" */
/** @import { Charts, Edge, Lambda, Queue, Status } from "./types.js" */
import { sum, workOf } from "./charts.js";
import { byId, h } from "./dom.js";
import { count, duration, number } from "./format.js";
import { drawGraph } from "./graph/draw.js";
import { arrange } from "./graph/layout.js";
import { describeAll, drawingOf } from "./graph/nodes.js";
import { resourceLink, withQuery } from "./links.js";
import { deadLetterArnOf } from "./model.js";
import { labelOfARN, nameOf } from "./names.js";
import { figure } from "./parts.js";

// A graph with more queues and functions than this has no room for their charts.
const mostCharted = 16;

/** @param {Status} status @param {Edge[]} edges @param {Charts} charts */
export function flow(status, edges, charts) {
  const described = describeAll(status, status.queues.length + status.functions.length <= mostCharted ? charts : undefined, charts);
  const joined = new Set(edges.flatMap((e) => [e.from, e.to]));
  const unusedBus = status.buses?.find((b) => b.name === "default" && b.rules === 0 && !joined.has(b.arn))?.arn;
  const ids = [...new Set([...described.keys(), ...joined])].filter((id) => id !== unusedBus);
  const drawings = [...Map.groupBy(edges, (e) => `${e.from} ${e.to}`)].map(([key, parallel]) => merge(key, parallel.map((e) => describeEdge(e, status))));
  const parts = arrange(ids, drawings).sort((a, b) => Number(a.routes.length === 0) - Number(b.routes.length === 0));
  return h("section", { class: "flow", "aria-label": "Flow", "data-key": "flow" },
    h("div", { class: "parts", tabindex: 0 }, parts.map((part) => drawGraph(part, (id) => drawingOf(id, described.get(id), status), room()))),
    status.functions.length > 0 && h("p", { class: "note" }, "A green arrow appears once a function has been seen to send, write or invoke."));
}

/** Returns the width that the graph has, inside the padding and the border that flow.css gives it. */
function room() {
  const view = byId("view");
  return view.clientWidth - 2 * parseFloat(getComputedStyle(view).paddingLeft) - 26;
}

/**
 * Makes one arrow of those between two resources, such as several rules with the same target.
 * @param {string} key
 * @param {Omit<EdgeDrawing, "key">[]} parallel
 * @returns {EdgeDrawing}
 */
function merge(key, parallel) {
  const shown = parallel.find((e) => !e.style.includes("off")) ?? parallel[0];
  const lines = parallel.length > 1 ? [shown.lines[0] ?? "", `and ${parallel.length - 1} more`] : shown.lines;
  return { ...shown, key, lines, title: parallel.map((e) => e.title).join("\n") };
}

/** @param {Edge} edge @param {Status} status @returns {Omit<EdgeDrawing, "key">} */
function describeEdge(edge, status) {
  const { lines, style = "", href, detail = lines.join(" ") } = labelEdge(edge, status);
  const title = `${labelOfARN(edge.from)} → ${labelOfARN(edge.to)}: ${detail || edge.kind}`;
  return { from: edge.from, to: edge.to, lines, style: `${edge.kind} ${style} ${edge.disabled ? "off" : ""}`, href, title };
}

/**
 * An edge has room for two lines of about 11 characters. Its detail shows when it is pointed at.
 * @param {Edge} edge
 * @param {Status} status
 * @returns {{lines: string[], style?: string, href?: string, detail?: string}}
 */
function labelEdge({ from, to, kind, name = "", filter, disabled }, status) {
  switch (kind) {
    case "mapping": {
      const m = status.mappings.find((m) => m.uuid === name);
      if (!m) return { lines: [] };
      const state = disabled ? "paused" : m.running > 0 ? `${number(m.running)} running` : filter && "filtered";
      const detail = `batches of ${number(m.batch_size)}, window ${duration(m.batch_window)}${filter ? `, filter ${filter}` : ""}`;
      const href = withQuery("/ui/experiment", { on: name });
      return { lines: [`batch ${number(m.batch_size)}`, ...(state ? [state] : [])], style: m.running > 0 ? "flowing" : "", href, detail };
    }
    case "dead-letter": {
      const receives = count(status.queues.find((q) => q.arn === from)?.max_receive ?? 0, "receive");
      const isShared = status.queues.some((q) => q.arn !== from && deadLetterArnOf(q) === to); // and its labels would pile up
      return { lines: isShared ? [] : ["after", receives], detail: `after ${receives}` };
    }
    case "rule": {
      const bus = resourceLink(status, from);
      return { lines: ["rule", ...(disabled ? ["never fires"] : [])], href: bus && withQuery(bus, { contains: name, open: name }), detail: `rule ${nameOf(name)}` };
    }
    case "subscription": case "notification":
      return filter ? { lines: ["filtered"], detail: `filter ${filter}` } : { lines: [] };
    case "on-success": case "on-failure":
      return { lines: [kind.replace("-", " ")] };
    default:
      return { lines: [`${kind}s`], style: "seen" };
  }
}

/** @param {Queue} queue @param {string} [tone] of its visible messages */
export const queueFigures = (queue, tone) => [
  figure("visible", number(queue.visible), tone),
  figure("in flight", number(queue.in_flight), "info"),
  figure("delayed", number(queue.delayed)),
];

/** @param {Lambda} lambda @param {Charts} charts */
export function functionFigures(lambda, charts) {
  const work = workOf(charts, lambda.name);
  const reserved = lambda.reserved_concurrency;
  return [
    figure(reserved === undefined ? "running" : `running of ${reserved}`, number(lambda.running), "info"),
    figure("invoked", number(sum(work.invocations))),
    figure("throttled", number(sum(work.throttles)), "warning"),
  ];
}
