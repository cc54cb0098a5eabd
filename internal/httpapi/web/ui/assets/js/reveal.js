// Brings what an address has opened onto the screen, once, so that updates leave the reader's scrolling alone.

let revealed = false;
addEventListener("popstate", () => (revealed = false));

/**
 * Returns a function for a view's draw to call. It scrolls to an element, and moves the focus to its first link.
 * @param {string} selector
 */
export function revealer(selector) {
  const address = location.href;
  return () => queueMicrotask(() => {
    const element = !revealed && address === location.href && document.querySelector(selector);
    if (!element) return;
    revealed = true;
    element.scrollIntoView({ block: element.clientHeight > innerHeight ? "start" : "nearest" });
    if (!element.contains(document.activeElement)) element.querySelector("a")?.focus({ preventScroll: true });
  });
}
