// Draws stories on one time axis, a row each.

/** @import { Story } from "../message-types.js" */
/** @import { Child } from "../dom.js" */
/** @import { Scale } from "./scale.js" */
/** @import { Bar, Mark, Shapes } from "./shapes.js" */
import { callSummary, callsByRun } from "../calls.js";
import { instant, now } from "../clock.js";
import { byId, h, svg } from "../dom.js";
import { count, excerpt, shortId, timeOfDay } from "../format.js";
import { here, traceLink } from "../links.js";
import { labelOfARN } from "../names.js";
import { badge } from "../parts.js";
import { drawAxis, percent } from "./axis.js";
import { scaleOf } from "./scale.js";
import { callKinds, extentOf, shapesOf } from "./shapes.js";

const laneHeight = 28;
const inset = 7; // above a row's first lane, and below its last
const [bandHeight, runHeight] = [24, 14];

const fateTones = { succeeded: "good", dead_lettered: "bad", lost: "bad", filtered: "", unfinished: "" };

/** @param {Story} story */
export const verdict = (story) => [
  badge(story.fate.replace("_", "-"), fateTones[story.fate]), " ",
  story.duplicates > 0 && badge(count(story.duplicates, "duplicate"), "duplicate"),
];

/** @param {number} lane */
const middleOf = (lane) => inset + (lane + 0.5) * laneHeight;

// The columns beside the axis are as in timeline.css.
const axisWidth = () => Math.max(200, byId("view").clientWidth - (innerWidth > 860 ? 440 : 50));

// The end of a run can take this long to reach the page. A running bar does not grow
// until then, or a busy server's quick runs would be drawn far too long.
const updateDelay = 1000;

/**
 * @param {Story[]} stories at least one
 * @param {{fetchedAt?: string, offersCalls?: boolean}} [options] offersCalls is false if the page lists them elsewhere
 */
export function drawTimeline(stories, { fetchedAt, offersCalls = true } = {}) {
  const time = fetchedAt && now() - instant(fetchedAt) < updateDelay ? instant(fetchedAt) : now();
  const rows = stories.map((story) => shapesOf(story, time));
  const moving = rows.some((row) => row.moving);
  const width = axisWidth();
  const scale = scaleOf([...rows.flatMap(extentOf), ...(moving ? [{ from: time, to: time }] : [])], width);
  const present = moving && scale.x(time);
  const start = stories.flatMap((story) => story.steps[0]?.time ?? []).sort((a, b) => instant(a) - instant(b))[0];
  return h("section", { class: "card timeline", "aria-label": "Timeline", "data-key": "timeline", "data-moving": moving },
    h("div", { class: "axis", "aria-hidden": "true" }, h("span", {}, start && `from ${timeOfDay(start)}`), drawAxis(scale, width, present)),
    h("div", { class: "rows" },
      backdrop(scale, present),
      stories.map((story, i) =>
        h("div", { class: "story", "data-key": story.id },
          h("a", { class: "row", href: traceLink(story.id) },
            h("span", { class: "who" },
              h("span", { class: "clip" }, h("b", { class: "mono" }, shortId(story.id)), " ", h("small", {}, labelOfARN(story.arn))),
              story.partial ? h("small", {}, "its beginning is not shown") : h("span", { class: "clip mono body" }, excerpt(story.body))),
            track(rows[i], scale, width),
            h("span", { class: "verdict" }, verdict(story))),
          offersCalls && callsUnderRow(story)))),
    legend(rows, scale, width));
}

/** The address says whose calls are listed. @param {Story} story */
function callsUnderRow(story) {
  const summary = callSummary(story);
  const isOpen = new URLSearchParams(location.search).get("calls") === story.id;
  return summary && [
    h("a", { class: "toggle", href: here({ calls: isOpen ? null : story.id }), "aria-expanded": String(isOpen) }, summary),
    isOpen && callsByRun(story),
  ];
}

/** @param {Scale} scale @param {number | false} present */
function backdrop({ ticks, folds }, present) {
  /** @param {number} x @param {string} kind */
  const rule = (x, kind) => svg("line", { class: kind, x1: percent(x), x2: percent(x), y2: "100%" });
  return h("div", { class: "backdrop", "aria-hidden": "true" },
    svg("svg", { class: "track" },
      ticks.map(({ x }) => rule(x, "grid")),
      folds.map(({ left, right }) => svg("rect", { class: "fold", x: percent(left), width: percent(right - left), height: "100%" })),
      present !== false && rule(present, "now")));
}

/** @param {Shapes} shapes @param {Scale} scale @param {number} width */
function track(shapes, scale, width) {
  const [{ lanes, life, bands, runs, overruns, marks, calls, links }, { x }] = [shapes, scale];
  /** @param {Bar} bar @param {number} height */
  const box = ({ from, to, lane }, height) =>
    ({ x: percent(x(from)), width: percent(Math.max(x(to) - x(from), 300 / width)), y: middleOf(lane) - height / 2, height });
  /** @param {Bar} bar @param {number} height */
  const rect = (bar, height) => svg("rect", { class: bar.kind, rx: 3, ...box(bar, height) }, svg("title", {}, bar.title));
  /** @param {Bar} bar */
  const label = ({ from, to, lane, kind, labels = [] }) => {
    const room = ((x(to) - x(from)) * width) / 100 - 14;
    const text = labels.find((t) => t.length * 5.5 < room);
    return text && svg("text", { class: kind === "overrun" ? "label over" : "label", x: percent(x(from)), dx: 8, y: middleOf(lane) + 3.5 }, text);
  };
  return svg("svg", { class: "track", height: lanes * laneHeight + 2 * inset, "aria-hidden": "true" },
    svg("line", { class: "life", x1: percent(x(life.from)), x2: percent(x(life.to)), y1: middleOf(0), y2: middleOf(0) }),
    bands.map((band) => rect(band, bandHeight)),
    links.map(({ at, lanes: [a, b] }) => svg("line", { class: "link", x1: percent(x(at)), x2: percent(x(at)), y1: middleOf(a), y2: middleOf(b) })),
    runs.map((run) => rect(run, runHeight)),
    wideColdStarts(shapes, scale, width).map((coldStart) => rect(coldStart, runHeight)),
    overruns.map((overrun) => rect(overrun, runHeight)),
    [...runs, ...overruns].map(label),
    marks.map(({ at, lane, kind, title }) =>
      svg("use", { class: `mark ${kind}`, href: `#${kind}`, x: percent(x(at)), y: middleOf(lane) - (kind === "heartbeat" ? bandHeight / 2 : 0) },
        svg("title", {}, title))),
    // A run may make a thousand calls, and one mark at each pixel is enough.
    [...new Map(calls.map((call) => [`${call.lane} ${Math.round((x(call.at) * width) / 100)}`, call])).values()]
      .sort((a, b) => callKinds.indexOf(a.kind) - callKinds.indexOf(b.kind))
      .map((call) => callMark(call, percent(x(call.at)), middleOf(call.lane) + runHeight / 2 + 3)));
}

/** @param {Shapes} shapes @param {Scale} scale @param {number} width */
const wideColdStarts = ({ coldStarts }, { x }, width) => coldStarts.filter(({ from, to }) => ((x(to) - x(from)) * width) / 100 > 4);

/** @param {Pick<Mark, "kind" | "title">} call @param {string | number} x @param {number} y of its middle */
function callMark({ kind, title }, x, y) {
  const size = kind === "repeated-write" ? 10 : 6;
  const transform = `translate(${-size / 2} ${-size / 2})`;
  return svg("rect", { class: `call ${kind}`, x, y, width: size, height: size, rx: 1, transform }, svg("title", {}, title));
}

/**
 * Lists only the symbols that the timeline uses.
 * @param {Shapes[]} rows @param {Scale} scale @param {number} width of the axis
 */
function legend(rows, scale, width) {
  /** @param {string} text @param {number} width @param {Child} picture */
  const key = (text, width, picture) => h("li", {}, svg("svg", { width, height: 18, "aria-hidden": "true" }, picture), text);
  /** @param {string} kind @param {number} [height] */
  const swatch = (kind, height = 12) => svg("rect", { class: kind, x: 1, y: 9 - height / 2, width: 24, height, rx: 3 });
  const marks = new Set(rows.flatMap((row) => row.marks.map((mark) => mark.kind)));
  return h("ul", { class: "legend" },
    key("visibility timeout", 26, swatch("band", 16)),
    key("run", 26, swatch("run")),
    rows.some((row) => row.overruns.length > 0) && key("overrun", 26, swatch("overrun")),
    rows.some((row) => row.runs.some((run) => run.kind.includes("duplicate"))) && key("duplicate", 26, swatch("run duplicate")),
    rows.some((row) => wideColdStarts(row, scale, width).length > 0) && key("cold start", 26, [swatch("run"), swatch("cold-start")]),
    scale.folds.length > 0 && key("idle or skipped", 26, swatch("fold", 16)),
    [...marks].sort().map((kind) => key(kind, 18, svg("use", { class: `mark ${kind}`, href: `#${kind}`, x: 9, y: 9 }))),
    callKinds.filter((kind) => rows.some((row) => row.calls.some((call) => call.kind === kind)))
      .map((kind) => key(kind.replace("-", " "), 12, callMark({ kind, title: "" }, 6, 9))));
}
