import { call } from "./api.js";
import { functionPath } from "./links.js";

/**
 * Returns the SQS event in which a function's mapping would deliver one message.
 * @param {string} name
 */
export async function sampleEvent(name) {
  /** @type {{event: string}} */
  const { event } = await call("GET", `${functionPath(name)}/event`);
  return event;
}
