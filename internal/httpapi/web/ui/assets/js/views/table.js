/** @import { View } from "../types.js" */
/** @import { Writes } from "../writes.js" */
import { get } from "../api.js";
import { formatted } from "../code.js";
import { h } from "../dom.js";
import { count, excerpt } from "../format.js";
import { addressOf, tablePath, withQuery } from "../links.js";
import { drawListing, getPage } from "../listing.js";
import { labelOfARN } from "../names.js";
import { empty, heading } from "../parts.js";
import { drawWrites, getWrites } from "../writes.js";

/** An item and its key, as text. There is no item if nothing has the key. @typedef {{key: string, item?: string}} Row */

/** @type {View} */
export async function table(status, query, name) {
  const t = status.tables?.find((t) => addressOf(t, status) === name);
  if (!t) throw new Error(`There is no table "${name}".`);
  const [path, title, key] = [tablePath(t, status), labelOfARN(t.arn), query.get("open")];
  /** @type {[{listed: Row[], next?: string}, Row | undefined, Writes | undefined]} */
  const [{ listed, next }, open, writes] = await Promise.all([
    getPage(`${path}/rows`, "rows", query),
    key ? get(withQuery(`${path}/row`, { key })) : undefined,
    key ? getWrites(query, t.arn, key) : undefined,
  ]);
  return {
    title,
    draw: () => [
      heading(title, `Table · ${count(t.items, "item")} · key ${t.key.join(", ")}`),
      drawListing(query, {
        placeholder: "Search items", rows: listed.map(rowOf), next,
        opened: open && writes && {
          ...rowOf(open),
          detail: [open.item ? formatted(open.item) : h("p", { class: "note" }, "No item has this key now."), h("div", {}, drawWrites(writes))],
        },
        nothing: empty("The table is empty", "Items appear here as handlers write them."),
      }),
    ],
  };
}

/** @param {Row} row */
const rowOf = ({ key, item = "" }) => ({
  key,
  cells: [h("b", { class: "clip mono", title: key }, key.slice(1, -1)), h("span", { class: "clip mono body" }, excerpt(item))],
});
