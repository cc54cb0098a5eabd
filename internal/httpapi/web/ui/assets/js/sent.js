// Reports what became of a message, an event or an upload.

/** @import { Report } from "./actions.js" */
import { count } from "./format.js";
import { labelOfARN, withLogicalIDs } from "./names.js";

/** @typedef {{to: string, message_ids: string[], key?: string, unmatched?: number, refusals?: {by: string, messages: number, reason: string}[]}} Sent */

/**
 * Adds a warning if a target refused what was passed on to it.
 * @param {string} text says what was sent @param {Sent} sent @returns {Report}
 */
export function withRefusals(text, { refusals = [] }) {
  if (refusals.length === 0) return text;
  const [{ by, messages, reason }] = refusals;
  const others = new Set(refusals.map((refusal) => refusal.by)).size - 1;
  const rest = others > 0 ? ` ${count(others, "other target")} also refused. The overview's findings have each.` : "";
  return { text: `${text} But ${labelOfARN(by)} refused ${count(messages, "message")}: ${withLogicalIDs(reason)}.${rest}`, tone: "warning" };
}
