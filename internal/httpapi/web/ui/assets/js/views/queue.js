/** @import { Message, Messages, RedriveTask } from "../message-types.js" */
/** @import { Charts, Queue, Status, View } from "../types.js" */
import { ask, onSubmit } from "../actions.js";
import { call, get } from "../api.js";
import { depthChart } from "../charts.js";
import { instant, now } from "../clock.js";
import { formatted } from "../code.js";
import { h } from "../dom.js";
import { queueFigures } from "../flow.js";
import { count, duration, excerpt, number, shortId, timeOfDay } from "../format.js";
import { addressOf, go, here, queuePath, traceLink, withQuery } from "../links.js";
import { deadLetterQueueOf, depthOf, isDeadLetterQueue } from "../model.js";
import { labelOf, nameOf } from "../names.js";
import { badge, button, empty, facts, figure, heading, listRow, tabs } from "../parts.js";
import { revealer } from "../reveal.js";
import { gather, gatherLink } from "../search.js";
import { sendButton } from "../send.js";
import { askToRedrive, redriveProgress } from "./redrive.js";

const pageSize = 25;
/** @type {[string, string | null][]} */
const states = [["All", null], ["Visible", "visible"], ["In flight", "in-flight"], ["Delayed", "delayed"]];

/** @type {View} */
export async function queue(status, query, name) {
  const q = status.queues.find((q) => addressOf(q, status) === name || q.arn === name);
  if (!q) throw new Error(`There is no queue "${name}".`);
  const path = queuePath(q, status);
  const [state, contains, after, open] = ["state", "contains", "after", "open"].map((key) => query.get(key));
  const reveal = revealer(".messages li:has(> .detail)");
  /** @type {[Messages[], Charts, RedriveTask | undefined]} */
  const [answers, charts, task] = await Promise.all([
    gather(
      (next, found) => /** @type {Promise<Messages>} */ (get(withQuery(`${path}/messages`, { state, contains, after: next ?? after, limit: pageSize - found }))),
      (answer) => answer.messages.length, Math.min(Number(query.get("wanted")) || 0, pageSize)),
    get("charts"),
    q.redrive?.status === "FAILED" ? /** @type {Promise<RedriveTask>} */ (get(`${path}/redrive`)) : q.redrive,
  ]);
  const messages = answers.flatMap((answer) => answer.messages);
  const { next, more } = answers[answers.length - 1];
  const isFiltered = Boolean(contains || state);
  /** @param {Parameters<typeof here>[0]} changes */
  const list = (changes) => here({ after: null, wanted: null, open: null, ...changes });
  const search = onSubmit(({ contains }) => go(list({ contains: contains.trim() })));
  const nothing = () => {
    if (next) return empty("No match yet", "The search has paused, so as not to hold up the queue.");
    if (depthOf(q) === 0) {
      return empty("The queue is empty", "The timeline has the latest messages that have passed through.",
        h("a", { href: withQuery("/ui/timeline", { queue: name }) }, "See the timeline"));
    }
    if (after) return empty(isFiltered ? "No more matches" : "No more messages", "The earlier pages had all that the queue now holds.");
    return empty("No message matches", "Try other text or another state.", h("a", { href: `/ui/${path}` }, "Show all"));
  };
  const onward = () => {
    if (more) return h("a", { href: list({ after: next, wanted: pageSize }) }, "Next page");
    if (messages.length < pageSize) return gatherLink("Continue the search", pageSize);
    return h("a", { href: list({ after: next, wanted: pageSize }) }, "Search the rest of the queue");
  };
  const draw = () => {
    reveal();
    return [
      heading(labelOf(q), settings(q, status), actions(q, status, isFiltered)),
      h("section", { class: "card summary" },
        h("div", { class: "figures" }, queueFigures(q), figure("oldest (CloudWatch)", depthOf(q) > 0 ? duration(Math.round(q.oldest_age)) : "0")),
        h("div", { class: "charts" }, depthChart(charts, q))),
      task && redriveProgress(task, path),
      h("div", { class: "toolbar", "data-key": "toolbar" },
        tabs("State", states.map(([text, value]) => [text, list({ state: value }), value === state])),
        h("form", { role: "search", onsubmit: search },
          h("input", { name: "contains", type: "search", value: contains ?? "", placeholder: "Search bodies, ids and groups", "aria-label": "Search this queue" }))),
      open && !messages.some((m) => m.id === open) &&
        h("p", { class: "note", "data-key": "gone" }, `Message ${shortId(open)} is not in this list now. `, h("a", { href: traceLink(open) }, "Trace it")),
      messages.length === 0 ? nothing() : h("ol", { class: "card list messages", "data-key": "messages" },
        messages.map((m) => listRow(m.id, here({ open: m.id === open ? null : m.id }), cells(m), m.id === open && detail(m, path)))),
      h("p", { class: "note actions" }, after && h("a", { href: list({}) }, "Back to the oldest"), next !== undefined && onward()),
    ];
  };
  return { title: labelOf(q), draw };
}

/** @param {Queue} q @param {Status} status */
function settings(q, status) {
  const dlq = deadLetterQueueOf(q, status);
  return [
    `${q.fifo ? "FIFO" : "Standard"} queue · visibility ${duration(q.visibility)} · retention ${duration(q.retention)}`,
    dlq && [" · to ", h("a", { href: `/ui/${queuePath(dlq, status)}` }, labelOf(dlq)), ` after ${count(q.max_receive ?? 0, "receive")}`],
  ];
}

/** @param {Queue} q @param {Status} status @param {boolean} isFiltered */
function actions(q, status, isFiltered) {
  const path = queuePath(q, status);
  const content = [
    h("p", {}, `This deletes every message in ${labelOf(q)} permanently. It has ${number(depthOf(q))} now.`),
    isFiltered && h("p", { class: "caution" }, "Your search does not narrow a purge."),
  ];
  const purge = () => ask({ title: `Purge ${labelOf(q)}?`, content, verb: "Purge", danger: true }, async () => {
    await call("DELETE", `${path}/messages`);
    return `Purged ${labelOf(q)}.`;
  });
  return [
    depthOf(q) > 0 && button("Purge", purge),
    q.visible > 0 && isDeadLetterQueue(q, status) && button("Redrive", () => askToRedrive(q, status, isFiltered)),
    sendButton(status, addressOf(q, status)),
  ];
}

/** @param {Message} m */
function cells(m) {
  const wait = Math.max(0, Math.ceil((instant(m.visible_at) - now()) / 1000));
  return [
    h("b", { class: "mono" }, shortId(m.id)),
    h("span", { class: "clip mono body" }, excerpt(m.body)),
    h("small", {}, count(m.receive_count, "receive")),
    h("span", { class: "state" },
      m.state !== "visible" && h("small", { class: "countdown", "data-moving": true }, `${duration(wait)} left `),
      badge(m.state.replace("-", " "), m.state === "in-flight" ? "info" : "")),
  ];
}

/** @param {Message} m @param {string} path */
function detail(m, path) {
  const content = h("p", {}, "This deletes the message permanently. A handler that already has it keeps running.");
  const discard = () => ask({ title: `Delete message ${shortId(m.id)}?`, content, verb: "Delete", danger: true }, async () => {
    await call("DELETE", `${path}/messages/${m.id}`);
    return `Deleted ${shortId(m.id)}.`;
  });
  const attributes = Object.entries(m.attributes ?? {}).map(([name, a]) =>
    h("span", { class: "chip", title: a.data_type }, `${name} `, h("b", {}, a.string_value ?? `${a.binary_value} (base64)`)));
  return [
    formatted(m.body),
    h("div", {},
      facts([
        ["Id", h("span", { class: "mono" }, m.id)],
        ["Sent", timeOfDay(m.sent_at)],
        ["Group", m.group],
        ["Came from", m.dead_letter_source && nameOf(m.dead_letter_source)],
        ["Attributes", attributes.length > 0 && h("div", { class: "chips" }, attributes)],
      ]),
      h("div", { class: "actions" }, h("a", { class: "button", href: traceLink(m.id) }, "Trace"), button("Delete", discard))),
  ];
}
