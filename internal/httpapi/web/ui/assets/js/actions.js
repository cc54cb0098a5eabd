// Confirmation dialogs, and toasts that report the result of an action.

/** @import { Child } from "./dom.js" */
import { byId, h, rememberFocus, show } from "./dom.js";
import { withLogicalIDs } from "./names.js";
import { oneAtATime } from "./once.js";
import { button } from "./parts.js";

let toastTimer = 0;
let refresh = async () => {};

/** @param {() => Promise<void>} listener brings the view up to date after an action */
export function afterEachAction(listener) {
  refresh = listener;
}

/**
 * What an action did, in words. It has the tone "warning" if it did less than was asked.
 * @typedef {string | {text: string, tone: "warning"}} Report
 */

/** @param {string} text @param {"good" | "warning" | "bad" | "waiting"} tone */
export function toast(text, tone) {
  show(byId("toast"), h("p", { class: tone }, text));
  clearTimeout(toastTimer);
  if (tone !== "waiting") toastTimer = setTimeout(() => show(byId("toast"), false), tone === "good" ? 4000 : 15_000);
}

/**
 * Runs an action on the server, and then refreshes the view.
 * @param {() => Promise<Report>} action
 * @param {(reason: string) => void} [refused]
 * @returns {Promise<boolean>} whether it was done
 */
export async function act(action, refused = (reason) => toast(reason, "bad")) {
  try {
    const report = await action();
    if (typeof report === "string") toast(report, "good");
    else toast(report.text, report.tone);
    await refresh();
    return true;
  } catch (error) {
    show(byId("toast"), false);
    refused(withLogicalIDs(/** @type {Error} */ (error).message));
    refresh(); // not awaited, so that the reader can try again at once
    return false;
  }
}

/**
 * Makes a form's handler. If submit returns a promise, the form is busy until that settles.
 * @param {(values: Record<string, string>, form: HTMLFormElement) => unknown} submit
 * @returns {(event: Event) => void}
 */
export const onSubmit = (submit) => oneAtATime((event) => {
  const form = /** @type {HTMLFormElement} */ (event.currentTarget);
  return submit(Object.fromEntries([...new FormData(form)].map(([name, value]) => [name, String(value)])), form);
});

/**
 * Asks in a dialog, and then acts. A refusal leaves the dialog open, with what was typed.
 * @param {{title: string, content: Child, verb: string, danger?: boolean}} question
 * @param {(values: Record<string, string>) => Promise<Report>} action
 */
export function ask({ title, content, verb, danger }, action) {
  const refusal = h("p", { class: "refusal", role: "alert" });
  const confirm = h("button", { class: danger ? "danger" : "primary" }, verb);
  const onsubmit = onSubmit((values) => act(async () => {
    const report = await action(values);
    dialog.close();
    return report;
  }, (reason) => show(refusal, reason)));
  const restoreFocus = rememberFocus();
  const onclose = () => {
    dialog.remove();
    restoreFocus();
  };
  /** @type {HTMLDialogElement} */
  const dialog = h("dialog", { "aria-label": title, onclose },
    h("form", { onsubmit }, h("h2", {}, title), content, refusal,
      h("div", { class: "actions" }, button("Cancel", () => dialog.close()), confirm)));
  document.body.append(dialog);
  dialog.showModal();
}
