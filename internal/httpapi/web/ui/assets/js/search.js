// The server pauses a search after a moment, and says where to continue. A view shows that
// first answer. If the reader asks for more, it gathers answers until it has enough.

/** @import { Continued } from "./message-types.js" */
import { h } from "./dom.js";
import { here } from "./links.js";

/**
 * @template {Continued} Answer
 * @param {(after: Continued["next"], found: number) => Promise<Answer>} fetchAnswer
 * @param {(answer: Answer) => number} sizeOf
 * @param {number} wanted is 0 for the first answer alone
 * @returns {Promise<Answer[]>} at least one
 */
export async function gather(fetchAnswer, sizeOf, wanted) {
  const address = location.href;
  const answers = [await fetchAnswer(undefined, 0)];
  for (let found = 0; ;) {
    const last = answers[answers.length - 1];
    found += sizeOf(last);
    if (!last.next || found >= wanted || location.href !== address) return answers;
    answers.push(await fetchAnswer(last.next, found));
  }
}

/**
 * Links to this view with more matches. It says that it is searching until the view is next drawn.
 * @param {string} text @param {number} wanted
 */
export function gatherLink(text, wanted) {
  /** @param {Event} event */
  const onclick = (event) => /** @type {Element} */ (event.currentTarget).classList.add("searching");
  return h("a", { href: here({ wanted }), onclick }, text);
}
