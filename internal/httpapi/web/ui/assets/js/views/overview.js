/** @import { Charts, Edge, View } from "../types.js" */
import { get } from "../api.js";
import { plain } from "../code.js";
import { h } from "../dom.js";
import { eventButton } from "../event.js";
import { findingList, getFindings } from "../findings.js";
import { flow } from "../flow.js";
import { count } from "../format.js";
import { busesInUse } from "../model.js";
import { empty, heading } from "../parts.js";
import { sendButton } from "../send.js";
import { uploadButton } from "../upload.js";

// The rest of the findings follow the graph, so that they do not push it off the screen.
const mostFindingsAbove = 3;

/** @type {View} */
export async function overview(status) {
  const title = "Overview";
  const { queues, functions, topics, tables = [], buckets = [] } = status;
  if ([queues, functions, topics, tables, buckets, busesInUse(status)].every((all) => all.length === 0)) {
    const advice = `Give sluice serve a handler or a template, or create a queue with any AWS client pointed at ${location.origin}.`;
    return { title, draw: () => empty("No queues or functions yet", advice, plain("sluice serve functions/orders")) };
  }
  const [findings, charts, { edges }] = await Promise.all([
    getFindings(), /** @type {Promise<Charts>} */ (get("charts")), /** @type {Promise<{edges: Edge[]}>} */ (get("flow")),
  ]);
  const [above, below] = [findings.slice(0, mostFindingsAbove), findings.slice(mostFindingsAbove)];
  const about = [
    findings.length === 0 ? "The doctor finds nothing wrong." : `The doctor has ${count(findings.length, "finding")}`,
    findings.length > 0 && (below.length > 0 ? `, ${below.length} of them below the graph.` : "."),
    ` Charts and totals cover the last ${count((charts.points * charts.step) / 60, "minute")}.`,
  ];
  const notifying = buckets.find((b) => edges.some((e) => e.from === b.arn));
  return {
    title,
    draw: () => [
      heading(title, about, uploadButton(status, notifying?.name), eventButton(status), sendButton(status)),
      findingList(above),
      flow(status, edges, charts),
      below.length > 0 && h("div", {}, findingList(below)),
    ],
  };
}
