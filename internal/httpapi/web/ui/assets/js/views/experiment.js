/** @import { Timeline } from "../message-types.js" */
/** @import { Lambda, Mapping, Queue, Status, View } from "../types.js" */
import { act, onSubmit } from "../actions.js";
import { call, get, getHistory, Refusal } from "../api.js";
import { h } from "../dom.js";
import { findingList, getFindings } from "../findings.js";
import { addressOf, withQuery } from "../links.js";
import { sourceQueues } from "../model.js";
import { labelOf, labelOfARN, nameOf } from "../names.js";
import { badge, button, chooser, empty, heading, numberField } from "../parts.js";
import { sendButton } from "../send.js";
import { clockControls } from "../skip.js";
import { drawLatest } from "../timeline/latest.js";

/**
 * What to experiment on: a mapping, with its queue and function if this server has them, or a queue with no mapping.
 * @typedef {{id: string, label: string, queue?: Queue, mapping?: Mapping, lambda?: Lambda}} Subject
 */

/** @param {Status} status @param {Queue} [asked] is included even if it is a dead-letter queue @returns {Subject[]} */
const subjectsOf = (status, asked) => [
  ...status.mappings.map((mapping) => {
    const queue = status.queues.find((q) => q.arn === mapping.queue_arn);
    const lambda = status.functions.find((f) => f.name === mapping.function);
    return { id: mapping.uuid, label: `${labelOfARN(mapping.queue_arn)} → ${nameOf(mapping.function)}`, mapping, queue, lambda };
  }),
  ...[...new Set([...sourceQueues(status), ...(asked ? [asked] : [])])]
    .filter((queue) => !status.mappings.some((m) => m.queue_arn === queue.arn))
    .map((queue) => ({ id: addressOf(queue, status), label: labelOf(queue), queue })),
];

/** @type {View} */
export async function experiment(status, query) {
  const title = "Experiment";
  const on = query.get("on");
  const asked = status.queues.find((q) => q.arn === on || addressOf(q, status) === on);
  const subjects = subjectsOf(status, asked);
  const subject = on ? subjects.find((s) => s.id === on || (asked && s.queue === asked)) : await firstSubject(subjects, status);
  if (on && !subject) throw new Error(`There is no queue or mapping "${on}".`);
  if (!subject) {
    return { title, draw: () => empty("Nothing to experiment on", "Give sluice serve a handler, such as functions/slow, and it gets a queue.") };
  }
  const queue = subject.mapping?.queue_arn ?? subject.queue?.arn;
  const [findings, latest] = await Promise.all([
    getFindings(), /** @type {Promise<Timeline>} */ (getHistory(withQuery("timeline", { queue, limit: 10 }), status)),
  ]);
  const send = () => subject.queue && sendButton(status, addressOf(subject.queue, status));
  return {
    title,
    draw: () => [
      heading(title, "Change a setting, send a message, and watch what happens to it.", send()),
      subjects.length > 1 && h("div", { class: "toolbar" }, chooser("Subject", "on", subjects.map((s) => [s.id, s.label]), subject.id)),
      h("div", { class: "controls", "data-key": subject.id }, settings(subject), clockControls(status)),
      drawLatest(latest, () =>
        empty("No messages yet", "To see a duplicate, make the visibility timeout shorter than the handler takes, and send one.", send())),
      findingList(findings.filter((f) => f.arn === queue || (!f.queue && f.function === subject.lambda?.name))),
    ],
  };
}

/**
 * Returns the subject that a message from sluice send would reach first, since a pipeline is tried from its start.
 * @param {Subject[]} subjects @param {Status} status
 */
async function firstSubject(subjects, status) {
  /** @type {{to?: string}} */
  const { to } = await get("destination");
  const reached = status.topics.find((t) => t.arn === to)?.queue_arns ?? [to];
  return subjects.find((s) => s.queue && reached.includes(s.queue.arn)) ?? subjects.at(0);
}

/** @param {Subject} subject */
function settings({ label, queue, mapping, lambda }) {
  // Every value is sent, since the server may no longer have those that a frozen view shows.
  const onsubmit = onSubmit((values) => act(async () => {
    const numbers = Object.fromEntries(Object.entries(values).map(([name, value]) => [name, Number(value)]));
    try {
      await call("PATCH", "settings", { queue: queue?.arn, function: lambda?.name, mapping: mapping?.uuid, ...numbers });
    } catch (error) {
      throw error instanceof Refusal ? new Error(`Nothing was changed: ${error.message}`) : error;
    }
    return `Applied to ${label}. Messages in flight keep their old timeouts.`;
  }));
  /** @param {string} text @param {string} name @param {number} value */
  const setting = (text, name, value) => numberField(text, name, { value, required: true });
  return h("form", { class: "card padded", onsubmit },
    h("h2", {}, label, " ", mapping?.enabled === false && badge("paused", "warning")),
    h("div", { class: "fields" },
      queue && setting("Visibility timeout (s)", "visibility", queue.visibility),
      lambda && setting("Function timeout (s)", "timeout", lambda.timeout),
      mapping && [setting("Batch size", "batch_size", mapping.batch_size), setting("Batch window (s)", "batch_window", mapping.batch_window)]),
    h("div", { class: "actions" }, h("button", {}, "Apply"), mapping && pauseButton(mapping)));
}

/** @param {Mapping} mapping */
const pauseButton = ({ uuid, enabled }) =>
  button(enabled ? "Pause the mapping" : "Resume the mapping", () => act(async () => {
    await call("PATCH", `mappings/${uuid}`, { enabled: !enabled });
    return enabled ? "Paused. Running batches finish." : "Resumed.";
  }));
