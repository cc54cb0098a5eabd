// The API's answers about messages and invocations. types.js has the conventions.

/**
 * @typedef {object} Story
 * @property {string} id
 * @property {string[]} [new_ids]
 * @property {string} queue
 * @property {string} arn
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
 * @property {number} [duration] without its cold start
 * @property {number} [init_duration]
 * @property {number} batch_size
 * @property {Call[]} [calls]
 * @property {number} [calls_omitted]
 * @property {boolean} [duplicate]
 * @property {number[]} [overlaps]
 * @property {string} [outcome]
 * @property {boolean} [failed]
 * @property {string} [error]
 */

/**
 * @typedef {object} Call
 * @property {string} at
 * @property {string} service
 * @property {string} action
 * @property {{resource: string, keys?: string[]}[]} [accesses]
 * @property {boolean} [write]
 * @property {string} used
 * @property {string} result
 * @property {string} [tone]
 * @property {"call" | "possible-write" | "write"} [repeat]
 * @property {number} [repeat_of] the place of a receive in the story, from 1
 */

/** @typedef {{time: string, kind: string, receive?: number, tone?: string, repeat?: string, text: string, log?: string}} Step */
/** @typedef {{now: string, stories: Story[], more: boolean, since?: string}} Timeline */

/** @typedef {{next?: string | number, more?: boolean}} Continued an answer to a search, which has paused if it has next and not more */
/** @typedef {Continued & {matches: Story[], dropped?: number, since?: string}} Trace */
/** @typedef {Continued & {messages: Message[]}} Messages */
/** @typedef {{status: string, moved: number, to_move: number, problem?: string, blocker?: string}} RedriveTask */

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

/** @typedef {{messages?: number, failed_messages?: number, verdict?: string}} Batch */

/**
 * @typedef {object} InvocationFacts
 * @property {string} request_id
 * @property {string} start
 * @property {number} duration
 * @property {number} [init_duration]
 * @property {string} [outcome] is absent while it runs
 * @property {string} [error]
 * @property {string} [queue_arn]
 */

/** @typedef {InvocationFacts & Batch} Invocation */

/**
 * @typedef {object} InvocationContents
 * @property {boolean} kept whether it has its event and response
 * @property {string} event
 * @property {string} response
 * @property {string} log
 * @property {string} [verdict_detail]
 * @property {Call[]} [calls]
 * @property {number} [calls_omitted]
 * @property {{id: string, failed?: boolean}[]} [records]
 * @property {Invocation[]} [attempts]
 */

/** @typedef {Invocation & InvocationContents} InvocationDetail */

export {};
