/** @import { Timeline } from "../message-types.js" */
/** @import { Lambda, Mapping, Queue, Status, View } from "../types.js" */
import { act, onSubmit, toast } from "../actions.js";
import { call, getHistory } from "../api.js";
import { h } from "../dom.js";
import { findingList, getFindings } from "../findings.js";
import { duration } from "../format.js";
import { addressOf, functionPath, here, queuePath, withQuery } from "../links.js";
import { sourceQueues } from "../model.js";
import { labelOf } from "../names.js";
import { badge, button, empty, heading, numberField, tabs } from "../parts.js";
import { sendButton } from "../send.js";
import { drawLatest } from "../timeline/latest.js";

/**
 * What to experiment on: a mapping, with its queue and function if this server has them, or a queue with no mapping.
 * @typedef {{id: string, label: string, queue?: Queue, mapping?: Mapping, lambda?: Lambda}} Subject
 */

/** @param {Status} status @returns {Subject[]} */
const subjectsOf = (status) => [
  ...status.mappings.map((mapping) => {
    const queue = status.queues.find((q) => q.arn === mapping.queue_arn);
    const lambda = status.functions.find((f) => f.name === mapping.function);
    return { id: mapping.uuid, label: `${queue?.label ?? mapping.queue} → ${mapping.function}`, mapping, queue, lambda };
  }),
  ...sourceQueues(status)
    .filter((queue) => !status.mappings.some((m) => m.queue_arn === queue.arn))
    .map((queue) => ({ id: addressOf(queue, status), label: labelOf(queue), queue })),
];

/** @type {View} */
export async function experiment(status, query) {
  const title = "Experiment";
  const subjects = subjectsOf(status);
  const on = query.get("on");
  const subject = subjects.find((s) => s.id === on) ?? subjects.find((s) => s.queue?.arn === on || s.queue?.name === on) ?? subjects.at(0);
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
      subjects.length > 1 && h("div", { class: "toolbar" }, tabs("Subject", subjects.map((s) => [s.label, here({ on: s.id }), s === subject]))),
      h("div", { class: "controls", "data-key": subject.id }, settings(subject, status), clock(status)),
      drawLatest(latest, () =>
        empty("No messages yet", "To see a duplicate, make the visibility timeout shorter than the handler takes, and send one.", send())),
      findingList(findings.filter((f) => f.arn === queue || (!f.queue && f.function === subject.lambda?.name))),
    ],
  };
}

/** @param {Subject} subject @param {Status} status */
function settings({ label, queue, mapping, lambda }, status) {
  /** @type {{path: string, fields: [label: string, name: string, value: number, min: number][]}[]} */
  const parts = [];
  if (queue) parts.push({ path: queuePath(queue, status), fields: [["Visibility timeout (s)", "visibility", queue.visibility, 0]] });
  if (lambda) parts.push({ path: functionPath(lambda.name), fields: [["Function timeout (s)", "timeout", lambda.timeout, 1]] });
  if (mapping) {
    parts.push({
      path: `mappings/${mapping.uuid}`,
      fields: [["Batch size", "batch_size", mapping.batch_size, 1], ["Batch window (s)", "batch_window", mapping.batch_window, 0]],
    });
  }
  const onsubmit = onSubmit((values) => act(async () => {
    for (const { path, fields } of parts) {
      const changed = fields.filter(([, name, value]) => Number(values[name]) !== value);
      if (changed.length > 0) await call("PATCH", path, Object.fromEntries(changed.map(([, name]) => [name, Number(values[name])])));
    }
    return "Applied. Messages in flight keep their old timeouts.";
  }));
  return h("form", { class: "card padded", onsubmit },
    h("h2", {}, label, " ", mapping?.enabled === false && badge("paused", "warning")),
    h("div", { class: "fields" }, parts.flatMap((part) => part.fields).map(([text, name, value, min]) =>
      // The value is the key, so the field is redrawn when the setting is changed elsewhere.
      numberField(text, name, { value, min, required: true, "data-key": value }))),
    h("div", { class: "actions" }, h("button", {}, "Apply"), mapping && pauseButton(mapping)));
}

/** @param {Mapping} mapping */
const pauseButton = ({ uuid, enabled }) =>
  button(enabled ? "Pause the mapping" : "Resume the mapping", () => act(async () => {
    await call("PATCH", `mappings/${uuid}`, { enabled: !enabled });
    return enabled ? "Paused. Running batches finish." : "Resumed.";
  }));

/** @param {Status} status */
function clock(status) {
  /** @param {"advance" | "drain"} path @param {{seconds?: number}} request */
  const skip = (path, request) => act(async () => {
    toast("Skipping ahead, once no handler is running…", "waiting");
    /** @type {{skipped: number}} */
    const { skipped } = await call("POST", path, request);
    return `Skipped ${duration(skipped)}.`;
  });
  return h("form", { class: "card padded", onsubmit: onSubmit(({ seconds }) => skip("advance", { seconds: Number(seconds) })) },
    h("h2", {}, "Clock ", status.skipped >= 1 && badge(`${duration(status.skipped)} ahead`, "info")),
    h("div", { class: "fields" }, numberField("Advance by (s)", "seconds", { value: 30, min: 0, step: "any", required: true })),
    h("div", { class: "actions" }, h("button", {}, "Advance"), button("Skip every wait", () => skip("drain", {}))));
}
