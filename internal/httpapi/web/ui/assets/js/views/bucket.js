/** @import { View } from "../types.js" */
import { get, Refusal } from "../api.js";
import { formatted } from "../code.js";
import { h } from "../dom.js";
import { count, timeOfDay } from "../format.js";
import { bucketPath, withQuery } from "../links.js";
import { drawListing, getPage } from "../listing.js";
import { nameOf } from "../names.js";
import { empty, facts, heading } from "../parts.js";
import { uploadButton } from "../upload.js";
import { drawWrites, getWrites } from "../writes.js";

/** @typedef {{key: string, size: number, content_type?: string, modified: string}} StoredObject */
/** @typedef {StoredObject & {metadata?: Record<string, string>, text?: string, cut?: boolean}} Preview */

/** @type {View} */
export async function bucket(status, query, name) {
  const b = status.buckets?.find((b) => b.name === name);
  if (!b) throw new Error(`There is no bucket "${name}".`);
  const [path, title, key] = [bucketPath(name), nameOf(name), query.get("open")];
  const [{ listed, next }, open, writes] = await Promise.all([
    /** @type {Promise<{listed: StoredObject[], next?: string}>} */ (getPage(`${path}/objects`, "objects", query)),
    key ? getPreview(path, key) : undefined,
    key ? getWrites(query, b.arn, key) : undefined,
  ]);
  const gone = () => h("p", { class: "note" }, "No object has this key now.");
  return {
    title,
    draw: () => [
      heading(title, `Bucket · s3://${name}`, uploadButton(status, name, "primary")),
      drawListing(query, {
        placeholder: "Search keys", rows: listed.map((o) => ({ key: o.key, cells: cells(o.key, o) })), next,
        opened: key && writes
          ? { key, cells: cells(key, open), detail: [open ? content(open) : gone(), h("div", {}, open && about(open, path), drawWrites(writes))] }
          : undefined,
        nothing: empty("The bucket is empty", "Upload a file, and the bucket sends its notifications as S3 does."),
      }),
    ],
  };
}

/** @param {string} path @param {string} key @returns {Promise<Preview | undefined>} */
async function getPreview(path, key) {
  try {
    return await get(withQuery(`${path}/object`, { key }));
  } catch (error) {
    if (error instanceof Refusal && error.code === "NoSuchKey") return undefined;
    throw error;
  }
}

/** @param {string} key @param {StoredObject} [object] */
const cells = (key, object) => [
  h("b", { class: "clip mono", title: key }, key),
  h("small", { class: "body" }, object && `${count(object.size, "byte")} · ${timeOfDay(object.modified)}`),
];

/** @param {Preview} preview */
function content({ text, cut }) {
  if (!text) return h("p", { class: "note" }, text === undefined ? "The content is not text. Download it to see it." : "The object is empty.");
  return h("div", {}, formatted(text), cut && h("p", { class: "note" }, "This is the start of the object. Download it for the rest."));
}

/** @param {Preview} preview @param {string} path */
function about({ key, content_type: type, metadata = {} }, path) {
  const pairs = Object.entries(metadata).map(([name, value]) => h("span", { class: "chip" }, `${name} `, h("b", {}, value)));
  return [
    facts([["Key", h("span", { class: "mono" }, key)], ["Type", type], ["Metadata", pairs.length > 0 && h("div", { class: "chips" }, pairs)]]),
    h("div", { class: "actions" }, h("a", { class: "button", href: withQuery(`/api/${path}/content`, { key }), download: true }, "Download")),
  ];
}
