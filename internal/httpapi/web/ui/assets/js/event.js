/** @import { Sent } from "./sent.js" */
/** @import { Status } from "./types.js" */
import { ask } from "./actions.js";
import { call } from "./api.js";
import { h } from "./dom.js";
import { busesInUse } from "./model.js";
import { labelOfARN } from "./names.js";
import { button, choiceField, field } from "./parts.js";
import { withRefusals } from "./sent.js";

/** What was last put, with which the dialog reopens. @type {Record<string, string>} */
let last = { source: "shop", type: "OrderPlaced", detail: '{"id": "order-1"}' };

/**
 * Offers to put an event on a bus.
 * @param {Status} status
 * @param {string} [bus] the ARN to offer first
 * @param {string} [kind] of button
 */
export function eventButton(status, bus, kind) {
  const first = bus ?? last.to ?? busesInUse(status).at(0)?.arn;
  return first && button("Put an event", () => askToPut(status, first), kind);
}

/** @param {Status} status @param {string} first */
function askToPut({ buses = [] }, first) {
  const content = [
    choiceField("Bus", "to", buses.map((b) => [b.arn, labelOfARN(b.arn)]), first),
    h("div", { class: "fields" },
      field("Source", h("input", { name: "source", value: last.source, required: true, autofocus: true })),
      field("Detail type", h("input", { name: "type", value: last.type, required: true }))),
    field("Detail, a JSON object", h("textarea", { name: "detail", rows: 6, required: true, spellcheck: "false" }, last.detail)),
  ];
  ask({ title: "Put an event", content, verb: "Put" }, async (values) => {
    last = values;
    const { to, source, type, detail } = values;
    checkDetail(detail);
    /** @type {Sent} */
    const sent = await call("POST", "send", { to, messages: [{ body: JSON.stringify({ source, "detail-type": type, detail }) }] });
    if (sent.unmatched) return { text: `No rule of ${labelOfARN(to)} matched the event, so it went nowhere.`, tone: "warning" };
    return withRefusals(`Put an event on ${labelOfARN(to)}.`, sent);
  });
}

/** EventBridge says only that a detail is malformed, and the browser says where. @param {string} detail */
function checkDetail(detail) {
  try {
    JSON.parse(detail);
  } catch (error) {
    throw new Error(`The detail is not JSON: ${/** @type {Error} */ (error).message}`);
  }
  if (!detail.trimStart().startsWith("{")) throw new Error('The detail must be a JSON object, such as {"id": 1}.');
}
