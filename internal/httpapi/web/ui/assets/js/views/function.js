/** @import { Invocation, InvocationDetail } from "../message-types.js" */
/** @import { Charts, View } from "../types.js" */
import { get, Refusal } from "../api.js";
import { invocationLink } from "../calls.js";
import { sum, workCharts, workOf } from "../charts.js";
import { instant } from "../clock.js";
import { h } from "../dom.js";
import { functionFigures } from "../flow.js";
import { duration, number, sentence } from "../format.js";
import { functionPath, withQuery } from "../links.js";
import { nameOf } from "../names.js";
import { button, empty, figure, heading, listRow } from "../parts.js";
import { revealer } from "../reveal.js";
import { sampleEvent } from "../sample.js";
import { askToInvoke, cells, detail, isSameRun, lastEvents } from "./invocation.js";

/** @type {View} */
export async function lambda(status, query, name) {
  const f = status.functions.find((f) => f.name === name);
  if (!f) throw new Error(`There is no function "${name}".`);
  const path = functionPath(name);
  const reveal = revealer(".invocations li:has(> .detail)");
  /** @type {[{invocations: Invocation[]}, Charts]} */
  const [{ invocations }, charts] = await Promise.all([get(`${path}/invocations`), get("charts")]);
  const latest = invocations.toSorted((a, b) => instant(b.start) - instant(a.start));
  const { run: open, refusal } = await openInvocation(path, query, latest);
  const rows = rowsAround(open, name, latest);
  const isBehind = latest.some((run) => !rows.some((row) => isSameRun(run, row)));
  const work = workOf(charts, name);
  const failedMessages = sum(work.failed_messages);
  const invokeButton = () => button("Invoke", async () => askToInvoke(name, lastEvents.get(name) ?? await sampleEvent(name)), "primary");

  /** @param {Invocation} run */
  const row = (run) => {
    const key = `${run.request_id} ${instant(run.start)}`;
    return open && isSameRun(run, open) ? listRow(key, `/ui/${path}`, cells(open), detail(name, open, status)) : listRow(key, invocationLink(name, run), cells(run), false);
  };
  const draw = () => {
    reveal();
    return [
      heading(nameOf(name), `Function · ${f.runtime} · timeout ${duration(f.timeout)}${f.has_code ? "" : " · has no code"}`, invokeButton()),
      h("section", { class: "card summary" },
        h("div", { class: "figures" }, functionFigures(f, charts), failedMessages > 0 && figure("failed items", number(failedMessages), "bad")),
        h("div", { class: "charts" }, workCharts(work))),
      refusal && h("p", { class: "caution" }, sentence(refusal)),
      rows.length > 0
        ? [
          h("p", { class: "note" }, isBehind ? ["The list waits while a row is open. ", h("a", { href: `/ui/${path}` }, "Show newer")] : "The latest invocations, newest first."),
          h("ol", { class: "card list invocations", "data-key": "invocations" }, rows.map(row)),
        ]
        : empty("No invocations yet", "Invoke it by hand, or send a message to a queue that feeds it.", invokeButton()),
    ];
  };
  return { title: nameOf(name), draw };
}

/** The invocation that was last open, and the rows of its request at that time. @type {{path: string, rows: string, run: InvocationDetail} | undefined} */
let opened;

/**
 * Fetches the invocation that the address names. One that has ended is fetched again only if the list
 * has news of it, since its event may be large, and the server soon forgets that on a busy function.
 * @param {string} base the path of its function @param {URLSearchParams} query @param {Invocation[]} latest
 * @returns {Promise<{run?: InvocationDetail, refusal?: string}>}
 */
async function openInvocation(base, query, latest) {
  const id = query.get("open");
  if (!id) return {};
  const path = withQuery(`${base}/invocations/${encodeURIComponent(id)}`, { at: query.get("at") });
  const listed = latest.filter((run) => run.request_id === id);
  const rows = JSON.stringify(listed);
  const known = opened?.path === path ? opened : undefined;
  if (known?.run.outcome && (known.rows === rows || !listed.some((run) => isSameRun(run, known.run)))) return known;
  try {
    opened = { path, rows, run: await get(path) };
    return opened;
  } catch (error) {
    if (error instanceof Refusal) return { refusal: error.message };
    throw error;
  }
}

/** The list as it was last shown. @type {{name: string, rows: Invocation[]} | undefined} */
let shown;

/**
 * Returns the rows to show. While one is open they stay as they were, or new ones would push it away.
 * @param {Invocation | undefined} open @param {string} name @param {Invocation[]} latest
 */
function rowsAround(open, name, latest) {
  /** @param {Invocation[]} rows */
  const hasOpen = (rows) => rows.some((run) => isSameRun(run, open));
  if (shown?.name !== name || !hasOpen(shown.rows)) shown = { name, rows: open && !hasOpen(latest) ? [open, ...latest] : latest };
  return shown.rows;
}
