/** @import { Timeline } from "../message-types.js" */
/** @import { Child } from "../dom.js" */
import { h } from "../dom.js";
import { timeOfDay } from "../format.js";
import { empty } from "../parts.js";
import { drawTimeline } from "./draw.js";

/**
 * Draws the latest messages. Only the end of the journal is read, so a note
 * says when older messages may be missing.
 * @param {Timeline} timeline
 * @param {() => Child} nothing to show if there have never been any
 */
export function drawLatest({ now, stories, more, since }, nothing) {
  if (!since) return stories.length > 0 ? drawTimeline(stories, { fetchedAt: now }) : nothing();
  const reach = `The timeline reads back only to ${timeOfDay(since)}. Trace and the doctor's findings go further.`;
  if (stories.length === 0) return empty("No recent messages", reach);
  return [drawTimeline(stories, { fetchedAt: now }), (!more || stories.some((story) => story.partial)) && h("p", { class: "note" }, reach)];
}
