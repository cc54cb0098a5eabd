/** @import { View } from "../types.js" */
import { formatted } from "../code.js";
import { h } from "../dom.js";
import { excerpt, timeOfDay } from "../format.js";
import { drawListing, getPage } from "../listing.js";
import { nameOf } from "../names.js";
import { badge, empty, facts, heading } from "../parts.js";
import { drawWrites, getWrites } from "../writes.js";

/**
 * A parameter or a secret. The server leaves out a value that is secret.
 * @typedef {{name: string, arn: string, type: string, description?: string, value?: string, modified: string, deleted?: boolean}} Parameter
 */

export const parameters = viewOf("parameters", "Parameters", "Parameter Store. The value of a SecureString is hidden.", "Search names and plain values");
export const secrets = viewOf("secrets", "Secrets", "Secrets Manager. Values are hidden.", "Search names");

/** @param {string} path @param {string} title @param {string} about @param {string} placeholder @returns {View} */
function viewOf(path, title, about, placeholder) {
  return async (_, query) => {
    /** @type {{listed: Parameter[], next?: string}} */
    const { listed, next } = await getPage(path, "parameters", query);
    const open = listed.find((p) => p.name === query.get("open"));
    const writes = open && await getWrites(query, open.arn);
    return {
      title,
      draw: () => [
        heading(title, about),
        drawListing(query, {
          placeholder, rows: listed.map(rowOf), next,
          opened: writes && { ...rowOf(open), detail: [valueOf(open), h("div", {}, factsOf(open), drawWrites(writes))] },
          nothing: empty(`No ${path} yet`, "Declare them in a template, or create them with any AWS client."),
        }),
      ],
    };
  };
}

/** @param {Parameter} parameter */
const rowOf = ({ name, value, deleted }) => ({
  key: name,
  cells: [
    h("b", { class: "clip mono", title: name }, nameOf(name)),
    h("span", { class: "clip body" },
      value === undefined ? badge("hidden") : h("span", { class: "mono" }, excerpt(value)), deleted && [" ", badge("marked for deletion", "warning")]),
  ],
});

/** @param {Parameter} parameter */
const valueOf = ({ value }) =>
  value === undefined ? h("p", { class: "note" }, "The dashboard never gets this value. Read it with an AWS client.") : formatted(value);

/** @param {Parameter} parameter */
const factsOf = ({ name, type, description, modified }) =>
  facts([["Name", h("span", { class: "mono" }, name)], ["Type", type], ["Description", description], ["Changed", timeOfDay(modified)]]);
