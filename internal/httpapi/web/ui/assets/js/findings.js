/** @import { Finding } from "./types.js" */
import { get } from "./api.js";
import { plain } from "./code.js";
import { h } from "./dom.js";
import { duration, number } from "./format.js";
import { traceLink, withQuery } from "./links.js";
import { labelOfARN, nameOf, withLogicalIDs } from "./names.js";
import { badge, facts } from "./parts.js";

const tones = { harm: "bad", risk: "warning", advice: "info" };

/** @returns {Promise<Finding[]>} */
export const getFindings = async () => (await /** @type {Promise<{findings: Finding[]}>} */ (get("findings"))).findings;

/** @param {Finding[]} findings */
export const findingList = (findings) =>
  findings.length > 0 && h("section", { class: "card findings", "aria-label": "Findings", "data-key": "findings" }, findings.map(finding));

/** @param {Finding} f */
function finding(f) {
  const place = [f.arn ? labelOfARN(f.arn) : f.queue && nameOf(f.queue), f.function && nameOf(f.function)].filter(Boolean).join(" → ");
  const evidence = f.evidence?.map(({ name, value, unit }) =>
    h("span", { class: "chip" }, `${name.replaceAll("_", " ")} `, h("b", {}, unit ? duration(value) : number(value))));
  return h("article", { class: `finding ${tones[f.severity]}`, "data-key": `${f.code} ${place}` },
    h("details", {},
      h("summary", {},
        badge(f.severity, tones[f.severity]),
        h("span", {}, h("b", { class: "mono" }, f.code), " ", h("small", {}, place), h("span", { class: "sentence" }, withLogicalIDs(f.summary)))),
      facts([
        ["Evidence", evidence && h("div", { class: "chips" }, evidence)],
        ["Detail", f.detail],
        ["Fix", withLogicalIDs(f.fix.text)],
        ["In sluice", f.fix.flag && plain(f.fix.flag)],
        ["On AWS", f.fix.command && plain(f.fix.command)],
      ])),
    f.messages ? h("a", { href: traceLink(...f.messages) }, "See the messages") : h("a", { href: withQuery("/ui/experiment", { on: f.mapping ?? f.arn }) }, "See the settings"));
}
