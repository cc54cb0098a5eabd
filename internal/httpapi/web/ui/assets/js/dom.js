// Elements are built here and nowhere else. A string only ever becomes a text
// node or an attribute's value, so what users send stays text.

/** @typedef {Node | string | false | null | undefined | Children} Child */
/** @typedef {Child[]} Children */
/** @typedef {Record<string, string | number | boolean | undefined | ((event: Event) => unknown)>} Attributes */

/**
 * Makes an HTML element.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} [attributes]
 * @param {Children} children
 */
export function h(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

/**
 * Makes an SVG element.
 * @param {keyof SVGElementTagNameMap} tag
 * @param {Attributes} attributes
 * @param {Children} children
 */
export function svg(tag, attributes, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes
 * @param {Children} children
 */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") Reflect.set(element, name, value);
    else if (value !== false && value !== undefined) element.setAttribute(name, value === true ? "" : String(value));
  }
  for (const child of children) {
    if (Array.isArray(child)) fill(element, {}, child);
    else if (child) element.append(child);
  }
  return element;
}

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/**
 * Gives parent this content, changing only what differs, so that focus,
 * selections and half-typed text outlive an update. An element with a data-key
 * is matched by it, and any other by its place.
 * @param {Element} parent
 * @param {Child} content
 */
export function show(parent, content) {
  const restoreFocus = rememberFocus();
  patchChildren(parent, h("div", {}, content));
  restoreFocus();
}

/**
 * Notes where the focus is, and returns a function that puts it back if it has been lost. If its
 * element is gone, the focus goes to the field that replaced it, or else to the nearest link or the view.
 */
export function rememberFocus() {
  const focused = document.activeElement;
  if (!focused || focused === document.body) return () => {};
  const name = focused.getAttribute("name");
  /** @type {Element[]} */
  const places = [];
  for (let e = /** @type {Element | null} */ (focused); e && e !== document.body; e = e.parentElement) places.push(e, ...siblingsOf(e));
  return () => {
    if (document.activeElement !== document.body) return;
    const left = places.filter((e) => e.isConnected);
    /** @param {string} selector */
    const nearest = (selector) => left.map((e) => (e.matches(selector) ? e : e.querySelector(selector))).find(Boolean);
    const heir = focused.isConnected ? focused : (name && nearest(`[name="${CSS.escape(name)}"]`)) || nearest("main a[href]");
    /** @type {HTMLElement} */ (heir ?? byId("view")).focus({ preventScroll: true });
  };
}

/** @param {Element} element */
const siblingsOf = (element) => [element.nextElementSibling, element.previousElementSibling].filter((e) => e !== null);

/** @param {Node} node */
const keyOf = (node) => (node instanceof Element ? node.getAttribute("data-key") : null);

/** @param {Node} parent @param {Node} model */
function patchChildren(parent, model) {
  const wanted = [...model.childNodes];
  const keys = new Set(wanted.map(keyOf));
  /** @type {Map<string, ChildNode>} */
  const keyed = new Map();
  for (const old of [...parent.childNodes]) {
    const key = keyOf(old);
    if (key !== null && keys.has(key)) keyed.set(key, old);
    else if (key !== null) old.remove();
  }
  let next = parent.firstChild;
  for (const fresh of wanted) {
    const key = keyOf(fresh);
    const fits = next && keyOf(next) === null && next.nodeName === fresh.nodeName;
    const old = key === null ? (fits ? next : null) : keyed.get(key);
    if (key !== null) keyed.delete(key);
    if (old) patch(old, fresh);
    if (old && old === next) next = old.nextSibling;
    else parent.insertBefore(old ?? fresh, next);
  }
  while (next) {
    const spare = next;
    next = next.nextSibling;
    spare.remove();
  }
}

// These come from what the reader did, so an update leaves them.
const readersAttributes = ["open", "aria-busy"];

/** @param {Node} old @param {Node} fresh */
function patch(old, fresh) {
  if (!(old instanceof Element && fresh instanceof Element)) {
    if (old.textContent !== fresh.textContent) old.textContent = fresh.textContent;
    return;
  }
  // A field keeps what was typed until the view has another value for it.
  if (old instanceof HTMLInputElement && old.getAttribute("value") !== fresh.getAttribute("value")) old.value = fresh.getAttribute("value") ?? "";
  for (const name of old.getAttributeNames()) {
    if (!fresh.hasAttribute(name) && !readersAttributes.includes(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  for (const handler of ["onclick", "onsubmit", "onchange"]) Reflect.set(old, handler, Reflect.get(fresh, handler));
  patchChildren(old, fresh);
}
