// What to call things. A name that a template generated gives way to its logical id, and a
// queue or a table whose name is not unique has its region. Links and requests keep the real names.

/** @import { Queue, Status, Table } from "./types.js" */

/** @type {Map<string, string>} */
let logicalIDs = new Map();
/** @type {Map<string, Queue>} */
let queues = new Map();
/** @type {Table[]} */
let tables = [];

/** @param {Status} status */
export function learnNames(status) {
  // Two templates may use one logical id, which then tells nothing apart.
  const byID = Map.groupBy(Object.entries(status.logical_ids ?? {}), ([, id]) => id);
  logicalIDs = new Map([...byID.values()].filter((named) => named.length === 1).flat());
  queues = new Map(status.queues.map((q) => [q.arn, q]));
  tables = status.tables ?? [];
}

/** Returns what to call a function, or anything else with a name. @param {string} name */
export const nameOf = (name) => logicalIDs.get(name) ?? name;

/** Returns what to call a queue. @param {Queue} queue */
export const labelOf = ({ name, label = name }) => nameOf(name) + label.slice(name.length);

/** Returns what to call the resource with an ARN, which need not exist. @param {string} arn */
export function labelOfARN(arn) {
  const queue = queues.get(arn);
  if (queue) return labelOf(queue);
  const [, , service, region, , ...resource] = arn.split(":");
  const name = resource.join(":").replace(/^secret:(.*)-.{6}$/, "$1").replace(/^(function:|table\/|event-bus\/|parameter\/)/, "") || arn;
  const namesakes = service === "sqs" ? [...queues.values()] : service === "dynamodb" ? tables : [];
  return namesakes.some((other) => other.name === name && other.arn !== arn) ? `${nameOf(name)} (${region})` : nameOf(name);
}

/**
 * Shortens the names that stand alone in a sentence of the server's. It is not for users' text.
 * @param {string} text
 */
export const withLogicalIDs = (text) => text.replace(/[\w-]+([:/=.]+[\w-]+)*/g, (word) => nameOf(word));
