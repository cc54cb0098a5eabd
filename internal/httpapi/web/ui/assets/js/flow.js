// Draws the flow of messages: topics, queues, mappings and functions
// from left to right, and each dead-letter queue below its source.

/** @import { Charts, Lambda, Mapping, Queue, Status, Topic } from "./types.js" */
/** @import { Child, Children } from "./dom.js" */
import { depthChart, sum, workCharts, workOf } from "./charts.js";
import { h } from "./dom.js";
import { count, duration, number } from "./format.js";
import { functionPath, queuePath } from "./links.js";
import { deadLetterQueueOf, depthOf, sourceQueues } from "./model.js";
import { labelOf } from "./names.js";
import { badge, figure } from "./parts.js";

/** @param {Status} status @param {Charts} charts */
export function flow(status, charts) {
  /** @type {Set<Queue>} */
  const drawn = new Set();

  /** @param {Queue} queue @param {Queue} [source] the queue whose dead letters it receives @returns {Child} */
  function stage(queue, source) {
    const repeated = drawn.has(queue); // what follows it is drawn once, which also ends a loop
    const dlq = deadLetterQueueOf(queue, status);
    drawn.add(queue);
    const topics = status.topics.filter((t) => t.queue_arns.includes(queue.arn));
    const mappings = repeated ? [] : status.mappings.filter((m) => m.queue_arn === queue.arn);
    return [
      source && h("div", { class: "drop" }, `from ${source.name}, after ${count(source.max_receive ?? 0, "receive")}`),
      row(topics, queueNode(queue, status, charts, Boolean(source)), mappings.map(consumer)),
      dlq && !repeated && stage(dlq, queue),
    ];
  }

  /** @param {Mapping} mapping */
  function consumer(mapping) {
    const lambda = status.functions.find((f) => f.name === mapping.function);
    return [mappingArrow(mapping), lambda ? functionNode(lambda, charts) : absent("Function", mapping.function, "does not exist")];
  }

  /** @param {string} key @param {Child} content */
  const lane = (key, content) => h("div", { class: "lane", "data-key": key }, content);

  const lanes = [...sourceQueues(status), ...status.queues].map((q) => !drawn.has(q) && lane(q.arn, stage(q)));
  const remote = status.mappings.filter((m) => !status.queues.some((q) => q.arn === m.queue_arn));
  const unmapped = status.functions.filter((f) => !status.mappings.some((m) => m.function === f.name));
  const unsubscribed = status.topics.filter((t) => t.queues.length === 0);
  return h("section", { class: `flow ${status.topics.length > 0 ? "with-topics" : ""}`, "aria-label": "Flow", "data-key": "flow" },
    lanes,
    remote.map((m) => lane(m.uuid, row([], absent("Queue", m.queue, "is not on this server"), consumer(m)))),
    unmapped.length + unsubscribed.length > 0 && h("div", { class: "lane loose", "data-key": "loose" },
      unsubscribed.map(topicNode), unmapped.map((f) => functionNode(f, charts))));
}

/** @param {Topic[]} topics @param {Child} queue @param {Children} consumers */
const row = (topics, queue, consumers) =>
  h("div", { class: "stage" },
    topics.length > 0 && h("div", { class: "topics" }, topics.map((t) => [topicNode(t), h("div", { class: "arrow" })])),
    h("div", { class: "middle" }, queue),
    consumers.length > 0 && h("div", { class: "consumers" }, consumers));

/** @param {string} kind @param {string} name @param {string} about */
const label = (kind, name, about) =>
  h("header", {}, h("span", { class: "kind" }, kind), h("small", {}, about), h("b", { class: "clip", title: name }, name));

/** @param {string} kind @param {string} name @param {string} why */
const absent = (kind, name, why) => h("div", { class: "node absent" }, label(kind, name, why));

/** @param {Topic} topic */
const topicNode = (topic) => h("div", { class: "node topic" }, label("Topic", topic.name, count(topic.queues.length, "queue")));

/** @param {Queue} queue @param {string} [tone] of its visible messages */
export const queueFigures = (queue, tone) => [
  figure("visible", number(queue.visible), tone),
  figure("in flight", number(queue.in_flight), "info"),
  figure("delayed", number(queue.delayed)),
];

/** @param {Queue} queue @param {Status} status @param {Charts} charts @param {boolean} dead */
const queueNode = (queue, status, charts, dead) =>
  h("a", { class: `node ${dead && depthOf(queue) > 0 ? "alarmed" : ""}`, href: `/ui/${queuePath(queue, status)}` },
    label(dead ? "Dead-letter queue" : "Queue", labelOf(queue), dead ? "" : `visibility ${duration(queue.visibility)}`),
    h("div", { class: "figures" }, queueFigures(queue, dead ? "bad" : "")),
    !dead && h("div", { class: "charts" }, depthChart(charts, queue)));

/** @param {Mapping} m */
const mappingArrow = (m) =>
  h("a", { class: `arrow ${m.enabled ? "" : "paused"} ${m.running > 0 ? "flowing" : ""}`, href: `/ui/experiment?on=${m.uuid}` },
    h("span", {}, `batches of ${number(m.batch_size)}`, m.batch_window > 0 && ` in ${duration(m.batch_window)}`, m.filters && ", filtered"),
    m.enabled ? h("span", {}, m.running > 0 ? `${number(m.running)} under way` : "polling") : badge("paused", "warning"));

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

/** @param {Lambda} lambda @param {Charts} charts */
const functionNode = (lambda, charts) =>
  h("a", { class: "node", href: `/ui/${functionPath(lambda.name)}` },
    label("Function", lambda.name, lambda.has_code ? `timeout ${duration(lambda.timeout)}` : "has no code"),
    h("div", { class: "figures" }, functionFigures(lambda, charts)),
    h("div", { class: "charts" }, workCharts(workOf(charts, lambda.name))));
