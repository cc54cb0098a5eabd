/** @import { Status } from "./types.js" */

/** The server has refused a request. */
export class Refusal extends Error {
  /** @param {{error: string, code?: string, arn?: string}} answer */
  constructor({ error, code, arn }) {
    super(error);
    this.code = code;
    this.arn = arn;
  }
}

/** The server has not answered, so a request may or may not have taken effect. */
export class Unreachable extends Error {
  constructor() {
    super(`sluice does not answer at ${location.host}. Start sluice serve again, and this page reconnects by itself.`);
  }
}

/**
 * Calls the API. It throws a Refusal or an Unreachable.
 * @template T
 * @param {string} method
 * @param {string} path after /api/
 * @param {object} [body]
 * @returns {Promise<T>}
 */
export async function call(method, path, body) {
  let response, text;
  try {
    response = await fetch(`/api/${path}`, { method, body: JSON.stringify(body) });
    text = await response.text();
  } catch {
    throw new Unreachable();
  }
  const isJSON = response.headers.get("Content-Type") === "application/json";
  if (!isJSON) throw new Refusal({ error: `${location.host} answers ${response.status}: ${text.slice(0, 300)}` });
  if (!response.ok) throw new Refusal(JSON.parse(text));
  return JSON.parse(text);
}

/** By path. @type {Map<string, unknown>} */
let answers = new Map();

/**
 * Says which answers get may reuse, and where it keeps new ones. A frozen view reuses
 * those that it was drawn from, so opening a row leaves its list as it was.
 * @param {Map<string, unknown>} known
 */
export function useAnswers(known) {
  answers = known;
}

/**
 * Gets something for a view to show. Use call for an answer that must be current.
 * @template T
 * @param {string} path
 * @returns {Promise<T>}
 */
export async function get(path) {
  const known = answers;
  if (!known.has(path)) known.set(path, await call("GET", path));
  return /** @type {T} */ (known.get(path));
}

/** @type {{seq: number, answers: Map<string, unknown>}} */
let cache = { seq: -1, answers: new Map() };

/**
 * Gets an answer that depends only on the journal, and does not ask again until that has grown.
 * @template T
 * @param {string} path
 * @param {Status} status
 * @returns {Promise<T>}
 */
export async function getHistory(path, { seq }) {
  if (cache.seq !== seq) cache = { seq, answers: new Map() };
  const known = cache.answers;
  if (!known.has(path)) known.set(path, await call("GET", path));
  return /** @type {T} */ (known.get(path));
}

/**
 * Calls listener with each status that the server pushes, and with undefined when the
 * connection is lost. A browser allows few connections to a host, so a hidden tab disconnects.
 * @param {(status: Status | undefined) => void} listener
 */
export function listen(listener) {
  /** @type {EventSource | undefined} */
  let stream;
  const connect = () => {
    stream?.close();
    if (document.hidden) return;
    stream = new EventSource("/api/stream");
    stream.onmessage = (event) => listener(JSON.parse(event.data));
    stream.onerror = () => listener(undefined);
  };
  document.addEventListener("visibilitychange", connect);
  connect();
}
