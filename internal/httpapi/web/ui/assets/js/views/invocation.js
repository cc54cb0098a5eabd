// One invocation: its row in a function's list, its detail, and the ways to make another.

/** @import { Batch, Invocation, InvocationDetail } from "../message-types.js" */
/** @import { Status } from "../types.js" */
import { act, ask, toast } from "../actions.js";
import { call } from "../api.js";
import { callList, invocationLink } from "../calls.js";
import { instant } from "../clock.js";
import { formatted, plain } from "../code.js";
import { h } from "../dom.js";
import { count, duration, excerpt, number, shortId, timeOfDay } from "../format.js";
import { functionPath, go, traceLink, withQuery } from "../links.js";
import { labelOfARN, nameOf } from "../names.js";
import { badge, button, field, tabs } from "../parts.js";

/** Lambda's retries share a request id. @param {Invocation} a @param {Invocation} [b] */
export const isSameRun = (a, b) => a.request_id === b?.request_id && instant(a.start) === instant(b.start);

/**
 * Says how an invocation went. One that returns may still have failed its messages.
 * @param {Batch & {outcome?: string}} run
 * @returns {[text: string, tone: string]}
 */
function resultOf({ outcome, verdict, messages = 0, failed_messages: failed }) {
  if (!outcome) return ["running", "info"];
  if (outcome !== "returned") return [outcome, "bad"];
  if (verdict === "bad-response") return ["bad response", "bad"];
  if (!failed) return [outcome, "good"];
  return [`${number(failed)} of ${number(messages)} failed`, failed === messages || verdict === "failures-ignored" ? "bad" : "warning"];
}

/** @type {Record<string, string>} */
const verdictWords = { "bad-response": "the whole batch is kept", "failures-ignored": "deleted although listed as failed" };

/** @param {Invocation} run */
export function cells(run) {
  const problem = run.error ?? verdictWords[run.verdict ?? ""];
  return [
    h("b", { class: "mono" }, shortId(run.request_id)),
    h("span", { class: "clip body" },
      run.queue_arn ? `${count(run.messages ?? 0, "message")} from ${labelOfARN(run.queue_arn)}` : "invoked directly",
      problem && h("span", { class: "error" }, ` · ${excerpt(problem)}`)),
    h("small", {}, timeOfDay(run.start)),
    h("span", { class: "state" },
      run.outcome && h("small", {}, run.init_duration ? `${duration(run.init_duration)} init + ` : "", `${duration(run.duration)} `),
      badge(...resultOf(run))),
  ];
}

/** @param {string} name of its function @param {InvocationDetail} run @param {Status} status */
export function detail(name, run, status) {
  const missing = run.outcome
    ? "The event and the response are no longer kept. sluice has them for a function's last 100 invocations, until it stops."
    : "The event, the response and the log appear when the invocation ends.";
  const replay = () => {
    toast(`Invoking ${nameOf(name)}…`, "waiting");
    return act(() => invoke(name, run.event));
  };
  return [
    h("div", {},
      run.attempts && tabs("Attempts", run.attempts.map((attempt, i) => [`Attempt ${i + 1}`, invocationLink(name, attempt), isSameRun(attempt, run)])),
      run.calls && [h("h3", {}, "Calls"), callList(run, [], status)],
      h("h3", {}, "Event"), run.kept ? formatted(run.event) : h("p", { class: "note" }, missing)),
    h("div", {},
      run.verdict_detail && h("p", { class: "caution" }, `The messages were ${run.verdict === "bad-response" ? "kept" : "deleted"}: ${run.verdict_detail}.`),
      run.kept && [h("h3", {}, "Response"), formatted(run.response || " ")],
      run.outcome && [h("h3", {}, "Log"), run.log ? plain(run.log) : h("p", { class: "note" }, "The handler printed nothing.")],
      run.records && [h("h3", {}, "Messages"), messageLinks(run)],
      run.kept && h("div", { class: "actions" },
        button("Replay", replay),
        button("Edit and invoke", () => askToInvoke(name, run.event)),
        button("Save the event", () => save(`${nameOf(name)}-${shortId(run.request_id)}.json`, run.event)))),
  ];
}

/** @param {InvocationDetail} run */
const messageLinks = ({ records = [], messages = 0 }) =>
  h("div", { class: "chips" },
    records.map(({ id, failed }) => h("a", { class: failed ? "chip mono bad" : "chip mono", href: traceLink(id) }, shortId(id), failed && " failed")),
    messages > records.length && h("small", {}, `and ${number(messages - records.length)} more`));

/** @param {string} name @param {string} payload @returns {Promise<import("../actions.js").Report>} */
async function invoke(name, payload) {
  /** @type {Batch & {request_id: string, outcome: string, duration: number}} */
  const result = await call("POST", `${functionPath(name)}/invoke`, { payload });
  const page = `/ui/${functionPath(name)}`;
  if (location.pathname === page) go(withQuery(page, { open: result.request_id }));
  const [words, tone] = resultOf(result);
  const text = `Invoked ${nameOf(name)}: ${words} after ${duration(result.duration)}.`;
  return tone === "good" ? text : { text, tone: "warning" };
}

/** The event that was last typed for each function. @type {Map<string, string>} */
export const lastEvents = new Map();

/** @param {string} name @param {string} event */
export function askToInvoke(name, event) {
  const content = field("Event, as JSON", h("textarea", { name: "payload", rows: 12, spellcheck: "false" }, event));
  ask({ title: `Invoke ${nameOf(name)}`, content, verb: "Invoke" }, ({ payload }) => {
    lastEvents.set(name, payload);
    return invoke(name, payload);
  });
}

/** @param {string} download a file's name @param {string} text */
function save(download, text) {
  const href = URL.createObjectURL(new Blob([text], { type: "application/json" }));
  h("a", { href, download }).click();
  URL.revokeObjectURL(href);
}
