// Shows the view that the address names, and keeps it up to date.

/** @import { Page, Status, View } from "./types.js" */
import { afterEachAction, onSubmit } from "./actions.js";
import { call, listen, Unreachable, useAnswers } from "./api.js";
import { setClock } from "./clock.js";
import { byId, h, show } from "./dom.js";
import { go, traceLink } from "./links.js";
import { learnNames, withLogicalIDs } from "./names.js";
import { ignoreRepeats } from "./once.js";
import { empty } from "./parts.js";
import { connection, navigation } from "./sidebar.js";
import { bucket } from "./views/bucket.js";
import { bus } from "./views/bus.js";
import { experiment } from "./views/experiment.js";
import { lambda } from "./views/function.js";
import { overview } from "./views/overview.js";
import { parameters, secrets } from "./views/parameters.js";
import { queue } from "./views/queue.js";
import { table } from "./views/table.js";
import { timeline } from "./views/timeline.js";
import { trace } from "./views/trace.js";

/** @type {Map<string, View>} */
const views = new Map(Object.entries({
  "": overview, timeline, trace, experiment, queues: queue, functions: lambda, tables: table, buckets: bucket, buses: bus, parameters, secrets,
}));

/** @type {Status | undefined} */
let status;
/** What the view is drawn from, which grows old while it is frozen. @type {{status: Status, answers: Map<string, unknown>} | undefined} */
let shown;
/** @type {Page & {path: string, search: string} | undefined} */
let page;
let connected = false;
let frozen = false; // the user has frozen the view, that it can be read and clicked
let loads = 0; // counts loads, so that only the latest is shown
let busy = false;
let stale = false;

const isLive = () => connected && !frozen;

/** @param {Status} current @returns {Promise<Page>} */
async function open(current) {
  const [, , section = "", name = ""] = location.pathname.split("/");
  try {
    const view = views.get(section);
    if (!view) throw new Error(`The dashboard has no page ${location.pathname}.`);
    return await view(current, new URLSearchParams(location.search), decodeURIComponent(name));
  } catch (error) {
    if (error instanceof Unreachable && page?.path === location.pathname) return page; // the sidebar says that it is stale
    const reason = withLogicalIDs(/** @type {Error} */ (error).message);
    return { title: "Nothing to show", draw: () => empty("Nothing to show", reason, h("a", { href: "/ui/" }, "Go to the overview")) };
  }
}

/** @param {boolean} afresh is false to reuse what the view was last drawn from */
async function load(afresh) {
  const current = afresh ? status && { status, answers: new Map() } : shown;
  if (!current) return;
  useAnswers(current.answers);
  const turn = ++loads;
  const { pathname: path, search } = location;
  const opened = await open(current.status);
  if (turn !== loads) return;
  shown = current;
  const previous = page;
  page = { ...opened, path, search };
  document.title = `${page.title} · sluice`;
  show(byId("nav"), navigation(current.status));
  draw();
  if (previous?.path !== path) byId("nav").querySelector("[aria-current]")?.scrollIntoView({ block: "nearest", inline: "nearest" });
  if (previous && previous.path !== path) {
    byId("view").focus({ preventScroll: true });
    scrollTo(0, 0);
  }
  if (previous && previous.path + previous.search !== path + search) resetSearches();
}

// Each search box shows what the new address searches for, and not what was left in it.
function resetSearches() {
  const traced = new URLSearchParams(location.search).getAll("message");
  byId("search").querySelector("input")?.setAttribute("value", traced.length === 1 ? traced[0] : "");
  for (const form of document.forms) if (form.role === "search") form.reset();
}

// After a load, this waits four times as long as the load took, so that the dashboard does not slow a busy server.
async function refresh() {
  stale = true;
  if (busy) return;
  busy = true;
  while (stale && isLive()) {
    stale = false;
    const start = performance.now();
    await load(true);
    await new Promise((resume) => setTimeout(resume, 4 * (performance.now() - start)));
  }
  busy = false;
}

let frame = 0;

// A page with a countdown or a growing bar says so by data-moving, and is drawn again shortly.
function draw() {
  if (!page) return;
  clearTimeout(frame);
  const start = performance.now();
  show(byId("view"), h("div", { "data-key": page.path }, page.draw()));
  if (isLive() && document.querySelector("[data-moving]")) frame = setTimeout(draw, 100 + 8 * (performance.now() - start));
}

/** @param {Status} latest */
function setStatus(latest) {
  status = latest;
  setClock(status.now);
  learnNames(status);
}

function update() {
  show(byId("connection"), connection(connected ? status : undefined, frozen, () => {
    frozen = !frozen;
    loads++; // discards any load that is in progress
    update();
  }));
  document.body.classList.toggle("offline", !connected);
  refresh();
}

listen((pushed) => {
  connected = pushed !== undefined;
  if (pushed) setStatus(pushed);
  update();
});

afterEachAction(async () => {
  try {
    setStatus(await call("GET", "status"));
  } catch {
    return; // the sidebar says that the server is gone
  }
  await load(true);
});
ignoreRepeats();
addEventListener("popstate", () => load(!frozen || page?.path !== location.pathname));
addEventListener("resize", draw);

addEventListener("click", (event) => {
  const link = /** @type {Element} */ (event.target).closest("a[href^='/ui/']");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  go(link.getAttribute("href") ?? "");
});

addEventListener("keydown", (event) => {
  if (event.key !== "/" || /** @type {Element} */ (event.target).matches("input, textarea, select")) return;
  event.preventDefault();
  byId("search").querySelector("input")?.focus();
});

byId("search").onsubmit = onSubmit((values) => go(traceLink(values.message.trim())));
