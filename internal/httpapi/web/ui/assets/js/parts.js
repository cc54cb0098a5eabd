// Small pieces that several views share.

/** @import { Attributes, Child, Children } from "./dom.js" */
import { h } from "./dom.js";
import { go, here } from "./links.js";
import { oneAtATime } from "./once.js";

/** @param {string} title @param {Child} about @param {Children} actions */
export const heading = (title, about, ...actions) =>
  h("header", { class: "heading" }, h("div", {}, h("h1", {}, title), h("p", {}, about)), h("div", { class: "actions" }, actions));

/** @param {string} title @param {Child} advice @param {Children} next */
export const empty = (title, advice, ...next) =>
  h("div", { class: "empty" }, h("h2", {}, title), h("p", {}, advice), h("div", { class: "actions" }, next));

/** @param {string} text @param {string} [tone] */
export const badge = (text, tone = "") => h("span", { class: `badge ${tone}` }, text);

/**
 * @param {string} label
 * @param {() => unknown} onclick if it returns a promise, the button is busy until that settles
 * @param {string} [kind]
 */
export const button = (label, onclick, kind) => h("button", { type: "button", class: kind, onclick: oneAtATime(() => onclick()) }, label);

/** @param {string} label @param {string} value @param {string} [tone] */
export const figure = (label, value, tone = "") =>
  h("div", { class: `figure ${value === "0" ? "nothing" : tone}` }, h("b", {}, value), " ", h("span", {}, label));

/** @param {string} label @param {Child} control */
export const field = (label, control) => h("label", { class: "field" }, h("span", {}, label), control);

/** @param {string} label @param {string} name @param {Attributes} attributes */
export const numberField = (label, name, attributes) => field(label, h("input", { name, type: "number", ...attributes }));

/**
 * @param {string} label
 * @param {string} name
 * @param {[value: string, text: string][]} choices
 * @param {string | undefined} chosen
 * @param {(value: string) => unknown} [changed]
 */
export const choiceField = (label, name, choices, chosen, changed) =>
  field(label, h("select", { name, "data-key": chosen, onchange: (event) => changed?.(/** @type {HTMLSelectElement} */ (event.currentTarget).value) },
    choices.map(([value, text]) => h("option", { value, selected: value === chosen }, text))));

/**
 * Lists the values that are given, each beside its label.
 * @param {[label: string, value: Child][]} rows
 */
export const facts = (rows) =>
  h("dl", { class: "facts" }, rows.map(([label, value]) => value && [h("dt", {}, label), h("dd", {}, value)]));

/**
 * Offers a choice between addresses.
 * @param {string} label
 * @param {[text: string, href: string, current: boolean][]} choices
 */
export const tabs = (label, choices) =>
  h("nav", { class: "tabs", "aria-label": label },
    choices.map(([text, href, current]) => h("a", { href, "aria-current": current && "true" }, text)));

const mostTabs = 6;

/**
 * Offers the values of a parameter of the address: as tabs if they are few, and otherwise as a list.
 * @param {string} label
 * @param {string} parameter
 * @param {[value: string, text: string][]} choices
 * @param {string} chosen
 */
export const chooser = (label, parameter, choices, chosen) => choices.length <= mostTabs
  ? tabs(label, choices.map(([value, text]) => [text, here({ [parameter]: value }), value === chosen]))
  : choiceField(label, parameter, choices, chosen, (value) => go(here({ [parameter]: value })));

/**
 * A row of a list, which opens to show its detail. The address says which is open.
 * @param {string} key
 * @param {string} href that opens or closes it
 * @param {Children} cells
 * @param {Child} detail if it is open
 */
export const listRow = (key, href, cells, detail) =>
  h("li", { "data-key": key },
    h("a", { class: "cells", href, "aria-expanded": String(Boolean(detail)) }, cells),
    detail && h("div", { class: "detail" }, detail));
