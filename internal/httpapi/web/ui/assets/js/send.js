/** @import { Status } from "./types.js" */
import { ask } from "./actions.js";
import { call } from "./api.js";
import { h } from "./dom.js";
import { count } from "./format.js";
import { addressOf } from "./links.js";
import { sourceQueues } from "./model.js";
import { labelOf } from "./names.js";
import { button, field, numberField } from "./parts.js";

let lastBody = '{"id": "order-1", "cents": 1250}';

/**
 * Offers to send a message.
 * @param {Status} status
 * @param {string} [to] the queue to offer first
 */
export const sendButton = (status, to) => status.queues.length > 0 && button("Send a message", () => askToSend(status, to), "primary");

/** @param {Status} status @param {string} [to] */
function askToSend(status, to = addressOf(sourceQueues(status)[0] ?? status.queues[0], status)) {
  const targets = [
    ...status.queues.map((q) => [addressOf(q, status), labelOf(q)]),
    ...status.topics.map((t) => [t.arn, `${t.name} (topic)`]),
  ];
  const content = [
    field("To", h("select", { name: "to" }, targets.map(([value, label]) => h("option", { value, selected: value === to }, label)))),
    field("Body", h("textarea", { name: "body", rows: 6, required: true, autofocus: true, spellcheck: "false" }, lastBody)),
    field("Attributes, a NAME=VALUE on each line", h("textarea", { name: "attributes", rows: 2, spellcheck: "false" })),
    h("div", { class: "fields" },
      field("Group", h("input", { name: "group" })),
      numberField("Delay (s)", "delay", { min: 0, max: 900 }),
      numberField("Copies", "copies", { min: 1, max: 1000, value: 1, required: true })),
  ];
  ask({ title: "Send a message", content, verb: "Send" }, async ({ to, body, attributes, group, delay, copies }) => {
    lastBody = body;
    const message = { body, group, attributes: attributesOf(attributes), delay: delay ? Number(delay) : undefined };
    await call("POST", "send", { to, messages: Array(Number(copies)).fill(message) });
    return `Sent ${count(Number(copies), "message")}.`;
  });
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
