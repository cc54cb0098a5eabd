/** @import { Timeline } from "../message-types.js" */
/** @import { Queue, View } from "../types.js" */
import { getHistory } from "../api.js";
import { h } from "../dom.js";
import { count } from "../format.js";
import { addressOf, here, queuePath, withQuery } from "../links.js";
import { depthOf, sourceQueues } from "../model.js";
import { labelOf } from "../names.js";
import { chooser, empty, heading, tabs } from "../parts.js";
import { sendButton } from "../send.js";
import { drawLatest } from "../timeline/latest.js";

const [fewRows, manyRows] = [30, 200];

/** @type {View} */
export async function timeline(status, query) {
  const [queue, troubled] = [query.get("queue"), query.get("troubled")];
  const limit = query.get("limit") ?? fewRows;
  /** @type {Timeline} */
  const latest = await getHistory(withQuery("timeline", { queue, troubled, limit }), status);
  const { stories, more } = latest;
  const labels = new Map(status.queues.map((q) => [addressOf(q, status), labelOf(q)]));
  // A dead-letter queue is offered while it holds messages.
  const offered = [...sourceQueues(status), ...status.queues.filter((q) => depthOf(q) > 0)].map((q) => addressOf(q, status));
  const names = [...new Set([...offered, ...(queue ? [queue] : [])])];
  /** @param {Queue} q */
  const isChosen = (q) => !queue || queue === q.arn || queue === addressOf(q, status);
  const holder = status.queues.find((q) => depthOf(q) > 0 && isChosen(q));
  const nothing = () => {
    if (troubled) return empty("No trouble", "No message has been retried, duplicated or lost.", h("a", { href: "/ui/experiment" }, "Cause some"));
    if (queue && !status.queues.some(isChosen)) return empty("No such queue", `There is no queue "${queue}", and no recent message was in one.`);
    if (holder) return empty("No history", "The journal has nothing on the messages that are waiting.");
    return empty("No messages yet", "Each message that is sent gets a row here, with its visibility timeouts and its runs.", sendButton(status, queue ?? undefined));
  };
  return {
    title: "Timeline",
    draw: () => [
      heading("Timeline", "If a run lasts longer than its visibility timeout, the message can be received again.", sendButton(status, queue ?? undefined)),
      h("div", { class: "toolbar" },
        tabs("Messages", [["All messages", here({ troubled: null }), !troubled], ["In trouble", here({ troubled: "true" }), Boolean(troubled)]]),
        names.length > 1 && chooser("Queue", "queue", ["", ...names].map((name) => [name, name ? labels.get(name) ?? name : "All queues"]), queue ?? "")),
      drawLatest(latest, nothing),
      holder && !troubled && stories.length === 0 &&
        h("p", { class: "note" }, `${labelOf(holder)} holds ${count(depthOf(holder), "message")}. `, h("a", { href: `/ui/${queuePath(holder, status)}` }, "See the queue")),
      more && h("p", { class: "note" }, `These are the latest ${count(stories.length, "message")}. Trace finds any other. `,
        stories.length < manyRows && h("a", { href: here({ limit: manyRows }) }, "Show more")),
    ],
  };
}
