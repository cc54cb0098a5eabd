// The API's answers, as far as the page reads them. docs/api.md describes each.
// A time is RFC 3339 text, and a span of time is in seconds.

/**
 * @typedef {object} Status
 * @property {string} now
 * @property {number} skipped
 * @property {number} seq
 * @property {string} region
 * @property {string} account
 * @property {Queue[]} queues
 * @property {Topic[]} topics
 * @property {Lambda[]} functions
 * @property {Mapping[]} mappings
 * @property {Table[]} [tables]
 * @property {Bucket[]} [buckets]
 * @property {Bus[]} [buses]
 * @property {boolean} [has_parameters]
 * @property {boolean} [has_secrets]
 * @property {Record<string, string>} [logical_ids]
 */

/**
 * @typedef {object} Queue
 * @property {string} name
 * @property {string} arn
 * @property {string} [label]
 * @property {boolean} fifo
 * @property {number} visibility
 * @property {number} retention
 * @property {string} [dlq]
 * @property {number} [max_receive]
 * @property {number} visible
 * @property {number} in_flight
 * @property {number} delayed
 * @property {number} oldest_age
 * @property {{status: string, moved: number, to_move: number, failure_reason?: string}} [redrive]
 */

/** @typedef {{name: string, arn: string, fifo: boolean, queues: string[], queue_arns: string[]}} Topic */
/** @typedef {{name: string, arn: string, key: string[], items: number}} Table */
/** @typedef {{name: string, arn: string}} Bucket */
/** @typedef {{name: string, arn: string, rules: number}} Bus */

/**
 * @typedef {object} Edge
 * @property {string} from
 * @property {string} to
 * @property {"subscription" | "notification" | "rule" | "mapping" | "dead-letter" | "on-success" | "on-failure" | "send" | "write" | "invoke"} kind
 * @property {string} [name]
 * @property {string} [filter]
 * @property {boolean} [disabled]
 */

/**
 * @typedef {object} Lambda
 * @property {string} name
 * @property {string} arn
 * @property {string} runtime
 * @property {number} timeout
 * @property {number} [reserved_concurrency]
 * @property {boolean} has_code
 * @property {number} running
 */

/**
 * @typedef {object} Mapping
 * @property {string} uuid
 * @property {string} queue
 * @property {string} queue_arn
 * @property {string} function
 * @property {boolean} enabled
 * @property {number} batch_size
 * @property {number} batch_window
 * @property {string[]} [filters]
 * @property {number} running
 * @property {number} limit
 */

/** @typedef {{invocations: number[], errors: number[], throttles: number[], longest: number[], failed_messages: number[]}} Work */
/** @typedef {{step: number, points: number, depths: Record<string, number[]>, functions: Record<string, Work>}} Charts */

/**
 * @typedef {object} Finding
 * @property {string} code
 * @property {"harm" | "risk" | "advice"} severity
 * @property {string} [queue]
 * @property {string} [arn]
 * @property {string} [label]
 * @property {string} [function]
 * @property {string} [mapping]
 * @property {string} summary
 * @property {{name: string, value: number, unit?: string}[]} [evidence]
 * @property {string} [detail]
 * @property {string[]} [messages]
 * @property {{text: string, command?: string, flag?: string}} fix
 */

/**
 * A view fetches what it shows, and returns a page that can be drawn any number of times.
 * @typedef {(status: Status, query: URLSearchParams, name: string) => Promise<Page>} View
 * @typedef {{title: string, draw: () => import("./dom.js").Child}} Page
 */

export {};
