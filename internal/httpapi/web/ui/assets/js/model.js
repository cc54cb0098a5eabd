// Facts that are derived from the server's status.

/** @import { Queue, Status } from "./types.js" */

/** @param {Queue} queue */
export const depthOf = (queue) => queue.visible + queue.in_flight + queue.delayed;

/** A dead-letter queue is in its source's region and account. @param {Queue} queue */
export const deadLetterArnOf = (queue) => queue.dlq && queue.arn.slice(0, -queue.name.length) + queue.dlq;

/** @param {Queue} queue @param {Status} status */
export const isDeadLetterQueue = (queue, status) => status.queues.some((q) => deadLetterArnOf(q) === queue.arn);

/** @param {Queue} queue @param {Status} status */
export const deadLetterQueueOf = (queue, status) => queue.dlq ? status.queues.find((q) => q.arn === deadLetterArnOf(queue)) : undefined;

/**
 * Returns the queues that people send to: all but the dead-letter queues.
 * @param {Status} status
 */
export function sourceQueues(status) {
  const deadLetterQueues = new Set(status.queues.map(deadLetterArnOf));
  return status.queues.filter((q) => !deadLetterQueues.has(q.arn));
}

/** Returns the buses that are in use. The default bus always exists, and seldom is. @param {Status} status */
export const busesInUse = (status) => (status.buses ?? []).filter((bus) => bus.name !== "default" || bus.rules > 0);
