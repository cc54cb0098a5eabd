// Keeps one gesture from acting twice.

/**
 * Makes an event handler that ignores its element until the promise of its last call has settled.
 * The element is not disabled, since that would take the focus from it.
 * @param {(event: Event) => unknown} handler
 * @returns {(event: Event) => Promise<void>}
 */
export const oneAtATime = (handler) => async (event) => {
  event.preventDefault();
  const element = /** @type {Element} */ (event.currentTarget);
  if (element.hasAttribute("aria-busy")) return;
  element.setAttribute("aria-busy", "true");
  try {
    await handler(event);
  } finally {
    element.removeAttribute("aria-busy");
  }
};

/**
 * Drops the second click of a double click, and the repeats of a held Enter. A quick action is over
 * before they come, and another control may by then be in the place of the first.
 */
export function ignoreRepeats() {
  /** @param {Event} event */
  const drop = (event) => {
    event.preventDefault();
    event.stopPropagation();
  };
  /** @param {Event} event @param {string} selector */
  const isIn = (event, selector) => /** @type {Element} */ (event.target).closest(selector) !== null;
  addEventListener("click", (event) => event.detail > 1 && isIn(event, "button, a") && drop(event), { capture: true });
  addEventListener("keydown", (event) => event.repeat && event.key === "Enter" && !isIn(event, "textarea") && drop(event), { capture: true });
}
