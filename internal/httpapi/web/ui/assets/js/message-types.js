// The API's answers about messages and invocations. types.js has the conventions.

/**
 * @typedef {object} Story
 * @property {string} id
 * @property {string[]} [new_ids]
 * @property {string} queue
 * @property {string} [group]
 * @property {string} body
 * @property {number} size
 * @property {boolean} [partial]
 * @property {"succeeded" | "dead_lettered" | "filtered" | "lost" | "unfinished"} fate
 * @property {number} deliveries
 * @property {number} duplicates
 * @property {Receive[]} receives
 * @property {Step[]} steps
 */

/**
 * @typedef {object} Receive
 * @property {number} count
 * @property {string} at
 * @property {string} [visible_at]
 * @property {string[]} [heartbeats]
 * @property {string[]} [throttles]
 * @property {boolean} [expired]
 * @property {Run} [run]
 */

/**
 * @typedef {object} Run
 * @property {string} function
 * @property {string} request_id
 * @property {string} start
 * @property {string} [end]
 * @property {boolean} [duplicate]
 * @property {number[]} [overlaps]
 * @property {string} [outcome]
 * @property {boolean} [failed]
 * @property {string} [error]
 */

/** @typedef {{time: string, kind: string, receive?: number, tone?: string, text: string, log?: string}} Step */
/** @typedef {{now: string, stories: Story[], more: boolean, since?: string}} Timeline */
/** @typedef {{matches: Story[], more?: boolean, next?: number, dropped?: number, since?: string}} Trace */

/**
 * @typedef {object} Message
 * @property {string} id
 * @property {"visible" | "in-flight" | "delayed"} state
 * @property {number} receive_count
 * @property {string} body
 * @property {Record<string, {data_type: string, string_value?: string, binary_value?: string}>} [attributes]
 * @property {string} [group]
 * @property {string} sent_at
 * @property {string} visible_at
 * @property {string} [dead_letter_source]
 */

/**
 * @typedef {object} Invocation
 * @property {string} request_id
 * @property {string} start
 * @property {number} duration
 * @property {number} [init_duration]
 * @property {string} outcome
 * @property {string} [error]
 * @property {string} [queue]
 * @property {number} [messages]
 */

/** @typedef {Invocation & {event: string, response: string, log: string}} InvocationDetail */

export {};
