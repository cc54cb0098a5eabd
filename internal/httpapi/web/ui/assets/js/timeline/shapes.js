// Turns a story into shapes in time. Receives that overlap get lanes of their own.
// A band is a visibility timeout, and an overrun is the part of a run after its band ends.

/** @import { Call, Receive, Run, Story } from "../message-types.js" */
/** @import { Span } from "./scale.js" */
import { callText, isRepeatedWrite, repeatText } from "../calls.js";
import { instant } from "../clock.js";
import { duration } from "../format.js";
import { nameOf, withLogicalIDs } from "../names.js";

/** @typedef {Span & {lane: number, kind: string, title: string, labels?: string[]}} Bar with labels from the longest to the shortest */
/** @typedef {{at: number, lane: number, kind: string, title: string}} Mark */
/** @typedef {{at: number, lanes: [number, number]}} Link from a band's end to the receive that followed */

/**
 * @typedef {object} Shapes
 * @property {number} lanes
 * @property {Span} life
 * @property {Span[]} spans each run, whole, and its headroom
 * @property {Bar[]} bands
 * @property {Bar[]} runs each up to its overrun, if it has one
 * @property {Bar[]} overruns
 * @property {Bar[]} coldStarts the first part of some runs
 * @property {Mark[]} marks
 * @property {Mark[]} calls
 * @property {Link[]} links
 * @property {boolean} moving whether it will look different in a moment
 */

// Beyond this many, receives share the last lane.
const mostLanes = 8;

/** The steps by which a message leaves a queue, and their marks. @type {Record<string, string>} */
const departures = {
  "deleted": "deleted", "dead-lettered": "dead-lettered", "redriven": "redriven",
  "retention-expired": "dropped", "purged": "dropped", "discarded": "dropped", "damaged": "dropped", "delivery-denied": "dropped",
};
/** @type {Record<string, string>} */
const stepMarks = { ...departures, "sent": "sent", "unmatched": "sent", "throttled": "throttled", "visibility-changed": "heartbeat" };

/** Where the marks of calls meet, a later kind covers an earlier one. */
export const callKinds = ["read", "write", "repeated-call", "failed-call", "repeated-write"];

/** @param {Call} call */
function kindOfCall(call) {
  if (isRepeatedWrite(call)) return "repeated-write";
  if (call.tone) return "failed-call";
  if (call.repeat) return "repeated-call";
  return call.write ? "write" : "read";
}

/** @param {Story} story @param {number} now @returns {Shapes} */
export function shapesOf(story, now) {
  const times = story.steps.map((step) => instant(step.time));
  const left = times.filter((_, i) => story.steps[i].kind in departures);
  /** @type {Shapes} */
  const shapes = {
    lanes: 1, life: { from: times[0] ?? now, to: (story.fate !== "unfinished" && left.at(-1)) || (times.at(-1) ?? now) },
    spans: [], bands: [], runs: [], overruns: [], coldStarts: [], marks: [], calls: [], links: [], moving: false,
  };
  /** @type {number[]} */
  const busyUntil = [];
  const lanes = story.receives.map((receive) => {
    const from = instant(receive.at);
    const free = busyUntil.findIndex((until) => until <= from);
    const lane = free >= 0 ? free : Math.min(busyUntil.length, mostLanes - 1);
    busyUntil[lane] = addReceive(shapes, receive, lane, left.find((at) => at >= from) ?? Infinity, now);
    for (const call of receive.run?.calls ?? []) {
      const title = [callText(call), repeatText(call, story.receives)].filter(Boolean).join("; ");
      shapes.calls.push({ at: instant(call.at), lane, kind: kindOfCall(call), title });
    }
    return lane;
  });
  shapes.lanes = Math.max(1, busyUntil.length);
  story.steps.forEach((step, i) => {
    const kind = stepMarks[step.kind];
    if (kind) shapes.marks.push({ at: times[i], kind, title: withLogicalIDs(step.text), lane: step.receive ? lanes[step.receive - 1] : laneAt(shapes, times[i]) });
  });
  shapes.marks.sort((a, b) => Number(b.kind === "sent") - Number(a.kind === "sent")); // a quick handler's mark must cover it
  shapes.calls.sort((a, b) => callKinds.indexOf(a.kind) - callKinds.indexOf(b.kind));
  return shapes;
}

/**
 * Returns the lane of the last receive before a time. A step that belongs to no receive is drawn there.
 * @param {Shapes} shapes @param {number} time
 */
const laneAt = (shapes, time) => shapes.bands.findLast((band) => band.from <= time)?.lane ?? 0;

/**
 * @param {Shapes} shapes
 * @param {Receive} receive
 * @param {number} lane
 * @param {number} leftAt when the message left its queue, which ends any band
 * @param {number} now
 * @returns {number} when the lane is free again
 */
function addReceive(shapes, receive, lane, leftAt, now) {
  const from = instant(receive.at);
  const visibleAt = instant(receive.visible_at ?? receive.at);
  const to = Math.min(visibleAt, leftAt);
  const previous = shapes.bands.at(-1);
  if (previous && previous.lane !== lane) shapes.links.push({ at: from, lanes: [previous.lane, lane] });
  shapes.bands.push({ from, to, lane, kind: "band", title: `Receive #${receive.count}: hidden for ${duration((visibleAt - from) / 1000)}` });
  shapes.moving ||= to > now;

  const { run } = receive;
  if (!run) return to;
  const span = { from: instant(run.start), to: run.end ? instant(run.end) : Math.max(now, instant(run.start)) };
  const took = duration(run.end ? run.duration ?? 0 : (span.to - span.from) / 1000);
  const coldStart = run.init_duration && `a cold start of ${duration(run.init_duration)}`;
  const kind = kindOf(run);
  const labels = [`#${receive.count} · ${run.duplicate ? "duplicate" : took}`, `#${receive.count}`];
  const title = `Run #${receive.count} of ${nameOf(run.function)}${run.duplicate ? ", a duplicate" : ""}: ` +
    `${kind}, ${took}${coldStart ? ` and ${coldStart}` : ""}. ${run.error ?? ""}`;
  // The cold start takes up all that comes before the handler's own time, the launch of its process included.
  if (coldStart) shapes.coldStarts.push({ from: span.from, to: span.to - 1000 * (run.duration ?? 0), lane, kind: "cold-start", title });
  const outlived = receive.visible_at !== undefined && span.to > visibleAt && visibleAt <= leftAt;
  const exposedAt = outlived ? Math.max(visibleAt, span.from) : span.to;
  shapes.runs.push({ from: span.from, to: exposedAt, lane, title, labels, kind: `run ${kind} ${run.duplicate ? "duplicate" : ""}` });
  if (outlived) {
    const over = duration((span.to - visibleAt) / 1000);
    const why = `${title}\nIt outlived its visibility timeout by ${over}.`;
    shapes.overruns.push({ from: exposedAt, to: span.to, lane, kind: "overrun", title: why, labels: [`${over} over`] });
  }
  shapes.spans.push(run.end ? span : withHeadroom(span, to));
  shapes.moving ||= !run.end;
  if (kind === "failed" || kind === "timed-out") shapes.marks.push({ at: span.to, lane, kind, title });
  return run.end ? Math.max(to, span.to) : Infinity;
}

/**
 * Keeps the axis unfolded ahead of a slow run, so that the user sees it approach the end of its band.
 * @param {Span} run so far @param {number} bandEnd
 */
function withHeadroom({ from, to }, bandEnd) {
  const horizon = to - from < 250 ? to : from + Math.max(10_000, 2 * (to - from));
  return { from, to: Math.max(to, Math.min(horizon, bandEnd)) };
}

/** @param {Run} run */
function kindOf(run) {
  if (!run.end) return "running";
  if (run.outcome === "timed-out") return "timed-out";
  return run.failed || run.outcome !== "returned" ? "failed" : "succeeded";
}

/**
 * Returns what the axis must have room for. A band is only its two ends, so that a long wait can fold.
 * @param {Shapes} shapes
 * @returns {Span[]}
 */
export const extentOf = ({ life, bands, spans, marks, calls }) =>
  [life.from, ...bands.flatMap((b) => [b.from, b.to]), ...[...marks, ...calls].map((m) => m.at)].map((at) => ({ from: at, to: at })).concat(spans);
