// Moves a dead-letter queue's messages, from the view of that queue.

/** @import { RedriveTask } from "../message-types.js" */
/** @import { Queue, Status } from "../types.js" */
import { act, ask } from "../actions.js";
import { call } from "../api.js";
import { h } from "../dom.js";
import { count, number, sentence } from "../format.js";
import { queuePath, withQuery } from "../links.js";
import { labelOf, withLogicalIDs } from "../names.js";
import { button, field } from "../parts.js";

// The dialog waits this long for the outcome, in milliseconds. After that the view shows the progress.
const patience = 2000;

/** @param {Queue} q @param {Status} status @param {boolean} isFiltered whether the list shows only some of its messages */
export function askToRedrive(q, status, isFiltered) {
  const path = `${queuePath(q, status)}/redrive`;
  /** SQS moves only between queues of one type, region and account. @param {Queue} other */
  const fits = (other) => other !== q && other.fifo === q.fifo && other.arn.startsWith(q.arn.slice(0, -q.name.length));
  const content = [
    h("p", {}, `This moves every visible message out of ${labelOf(q)}. It has ${number(q.visible)} now.`),
    isFiltered && h("p", { class: "caution" }, "Your search does not narrow a redrive, since SQS cannot move chosen messages."),
    field("Move them to", h("select", { name: "to" },
      h("option", { value: "" }, "The queue that each came from"),
      status.queues.filter(fits).map((other) => h("option", { value: other.arn }, labelOf(other))))),
  ];
  ask({ title: `Redrive ${labelOf(q)}?`, content, verb: "Redrive" }, async ({ to }) => {
    /** @type {RedriveTask} */
    let task = await call("POST", path, { to });
    for (const until = performance.now() + patience; task.status === "RUNNING" && performance.now() < until;) {
      await new Promise((resume) => setTimeout(resume, 50));
      task = await call("GET", path);
    }
    if (task.problem) throw new Error(`${sentence(task.problem)} ${cureOf(task)}`);
    return `${task.status === "RUNNING" ? "The redrive is running, and has moved" : "Moved"} ${number(task.moved)} of ${count(task.to_move, "message")}.`;
  });
}

/** @param {RedriveTask} task */
const cureOf = ({ blocker }) => (blocker ? "Redrive to a queue that you choose, or delete that message first." : "Redrive again to move any that are left.");

/** @param {RedriveTask} task @param {string} path of its queue */
export function redriveProgress(task, path) {
  if (task.problem) {
    const link = withQuery(`/ui/${path}`, { contains: task.blocker, open: task.blocker, wanted: 1 });
    return h("p", { class: "caution", role: "status", "data-key": "redrive" },
      `${sentence(withLogicalIDs(task.problem))} ${cureOf(task)} `, task.blocker && h("a", { href: link }, "See the message"));
  }
  const cancel = () => act(async () => {
    await call("DELETE", `${path}/redrive`);
    return "Cancelled the redrive.";
  });
  return h("p", { class: "note actions", "data-key": "redrive" },
    `Last redrive: ${task.status.toLowerCase()}, ${number(task.moved)} of ${number(task.to_move)} moved.`,
    task.status === "RUNNING" && button("Cancel it", cancel));
}
