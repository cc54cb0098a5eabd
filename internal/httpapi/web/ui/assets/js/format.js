import { instant, now } from "./clock.js";

/** @param {number} n */
export const number = (n) => n.toLocaleString("en-US");

/** @param {number} n @param {string} one @param {string} [many] */
export const count = (n, one, many = `${one}s`) => `${number(n)} ${n === 1 ? one : many}`;

const [minute, hour, day] = [60, 3600, 86400];
const longestInSeconds = 5 * minute;

/**
 * Formats a duration: 250ms, 5.01s, 150s, 7m 29s, 4d 2h. It rounds as the server's
 * prose.Elapsed does, since a page shows the two side by side.
 * @param {number} seconds
 */
export function duration(seconds) {
  if (seconds <= 0) return "0s";
  if (seconds < 0.001) return "<1ms";
  /** @param {number} step in milliseconds */
  const rounded = (step) => (Math.round(Math.round(seconds * 1e9) / (step * 1e6)) * step) / 1000;
  if (rounded(1) < 1) return `${Math.round(rounded(1) * 1000)}ms`;
  if (seconds < longestInSeconds) return `${rounded(seconds < 10 ? 10 : 100)}s`;
  return inUnits(rounded(rounded(1000) < day ? 1000 : 60_000), 0);
}

/**
 * Formats a time since something began, to a fixed precision: 0.250s, 7m 29.250s.
 * @param {number} seconds @param {number} decimals
 */
export const elapsed = (seconds, decimals) =>
  seconds < longestInSeconds ? `${seconds.toFixed(decimals)}s` : inUnits(Number(seconds.toFixed(decimals)), decimals);

/** @param {number} seconds @param {number} decimals */
const inUnits = (seconds, decimals) =>
  [`${Math.floor(seconds / day)}d`, `${Math.floor((seconds % day) / hour)}h`, `${Math.floor((seconds % hour) / minute)}m`, `${(seconds % minute).toFixed(decimals)}s`]
    .filter((part) => parseFloat(part) > 0).join(" ");

/**
 * Formats a time, with its date unless that is today, both on sluice's clock and on the reader's.
 * @param {string} time
 */
export function timeOfDay(time) {
  const [then, today] = [new Date(instant(time)), new Date(now())];
  const clock = then.toLocaleTimeString("en-GB");
  if ([today, new Date()].every((date) => date.toDateString() === then.toDateString())) return clock;
  const year = then.getFullYear() === today.getFullYear() ? undefined : "numeric";
  return `${then.toLocaleDateString("en-GB", { day: "numeric", month: "short", year })}, ${clock}`;
}

/**
 * Returns enough of an id to find it by. It cuts only a UUID, since ids such as MessageID_1 differ at their ends.
 * @param {string} id
 */
export const shortId = (id) => (id.length === 36 ? id.slice(0, 8) : id);

/**
 * Returns as much of a text as one line could show.
 * @param {string} text
 */
export const excerpt = (text) => text.slice(0, 200).replace(/\s+/g, " ");

/**
 * Makes a sentence of a clause of the server's.
 * @param {string} clause
 */
export const sentence = (clause) => `${clause[0].toUpperCase()}${clause.slice(1)}.`;
