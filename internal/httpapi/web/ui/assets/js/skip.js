// The controls that move the server's clock.

/** @import { Report } from "./actions.js" */
/** @import { Status } from "./types.js" */
import { act, ask, onSubmit, toast } from "./actions.js";
import { call, Refusal } from "./api.js";
import { instant, now } from "./clock.js";
import { h } from "./dom.js";
import { count, duration } from "./format.js";
import { labelOfARN } from "./names.js";
import { badge, button, numberField } from "./parts.js";

/** @typedef {{skipped: number, given_up?: Record<string, number>, paused?: Record<string, number>}} Moved */

/** @param {Status} status */
export const clockControls = (status) =>
  h("form", { class: "card padded", onsubmit: onSubmit(({ seconds }) => skip(Number(seconds))) },
    h("h2", {}, "Clock ", status.skipped >= 1 && badge(`${duration(Math.round(status.skipped))} ahead`, "info")),
    h("div", { class: "fields" }, numberField("Advance by (s)", "seconds", { value: 30, step: "any", required: true })),
    h("div", { class: "actions" }, h("button", {}, "Advance"), button("Skip every wait", () => skip())));

/** @param {number} [seconds] without them, every wait is skipped */
const skip = (seconds) => act(async () => {
  const start = now();
  toast(`Skipping ahead, once no handler is running${seconds === undefined ? " and no outside consumer has a message" : ""}…`, "waiting");
  try {
    return await move(seconds, false);
  } catch (error) {
    if (!(error instanceof Refusal && error.code === "RetentionEnds")) throw error;
    /** @type {Status} */
    const stopped = await call("GET", "status");
    const left = seconds && Math.max(0, seconds - (instant(stopped.now) - start) / 1000);
    const queue = error.arn ? labelOfARN(error.arn) : "a queue";
    const content = h("p", {}, `A message in ${queue} would outlive the queue's retention period. If the clock goes on, SQS deletes it for good.`);
    ask({ title: "Let messages expire?", content, verb: "Skip anyway", danger: true }, () => move(left, true));
    return { text: `Stopped before a message in ${queue} would expire.`, tone: "warning" };
  }
});

/** @param {number | undefined} seconds @param {boolean} force @returns {Promise<Report>} */
async function move(seconds, force) {
  /** @type {Moved} */
  const { skipped, given_up: givenUp = {}, paused = {} } = await call("POST", seconds === undefined ? "drain" : "advance", { seconds, force });
  const left = [
    ...Object.entries(paused).map(([arn, n]) => `${labelOfARN(arn)} still has ${count(n, "message")}, since its mapping is paused.`),
    ...Object.entries(givenUp).map(([arn, n]) =>
      `Gave up retrying ${count(n, "message")} in ${labelOfARN(arn)}, which has no dead-letter queue. Retries go on in real time.`),
  ];
  const text = [skipped > 0 ? `Skipped ${duration(skipped)}.` : "There was no wait to skip.", ...left].join(" ");
  return left.length > 0 ? { text, tone: "warning" } : text;
}
