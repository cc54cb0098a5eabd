// Lists the invocations that wrote an item, an object or a parameter.

import { get } from "./api.js";
import { h } from "./dom.js";
import { shortId, timeOfDay } from "./format.js";
import { functionPath, here, withQuery } from "./links.js";
import { nameOf } from "./names.js";
import { badge } from "./parts.js";

/** @typedef {{time: string, function: string, request_id?: string, action: string, done: boolean, error?: string}} Write */
/** @typedef {{writes: Write[], next?: number, dropped?: boolean, after: string | null}} Writes */

/**
 * @param {URLSearchParams} query
 * @param {string} resource an ARN
 * @param {string} [key]
 * @returns {Promise<Writes>}
 */
export async function getWrites(query, resource, key) {
  const after = query.get("older");
  return { .../** @type {Writes} */ (await get(withQuery("writes", { resource, key, after, limit: 10 }))), after };
}

/** @param {Writes} page */
export const drawWrites = ({ writes, next, dropped, after }) => [
  h("h3", {}, "Writes by handlers"),
  writes.length > 0 && h("ol", { class: "writes" }, writes.map(drawWrite)),
  h("p", { class: "note" },
    writes.length === 0 && (next || after ? "This part of the journal has none. " : "The journal has none. "),
    !next && dropped && "It has dropped its oldest events. ",
    next !== undefined && h("a", { href: here({ older: next }) }, "Look further back"), " ",
    after && h("a", { href: here({ older: null }) }, "Back to the latest")),
];

/** @param {Write} write */
function drawWrite({ time, function: name, request_id: id, action, done, error }) {
  const href = withQuery(`/ui/${functionPath(name)}`, { open: id, at: id && time });
  return h("li", {},
    h("a", { href }, nameOf(name), " ", id ? h("span", { class: "mono" }, shortId(id)) : "during init"),
    h("span", {}, action), !done && badge(error ?? "failed", "warning"), h("small", {}, timeOfDay(time)));
}
