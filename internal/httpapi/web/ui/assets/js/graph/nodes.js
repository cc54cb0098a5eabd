// The boxes of the overview's graph.

/** @import { Child, Children } from "../dom.js" */
/** @import { Charts, Lambda, Queue, Status } from "../types.js" */
/** @import { NodeDrawing } from "./draw.js" */
import { depthChart, sum, workCharts, workOf } from "../charts.js";
import { h } from "../dom.js";
import { count, duration, number } from "../format.js";
import { resourceLink } from "../links.js";
import { depthOf, isDeadLetterQueue } from "../model.js";
import { labelOfARN } from "../names.js";
import { figure } from "../parts.js";

// SVG needs each box's size beforehand, so these repeat what flow.css gives to its parts, in pixels.
const heights = { frame: 34, line: 18, figures: 38, chart: 40 };
const sidePadding = 22;

/** @typedef {{kind: string, about?: string, style?: string, figures?: Children, chart?: Child}} Description */

/**
 * Describes each resource of a server by its ARN, with those that can start a flow first.
 * @param {Status} status
 * @param {Charts | undefined} charts are left out of a large graph
 * @param {Charts} totals
 * @returns {Map<string, Description>}
 */
export function describeAll(status, charts, totals) {
  /** @template {{arn: string}} T @param {T[] | undefined} all @param {(one: T) => Description} describe @returns {[string, Description][]} */
  const each = (all, describe) => (all ?? []).map((one) => [one.arn, describe(one)]);
  return new Map([
    ...each(status.buckets, () => ({ kind: "Bucket" })),
    ...each(status.topics, (t) => ({ kind: "Topic", about: count(t.queues.length, "queue") })),
    ...each(status.buses, (b) => ({ kind: "Bus", about: count(b.rules, "rule") })),
    ...each(status.queues, (q) => ({ ...describeQueue(q, status), chart: charts && !isDeadLetterQueue(q, status) && depthChart(charts, q) })),
    ...each(status.functions, (f) => ({ ...describeFunction(f, totals), chart: charts && workCharts(workOf(charts, f.name)).at(-1) })),
    ...each(status.tables, (t) => ({ kind: "Table", about: count(t.items, "item") })),
  ]);
}

/** @param {number} n */
const brief = (n) => (n < 10_000 ? number(n) : n.toLocaleString("en-US", { notation: "compact" }));

/** @param {Queue} queue @param {Status} status @returns {Description} */
function describeQueue(queue, status) {
  if (isDeadLetterQueue(queue, status)) {
    return { kind: "DLQ", about: count(depthOf(queue), "message"), style: depthOf(queue) > 0 ? "alarmed" : "" };
  }
  const figures = [figure("visible", brief(queue.visible)), figure("in flight", brief(queue.in_flight), "info")];
  if (queue.delayed > 0) figures.push(figure("delayed", brief(queue.delayed)));
  return { kind: "Queue", about: `visibility ${duration(queue.visibility)}`, figures };
}

/** @param {Lambda} lambda @param {Charts} charts @returns {Description} */
function describeFunction(lambda, charts) {
  const work = workOf(charts, lambda.name);
  const [throttles, errors, failedMessages] = [work.throttles, work.errors, work.failed_messages].map(sum);
  // A box has room for two figures, so trouble replaces what is running. The sidebar has that too.
  let second = figure("running", brief(lambda.running), "info");
  if (throttles > 0) second = figure("throttled", brief(throttles), "warning");
  else if (errors > 0) second = figure("errors", brief(errors), "bad");
  else if (failedMessages > 0) second = figure("failed items", brief(failedMessages), "bad");
  const figures = [figure("invoked", brief(sum(work.invocations))), second];
  return { kind: "Lambda", about: lambda.has_code ? `timeout ${duration(lambda.timeout)}` : "has no code", style: "function", figures };
}

/** @type {Record<string, string>} */
const kinds = { sqs: "Queue", sns: "Topic", lambda: "Lambda", dynamodb: "Table", s3: "Bucket", events: "Bus", ssm: "Parameter", secretsmanager: "Secret" };

/**
 * Describes the end of an edge that the status does not list.
 * @param {string} id an ARN, or a stub's host
 * @param {boolean} isHere
 * @returns {Description}
 */
function describeOther(id, isHere) {
  const service = id.split(":")[2];
  if (!id.startsWith("arn:")) return { kind: "Stub" };
  return { kind: Object.hasOwn(kinds, service) ? kinds[service] : service, ...(!isHere && { about: "not here", style: "absent" }) };
}

/** @param {string} id @param {Description | undefined} description @param {Status} status @returns {NodeDrawing} */
export const drawingOf = (id, description, status) => (width) => {
  const href = resourceLink(status, id);
  const { kind, about, style = "", figures, chart } = description ?? describeOther(id, href !== undefined);
  const lines = wrap(labelOfARN(id), width - sidePadding);
  return {
    height: heights.frame + lines.length * heights.line + (figures ? heights.figures : 0) + (chart ? heights.chart : 0),
    draw: () => h(href ? "a" : "div", { class: `node ${style}`, href, title: id },
      h("header", {}, h("span", { class: "kind" }, kind), h("small", { class: "clip" }, about)),
      h("b", {}, lines.map((line) => h("span", {}, line))),
      figures && h("div", { class: "figures" }, figures),
      chart),
  };
};

const ruler = /** @type {CanvasRenderingContext2D} */ (h("canvas").getContext("2d"));

/**
 * Breaks a name into lines, between its words where it can, so that none of it is cut off.
 * @param {string} name
 * @param {number} width
 */
function wrap(name, width) {
  ruler.font = `bold 14px ${getComputedStyle(document.body).fontFamily}`;
  /** @param {string} text */
  const fits = (text) => ruler.measureText(text).width <= width;
  const lines = [""];
  for (const piece of name.split(/(?<=[-_./ ])|(?<=[a-z])(?=[A-Z])/).flatMap((word) => (fits(word) ? [word] : [...word]))) {
    if (fits(lines[lines.length - 1] + piece)) lines[lines.length - 1] += piece;
    else lines.push(piece);
  }
  return lines;
}
