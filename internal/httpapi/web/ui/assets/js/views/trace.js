/** @import { Step, Story, Trace } from "../message-types.js" */
/** @import { Status, View } from "../types.js" */
import { getHistory } from "../api.js";
import { callSummary, callsByRun, invocationLink, isRepeatedWrite } from "../calls.js";
import { instant } from "../clock.js";
import { formatted, plain } from "../code.js";
import { h } from "../dom.js";
import { count, elapsed, number, shortId, timeOfDay } from "../format.js";
import { queuePath, withQuery } from "../links.js";
import { labelOfARN, withLogicalIDs } from "../names.js";
import { empty, facts, heading } from "../parts.js";
import { revealer } from "../reveal.js";
import { gather, gatherLink } from "../search.js";
import { drawTimeline, verdict } from "../timeline/draw.js";

const pageSize = 20;

/** @type {View} */
export async function trace(status, query) {
  const queries = query.getAll("message").filter((message) => message.trim());
  /** @param {string} message */
  const search = (message) => gather(
    (after) => /** @type {Promise<Trace>} */ (getHistory(withQuery("trace", { message, after, quick: "true" }), status)),
    (answer) => answer.matches.length, Number(query.get("wanted")) || 0);
  const searches = await Promise.all(queries.map(search));
  const stories = [...new Map(searches.flat().flatMap((answer) => answer.matches).map((story) => [story.id, story])).values()];
  const ends = searches.map((answers) => answers[answers.length - 1]);
  const more = ends.some((end) => end.more);
  const paused = !more && ends.some((end) => end.next);
  const since = ends[0]?.since;
  const notes = () => [
    more && h("p", { class: "note" }, gatherLink("Show older matches", stories.length + pageSize)),
    paused && h("p", { class: "note" }, "The search has paused before the older messages. ", gatherLink("Continue the search", stories.length + pageSize)),
    since && h("p", { class: "note" }, `The journal is full, and has dropped what happened before ${timeOfDay(since)}.`),
  ];
  if (stories.length === 1 && !more) {
    const reveal = revealer("main .heading"); // a long list of matches has the same path
    const draw = () => {
      if (!query.has("wanted")) reveal();
      return [storyView(stories[0], status), notes()];
    };
    return { title: `Trace of ${shortId(stories[0].id)}`, draw };
  }
  if (stories.length === 0) {
    const advice = "Search for a message's id, the start of one, or text in the first kilobyte of its body.";
    const nothing = () => empty(paused ? "No match yet" : "No message matches", advice, h("a", { href: "/ui/timeline" }, "See the latest messages"));
    return { title: "Trace", draw: () => [nothing(), notes()] };
  }
  const found = more || paused ? `The latest ${count(stories.length, "match", "matches")}` : count(stories.length, "message");
  const about = `${found}${queries.length === 1 ? ", newest first" : ""}. Choose one for its whole story.`;
  return { title: "Trace", draw: () => [heading("Trace", about), drawTimeline(stories), notes()] };
}

/** @param {Story} story @param {Status} status */
function storyView(story, status) {
  const kept = new TextEncoder().encode(story.body).length;
  const queue = status.queues.find((q) => q.arn === story.arn);
  const calls = callSummary(story);
  // The list of calls has them all, so the steps keep only those that matter to the story.
  const steps = story.steps.filter((s) => s.kind !== "call-made" || s.tone);
  return [
    heading(`Message ${shortId(story.id)}`, [verdict(story), ` ${count(story.deliveries, "delivery", "deliveries")}`]),
    drawTimeline([story], { offersCalls: false }),
    calls && h("section", { class: "card padded", "aria-label": "Calls", "data-key": "calls" }, h("h2", {}, calls), callsByRun(story, status)),
    h("div", { class: "columns" },
      h("ol", { class: "card steps", "aria-label": "What happened" }, steps.map((s) => step(story, s))),
      h("section", { class: "card padded", "aria-label": "The message" },
        facts([
          ["Id", h("span", { class: "mono" }, story.id)],
          ["Redriven as", story.new_ids && h("span", { class: "mono" }, story.new_ids.join(" "))],
          [story.steps[0]?.kind === "unmatched" ? "Topic" : "Queue", queue ? h("a", { href: `/ui/${queuePath(queue, status)}` }, labelOfARN(story.arn)) : labelOfARN(story.arn)],
          ["Sent", !story.partial && timeOfDay(story.steps[0].time)],
          ["Group", story.group],
          ["Size", story.size > 0 && `${count(story.size, "byte")}${kept < story.size ? `; the journal keeps ${number(kept)} of the body` : ""}`],
        ]),
        story.partial && h("p", { class: "note" }, "The journal no longer has the beginning of this story."),
        story.body && formatted(story.body))),
  ];
}

/** @param {Story} story @param {Step} step */
function step(story, { time, kind, receive, tone, repeat, text, log }) {
  const { count, run } = receive ? story.receives[receive - 1] : { count: 0, run: undefined };
  return h("li", { class: isRepeatedWrite({ repeat }) ? "duplicate" : tone },
    h("time", { class: "mono", datetime: time, title: timeOfDay(time) }, elapsed((instant(time) - instant(story.steps[0].time)) / 1000, 3)),
    h("b", { class: "mono" }, count > 0 && `#${count}`),
    h("div", {}, withLogicalIDs(text), " ",
      run && kind === (run.end ? "invocation-ended" : "invocation-started") && h("a", { href: invocationLink(run.function, run) }, "See the invocation"),
      log && plain(log)));
}
