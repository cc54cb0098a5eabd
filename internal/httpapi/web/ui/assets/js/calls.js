// Lists the calls that a handler made.

/** @import { Call, Receive, Story } from "./message-types.js" */
/** @import { Status } from "./types.js" */
import { instant } from "./clock.js";
import { h } from "./dom.js";
import { count, elapsed, shortId } from "./format.js";
import { functionPath, resourceLink, withQuery } from "./links.js";
import { nameOf, withLogicalIDs } from "./names.js";
import { badge } from "./parts.js";

/** @param {string} name of a function @param {{request_id: string, start: string}} run */
export const invocationLink = (name, { request_id, start }) => withQuery(`/ui/${functionPath(name)}`, { open: request_id, at: start });

/** Reports whether a write was accepted twice, or may have been. @param {{repeat?: string}} call */
export const isRepeatedWrite = ({ repeat }) => repeat === "write" || repeat === "possible-write";

const repeatWords = { "call": "as in", "possible-write": "may repeat the write of", "write": "repeats the write of" };

/** @param {Call} call @param {Receive[]} receives of its story */
export const repeatText = ({ repeat, repeat_of = 0 }, receives) => repeat && `${repeatWords[repeat]} #${receives[repeat_of - 1].count}`;

/** @param {Call} call */
export const callText = ({ service, action, used, result }) => `${service} ${action} ${withLogicalIDs(used)}: ${result}`;

/**
 * Says how many calls a story's runs made, and how many were repeats. It is "" if they made none.
 * @param {Story} story
 */
export function callSummary({ receives }) {
  const calls = receives.flatMap((r) => r.run?.calls ?? []);
  const omitted = receives.reduce((sum, r) => sum + (r.run?.calls_omitted ?? 0), 0);
  const repeats = calls.filter((call) => call.repeat).length;
  if (calls.length === 0) return "";
  return count(calls.length + omitted, "call") + (repeats > 0 ? `, ${omitted > 0 ? "at least " : ""}${repeats} repeated` : "");
}

/**
 * Lists the calls of each of a story's runs, side by side.
 * @param {Story} story
 * @param {Status} [status] by which each call links to what it used
 */
export const callsByRun = ({ receives }, status) =>
  h("div", { class: "runs" }, receives.map(({ count: n, run }) => run?.calls &&
    h("section", {},
      h("p", {},
        h("b", { class: "mono" }, `#${n}`), ` ${nameOf(run.function)} `,
        h("a", { class: "mono", href: invocationLink(run.function, run) }, shortId(run.request_id)),
        run.batch_size > 1 && h("small", {}, ` for the whole batch of ${run.batch_size}`)),
      callList(run, receives, status))));

/** @typedef {{start: string, end?: string, duration?: number, init_duration?: number, calls?: Call[], calls_omitted?: number}} CallingRun */

/**
 * Returns when a run's handler began, after any cold start. A story's run starts before its process is launched.
 * @param {CallingRun} run
 */
const handlerStart = ({ start, end, duration, init_duration = 0 }) =>
  end && duration ? instant(end) - 1000 * duration : instant(start) + 1000 * init_duration;

/**
 * Lists a run's calls, each with its time since the handler began.
 * @param {CallingRun} run
 * @param {Receive[]} receives of the story that it is in, if any
 * @param {Status} [status]
 */
export function callList(run, receives, status) {
  const { calls = [], calls_omitted } = run;
  return h("ol", { class: "calls", tabindex: 0, "aria-label": "Calls" },
    calls.toSorted((a, b) => instant(a.at) - instant(b.at)).map((call) =>
      h("li", { class: isRepeatedWrite(call) ? "repeated" : undefined },
        h("time", { class: "mono", datetime: call.at }, elapsed(Math.max(0, instant(call.at) - handlerStart(run)) / 1000, 3)),
        h("div", {},
          `${call.service} `, h("b", {}, call.action), " ", usedBy(call, status), " ",
          h("small", { class: call.tone }, call.result), " ",
          call.repeat && badge(repeatText(call, receives) ?? "", isRepeatedWrite(call) ? "duplicate" : "")))),
    Boolean(calls_omitted) && h("li", { class: "note" }, `${count(calls_omitted ?? 0, "more call is", "more calls are")} not listed here.`));
}

/** @param {Call} call @param {Status} [status] */
function usedBy({ used, accesses = [] }, status) {
  const href = status && accesses.length === 1 && resourceLink(status, accesses[0].resource, accesses[0].keys?.[0]);
  return h(href ? "a" : "span", { class: "mono", href }, withLogicalIDs(used));
}
