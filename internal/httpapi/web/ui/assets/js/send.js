/** @import { Report } from "./actions.js" */
/** @import { Sent } from "./sent.js" */
/** @import { Status } from "./types.js" */
import { ask } from "./actions.js";
import { call } from "./api.js";
import { h } from "./dom.js";
import { count } from "./format.js";
import { addressOf } from "./links.js";
import { sourceQueues } from "./model.js";
import { labelOf, labelOfARN, nameOf } from "./names.js";
import { button, choiceField, field, numberField } from "./parts.js";
import { withRefusals } from "./sent.js";

/** What was last sent, with which the dialog reopens. @type {Record<string, string>} */
let last = { body: '{"id": "order-1", "cents": 1250}' };

/**
 * Offers to send a message.
 * @param {Status} status
 * @param {string} [to] the queue to offer first, by its address or ARN
 */
export const sendButton = (status, to) =>
  status.queues.length + status.topics.length > 0 && button("Send a message", async () => askToSend(status, await firstChoice(status, to)), "primary");

/**
 * Returns the ARN to offer first. If neither the view nor an earlier message has one, it is the one that sluice send would choose.
 * @param {Status} status
 * @param {string} [to]
 */
async function firstChoice(status, to = last.to) {
  const named = status.queues.find((q) => addressOf(q, status) === to) ?? [...status.queues, ...status.topics].find((r) => r.arn === to);
  if (named) return named.arn;
  /** @type {{to?: string}} */
  const chosen = await call("GET", "destination").catch(() => ({})); // sending reports what is wrong
  const mapped = status.queues.filter((q) => status.mappings.some((m) => m.queue_arn === q.arn));
  return chosen.to ?? [...mapped, ...status.topics, ...sourceQueues(status), ...status.queues][0].arn;
}

/** @param {Status} status @param {string} first */
function askToSend(status, first) {
  const delay = h("input", { name: "delay", type: "number", min: 0, max: 900, value: last.delay });
  const delayField = field("Delay (s)", delay);
  // Only a standard queue delays a single message.
  /** @param {string} to */
  const offerDelay = (to) => (delay.disabled = delayField.hidden = !status.queues.some((q) => q.arn === to && !q.fifo));
  offerDelay(first);
  const content = [
    choiceField("To", "to", [
      ...status.topics.map((t) => /** @type {[string, string]} */ ([t.arn, `${nameOf(t.name)} (topic)`])),
      ...status.queues.map((q) => /** @type {[string, string]} */ ([q.arn, labelOf(q)])),
    ], first, offerDelay),
    field("Body", h("textarea", { name: "body", rows: 6, required: true, autofocus: true, spellcheck: "false" }, last.body)),
    field("Attributes, a NAME=VALUE on each line", h("textarea", { name: "attributes", rows: 2, spellcheck: "false" }, last.attributes)),
    h("div", { class: "fields" },
      field("Group", h("input", { name: "group", value: last.group })),
      delayField,
      numberField("Copies", "copies", { min: 1, max: 1000, value: 1, required: true })),
  ];
  ask({ title: "Send a message", content, verb: "Send" }, async (values) => {
    last = values;
    const { to, body, attributes, group, delay, copies } = values;
    const message = { body, group, attributes: attributesOf(attributes), delay: delay ? Number(delay) : undefined };
    return reportOf(await call("POST", "send", { to, messages: Array(Number(copies)).fill(message) }));
  });
}

/** @param {Sent} sent @returns {Report} */
function reportOf(sent) {
  const { to, message_ids: ids, unmatched } = sent;
  if (!unmatched) return withRefusals(`Sent ${count(ids.length, "message")} to ${labelOfARN(to)}.`, sent);
  const text = `${labelOfARN(to)} dropped ${count(unmatched, "message")} that matched no subscription. Point at the topic's arrows in the overview to see their filters.`;
  return { text, tone: "warning" };
}

/** @param {string} text */
function attributesOf(text) {
  const entries = text.split("\n").filter((line) => line.trim()).map((line) => {
    const equals = line.indexOf("=");
    if (equals < 0) throw new Error(`The attribute "${line}" has no value; write NAME=VALUE.`);
    return [line.slice(0, equals).trim(), { data_type: "String", string_value: line.slice(equals + 1).trim() }];
  });
  const attributes = Object.fromEntries(entries);
  if (Object.keys(attributes).length < entries.length) throw new Error("Two attributes have the same name; give each its own.");
  return attributes;
}
