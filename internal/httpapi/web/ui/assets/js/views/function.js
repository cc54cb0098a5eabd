/** @import { Invocation, InvocationDetail } from "../message-types.js" */
/** @import { Charts, View } from "../types.js" */
import { act, ask, toast } from "../actions.js";
import { call, get } from "../api.js";
import { workCharts, workOf } from "../charts.js";
import { instant } from "../clock.js";
import { formatted, plain } from "../code.js";
import { h } from "../dom.js";
import { functionFigures } from "../flow.js";
import { count, duration, excerpt, shortId, timeOfDay } from "../format.js";
import { functionPath, go, here, withQuery } from "../links.js";
import { badge, button, empty, field, heading, listRow } from "../parts.js";

/** The invocation that is open. It stays, though a busy function soon pushes it off the list. @type {InvocationDetail | undefined} */
let opened;
let lastEvent = "{}";

/** @type {View} */
export async function lambda(status, query, name) {
  const f = status.functions.find((f) => f.name === name);
  if (!f) throw new Error(`There is no function "${name}".`);
  const path = functionPath(name);
  /** @type {[{invocations: Invocation[]}, Charts]} */
  const [{ invocations }, charts] = await Promise.all([get(`${path}/invocations`), get("charts")]);
  const wanted = query.get("open");
  const listed = invocations.find((run) => run.request_id === wanted);
  if (listed && listed.start !== opened?.start) opened = await get(`${path}/invocations/${listed.request_id}`);
  const open = opened?.request_id === wanted ? opened : undefined;
  const newest = invocations.toSorted((a, b) => instant(b.start) - instant(a.start));
  const rows = open && !listed ? [open, ...newest] : newest;
  const invokeButton = () => button("Invoke", () => askToInvoke(name, lastEvent), "primary");

  /** @param {Invocation} run */
  const row = (run) => {
    const isOpen = run.request_id === open?.request_id && run.start === open.start;
    return listRow(run.request_id + run.start, here({ open: isOpen ? null : run.request_id }), cells(run), isOpen && detail(name, open));
  };
  return {
    title: name,
    draw: () => [
      heading(name, `Function · ${f.runtime} · timeout ${duration(f.timeout)}${f.has_code ? "" : " · has no code"}`, invokeButton()),
      h("section", { class: "card summary" },
        h("div", { class: "figures" }, functionFigures(f, charts)),
        h("div", { class: "charts" }, workCharts(workOf(charts, name)))),
      wanted && !open && h("p", { class: "note" }, `The invocation ${shortId(wanted)} is no longer kept. A message's trace still has its log.`),
      rows.length > 0
        ? h("ol", { class: "card list invocations", "data-key": "invocations" }, rows.map(row))
        : empty("No invocations yet", "Invoke it by hand, or send a message to a queue that feeds it.", invokeButton()),
    ],
  };
}

/** @param {Invocation} run */
const cells = (run) => [
  h("b", { class: "mono" }, shortId(run.request_id)),
  h("span", { class: "clip body" },
    run.queue ? `${count(run.messages ?? 0, "message")} from ${run.queue}` : "invoked directly",
    run.error && h("span", { class: "error" }, ` · ${excerpt(run.error)}`)),
  h("small", {}, timeOfDay(run.start)),
  h("span", { class: "state" },
    h("small", {}, run.init_duration ? `${duration(run.init_duration)} init + ` : "", `${duration(run.duration)} `),
    badge(run.outcome, run.outcome === "returned" ? "good" : "bad")),
];

/** @param {string} name @param {InvocationDetail} run */
const detail = (name, run) => [
  h("div", {}, h("h3", {}, "Event"), formatted(run.event)),
  h("div", {},
    h("h3", {}, "Response"), formatted(run.response || " "),
    h("h3", {}, "Log"), run.log ? plain(run.log) : h("p", { class: "note" }, "The handler printed nothing."),
    h("div", { class: "actions" },
      button("Replay", () => {
        toast(`Invoking ${name}…`, "waiting");
        act(() => invoke(name, run.event));
      }),
      button("Edit and invoke", () => askToInvoke(name, run.event)),
      button("Save the event", () => save(`${name}-${shortId(run.request_id)}.json`, run.event)))),
];

/** @param {string} name @param {string} payload */
async function invoke(name, payload) {
  /** @type {{request_id: string, outcome: string, duration: number}} */
  const result = await call("POST", `${functionPath(name)}/invoke`, { payload });
  const page = `/ui/${functionPath(name)}`;
  if (location.pathname === page) go(withQuery(page, { open: result.request_id }));
  return `Invoked ${name}: ${result.outcome} after ${duration(result.duration)}.`;
}

/** @param {string} name @param {string} event */
function askToInvoke(name, event) {
  const content = field("Event, as JSON", h("textarea", { name: "payload", rows: 12, spellcheck: "false" }, event));
  ask({ title: `Invoke ${name}`, content, verb: "Invoke" }, ({ payload }) => invoke(name, (lastEvent = payload)));
}

/** @param {string} download a file's name @param {string} text */
function save(download, text) {
  const href = URL.createObjectURL(new Blob([text], { type: "application/json" }));
  h("a", { href, download }).click();
  URL.revokeObjectURL(href);
}
