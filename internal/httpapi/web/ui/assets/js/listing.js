// The frame that the views of tables, buckets, rules and parameters share: a search box, a page of rows and links to other pages.

/** @import { Child, Children } from "./dom.js" */
import { onSubmit } from "./actions.js";
import { get } from "./api.js";
import { h } from "./dom.js";
import { go, here, withQuery } from "./links.js";
import { empty, listRow } from "./parts.js";
import { gather, gatherLink } from "./search.js";

const pageSize = 25;
// The parameters of the address that belong to the open row.
const closed = { open: null, older: null };

/**
 * Gets the page of a list that the address asks for.
 * @template T
 * @param {string} path
 * @param {string} field of the answer that has the list
 * @param {URLSearchParams} query
 * @returns {Promise<{listed: T[], next?: string}>}
 */
export async function getPage(path, field, query) {
  const [contains, after] = [query.get("contains"), query.get("after")];
  /** @param {object} answer @returns {T[]} */
  const listIn = (answer) => Reflect.get(answer, field);
  const answers = await gather(
    (next, found) => /** @type {Promise<{next?: string}>} */ (get(withQuery(path, { contains, after: next ?? after, limit: pageSize - found }))),
    (answer) => listIn(answer).length, Math.min(Number(query.get("wanted")) || 0, pageSize));
  return { listed: answers.flatMap(listIn), next: answers[answers.length - 1].next };
}

/**
 * @typedef {object} Listing
 * @property {string} placeholder says what a search looks at
 * @property {{key: string, cells: Children}[]} rows
 * @property {string | undefined} next
 * @property {{key: string, cells: Children, detail: Child} | undefined} opened is shown first if it is not among the rows
 * @property {Child} nothing is shown if there is nothing to list at all
 */

/** @param {URLSearchParams} query @param {Listing} listing */
export function drawListing(query, { placeholder, rows, next, opened, nothing }) {
  const [contains, after] = [query.get("contains"), query.get("after")];
  const shown = opened && !rows.some((row) => row.key === opened.key) ? [opened, ...rows] : rows;
  const search = onSubmit((values) => go(here({ contains: values.contains.trim(), after: null, wanted: null, ...closed })));
  const showAll = h("a", { href: location.pathname }, "Show all");
  const none = () => {
    if (next) return empty("No match yet", "The search has paused, so as not to slow the server.");
    if (after) return empty(contains ? "No more matches" : "Nothing more", "This is the end of the list.");
    return contains ? empty("Nothing matches", "Try other text.", showAll) : nothing;
  };
  return [
    h("div", { class: "toolbar", "data-key": "toolbar" },
      h("form", { role: "search", onsubmit: search },
        h("input", { name: "contains", type: "search", value: contains ?? "", placeholder, "aria-label": placeholder }))),
    shown.length === 0 ? none() : h("ol", { class: "card list data", "data-key": "list" }, shown.map(({ key, cells }) => {
      const isOpen = key === opened?.key;
      return listRow(key, here(isOpen ? closed : { ...closed, open: key }), cells, isOpen && opened.detail);
    })),
    h("p", { class: "note actions", "data-key": "pages" },
      after && h("a", { href: here({ after: null, ...closed }) }, "Back to the start"),
      next && (rows.length < pageSize
        ? gatherLink("Continue the search", pageSize)
        : h("a", { href: here({ after: next, wanted: pageSize, ...closed }), "data-key": "next" }, "Next page"))),
  ];
}
