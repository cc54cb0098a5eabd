/** @import { Step, Story, Trace } from "../message-types.js" */
/** @import { View } from "../types.js" */
import { getHistory } from "../api.js";
import { instant } from "../clock.js";
import { formatted, plain } from "../code.js";
import { h } from "../dom.js";
import { count, number, shortId, timeOfDay } from "../format.js";
import { functionPath, here, withQuery } from "../links.js";
import { empty, facts, heading } from "../parts.js";
import { drawTimeline, verdict } from "../timeline/draw.js";

/** @type {View} */
export async function trace(status, query) {
  const queries = query.getAll("message").filter(Boolean);
  const after = query.get("after");
  /** @type {Trace[]} */
  const results = await Promise.all(queries.map((message) => getHistory(withQuery("trace", { message, after, quick: "true" }), status)));
  const stories = [...new Map(results.flatMap((r) => r.matches).map((story) => [story.id, story])).values()];
  const more = results.some((r) => r.more);
  const next = results.length === 1 ? results[0].next : undefined; // several are whole ids, which end a search at once
  const since = results[0]?.since;
  const notes = () => [
    next !== undefined && h("p", { class: "note" }, "The search has paused. ", h("a", { href: here({ after: next }) }, "Continue the search")),
    since && h("p", { class: "note" }, `The journal is full, and has dropped what happened before ${timeOfDay(since)}.`),
  ];
  if (stories.length === 1 && !more) return { title: `Trace of ${shortId(stories[0].id)}`, draw: () => [storyView(stories[0]), notes()] };
  if (stories.length === 0) {
    const advice = "Search for a message's id, the start of one, or text in the first kilobyte of its body.";
    const nothing = () => empty(next ? "No match yet" : "No message matches", advice, h("a", { href: "/ui/timeline" }, "See the latest messages"));
    return { title: "Trace", draw: () => [nothing(), notes()] };
  }
  const about = `${count(stories.length, "message")}${more ? " of more that match" : ""}. Choose one for its whole story.`;
  return { title: "Trace", draw: () => [heading("Trace", about), drawTimeline(stories), notes()] };
}

/** @param {Story} story */
function storyView(story) {
  const kept = new TextEncoder().encode(story.body).length;
  return [
    heading(`Message ${shortId(story.id)}`, [verdict(story), ` ${count(story.deliveries, "delivery", "deliveries")}`]),
    drawTimeline([story]),
    h("div", { class: "columns" },
      h("ol", { class: "card steps", "aria-label": "What happened" }, story.steps.map((s) => step(story, s))),
      h("section", { class: "card padded", "aria-label": "The message" },
        facts([
          ["Id", h("span", { class: "mono" }, story.id)],
          ["Redriven as", story.new_ids && h("span", { class: "mono" }, story.new_ids.join(" "))],
          ["Queue", story.queue],
          ["Group", story.group],
          ["Size", story.size > 0 && `${count(story.size, "byte")}${kept < story.size ? `; the journal keeps ${number(kept)} of the body` : ""}`],
        ]),
        story.partial && h("p", { class: "note" }, "The journal no longer has the beginning of this story."),
        story.body && formatted(story.body))),
  ];
}

/** @param {Story} story @param {Step} step */
function step(story, { time, kind, receive, tone, text, log }) {
  const { count, run } = receive ? story.receives[receive - 1] : { count: 0, run: undefined };
  const elapsed = (instant(time) - instant(story.steps[0].time)) / 1000;
  return h("li", { class: tone },
    h("time", { class: "mono", datetime: time, title: time }, `${elapsed.toFixed(3)}s`),
    h("b", { class: "mono" }, count > 0 && `#${count}`),
    h("div", {}, text, " ",
      kind === "invocation-ended" && run &&
        h("a", { href: withQuery(`/ui/${functionPath(run.function)}`, { open: run.request_id }) }, "See the invocation"),
      log && plain(log)));
}
