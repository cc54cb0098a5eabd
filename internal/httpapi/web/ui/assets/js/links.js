/** @import { Queue, Status, Table } from "./types.js" */

/**
 * Adds to a path the parameters that have a value.
 * @param {string} path
 * @param {Record<string, string | number | null | undefined>} parameters
 */
export function withQuery(path, parameters) {
  const query = new URLSearchParams();
  for (const [name, value] of Object.entries(parameters)) if (value) query.set(name, String(value));
  return query.size ? `${path}?${query}` : path;
}

/**
 * Returns this page's address with some parameters changed.
 * @param {Parameters<typeof withQuery>[1]} changes
 */
export const here = (changes) =>
  withQuery(location.pathname, { ...Object.fromEntries(new URLSearchParams(location.search)), ...changes });

/**
 * Returns what the API knows a queue or a table by: its name or, in another region or account, its ARN.
 * @param {Queue | Table} resource
 * @param {Status} status
 */
export const addressOf = ({ name, arn }, { region, account }) => (arn.includes(`:${region}:${account}:`) ? name : arn);

/** @param {Queue} queue @param {Status} status */
export const queuePath = (queue, status) => `queues/${encodeURIComponent(addressOf(queue, status))}`;

/** @param {string} name */
export const functionPath = (name) => `functions/${encodeURIComponent(name)}`;

/** @param {Table} table @param {Status} status */
export const tablePath = (table, status) => `tables/${encodeURIComponent(addressOf(table, status))}`;

/** @param {string} name */
export const bucketPath = (name) => `buckets/${encodeURIComponent(name)}`;

/** @param {string} name */
export const busPath = (name) => `buses/${encodeURIComponent(name)}`;

/**
 * Returns the address of the view that shows a resource, or one item or object of it, if there is such a view.
 * @param {Status} status
 * @param {string} arn
 * @param {string} [key] as a call has it
 */
export function resourceLink(status, arn, key) {
  /** @template {{arn: string}} T @param {T[] | undefined} all */
  const find = (all) => all?.find((r) => r.arn === arn.replace(/\/index\/[^/]+$/, ""));
  const [queue, lambda, table] = [find(status.queues), find(status.functions), find(status.tables)];
  const [bucket, bus] = [find(status.buckets), find(status.buses)];
  if (queue) return `/ui/${queuePath(queue, status)}`;
  if (lambda) return `/ui/${functionPath(lambda.name)}`;
  if (bucket) return withQuery(`/ui/${bucketPath(bucket.name)}`, { open: key });
  if (bus) return `/ui/${busPath(bus.name)}`;
  if (table) {
    const isWholeKey = table.key.every((name) => key?.includes(`${JSON.stringify(name)}:`)); // a query has only a part
    return withQuery(`/ui/${tablePath(table, status)}`, isWholeKey ? { open: key } : { contains: key?.slice(1, -1) });
  }
  const [, parameter, secret] = /:ssm:.*?:parameter\/(.+)|:secretsmanager:.*?:secret:(.+)-.{6}$/.exec(arn) ?? [];
  if (parameter && status.has_parameters) return withQuery("/ui/parameters", { contains: parameter });
  if (secret && status.has_secrets) return withQuery("/ui/secrets", { contains: secret });
  return undefined;
}

/** @param {string[]} messages ids, or text in a body */
export const traceLink = (...messages) => `/ui/trace?${new URLSearchParams(messages.map((m) => ["message", m]))}`;

/**
 * Goes to another view, as the Back button would.
 * @param {string} address
 */
export function go(address) {
  history.pushState(null, "", address);
  dispatchEvent(new PopStateEvent("popstate"));
}
