/** @import { Status, View } from "../types.js" */
import { formatted } from "../code.js";
import { h } from "../dom.js";
import { eventButton } from "../event.js";
import { count, excerpt } from "../format.js";
import { busPath, resourceLink } from "../links.js";
import { drawListing, getPage } from "../listing.js";
import { labelOfARN, nameOf } from "../names.js";
import { badge, empty, facts, heading } from "../parts.js";

/** @typedef {{name: string, enabled: boolean, description?: string, pattern?: string, schedule?: string, targets: string[]}} Rule */

/** @type {View} */
export async function bus(status, query, name) {
  const b = status.buses?.find((b) => b.name === name);
  if (!b) throw new Error(`There is no bus "${name}".`);
  /** @type {{listed: Rule[], next?: string}} */
  const { listed: rules, next } = await getPage(`${busPath(name)}/rules`, "rules", query);
  const [title, open] = [nameOf(name), rules.find((rule) => rule.name === query.get("open"))];
  return {
    title,
    draw: () => [
      heading(title, `Event bus · ${count(b.rules, "rule")}`, eventButton(status, b.arn, "primary")),
      drawListing(query, {
        placeholder: "Search rules", rows: rules.map(rowOf), next,
        opened: open && { ...rowOf(open), detail: detail(open, status) },
        nothing: empty("The bus has no rules", "An event that is put on it goes nowhere."),
      }),
    ],
  };
}

/** @param {Rule} rule */
const rowOf = ({ name, enabled, pattern, schedule }) => ({
  key: name,
  cells: [
    h("b", { class: "clip", title: name }, nameOf(name)),
    h("span", { class: "clip mono body" }, !enabled && [badge("disabled", "warning"), " "], excerpt(pattern ?? schedule ?? "")),
  ],
});

/** @param {Rule} rule @param {Status} status */
const detail = ({ name, description, pattern, schedule, targets }, status) => [
  pattern ? formatted(pattern) : h("p", { class: "note" }, "The rule has no pattern."),
  facts([
    ["Name", name],
    ["Description", description],
    ["Schedule", schedule && `${schedule}, which sluice never fires`],
    ["Targets", targets.length === 0 ? "None" : targets.map((arn) => h("div", {}, h("a", { href: resourceLink(status, arn), title: arn }, labelOfARN(arn))))],
  ]),
];
