// Modal dialogs. The browser holds the focus inside, closes on Escape, and gives the focus back.

import { h, uniqueId } from "../core/dom.js";
import { words } from "../core/words.js";
import { button, iconButton, submitButton } from "./controls.js";
import { problemSlot, spinner } from "./notices.js";

/** @import { Child } from "../core/dom.js" */

/** @type {(title: string, ...children: Child[]) => HTMLDialogElement} */
export function openDialog(title, ...children) {
  const id = uniqueId();
  const close = iconButton("close", words.close, () => dialog.close());
  const header = h("header", {}, h("h2", { id }, title), close);
  const dialog = h("dialog", { class: "card", "aria-labelledby": id }, header, ...children);
  dialog.addEventListener("close", () => dialog.remove());
  document.body.appendChild(dialog).showModal();
  /** @type {HTMLElement | null} */ (dialog.querySelector("input:not([readonly]), textarea"))?.focus();
  return dialog;
}

/**
 * Closes once `action` succeeds, and then runs the function that it gave, if any. After a failure it stays, with what
 * was typed, as it does if `action` returns `false`.
 * @param {{ title: string, body: Child[], verb: string, style?: string, action: () => unknown }} parts
 */
export function formDialog({ title, body, verb, style = "primary", action }) {
  const problem = problemSlot();
  const submit = submitButton(style, verb);

  /** @param {SubmitEvent} event */
  function onsubmit(event) {
    event.preventDefault();
    void problem.attempt(async () => {
      const busyIndicator = submit.appendChild(spinner());
      try {
        const sequel = await action();
        if (sequel !== false) dialog.close();
        if (typeof sequel === "function") sequel();
      } finally {
        busyIndicator.remove();
      }
    });
  }

  const footer = h(
    "footer",
    {},
    button("", () => dialog.close(), words.cancel),
    submit,
  );
  const dialog = openDialog(
    title,
    h("form", { onsubmit }, h("div", { class: "stack" }, ...body, problem.element), footer),
  );
  return dialog;
}

/**
 * Asks before something that cannot be undone.
 * @param {{ title: string, details?: Child, consequence: string, verb?: string, action: () => unknown }} parts
 */
export function confirmDialog({ title, details, consequence, verb = words.delete, action }) {
  formDialog({ title, body: [details, h("p", { class: "muted" }, consequence)], verb, style: "primary grave", action });
}

/**
 * Shows a dialog with a spinner until `action` settles. Closing it aborts the signal, and the result is `undefined`.
 * @template Result
 * @param {string} title
 * @param {string} status
 * @param {(signal: AbortSignal) => Promise<Result>} action
 */
export async function runWithProgressDialog(title, status, action) {
  const controller = new AbortController();
  const cancel = button("", () => dialog.close(), words.cancel);
  const body = h("div", { class: "empty", role: "status" }, spinner(), h("p", {}, status));
  const dialog = openDialog(title, body, h("footer", {}, cancel));
  dialog.addEventListener("close", () => controller.abort());
  try {
    return await action(controller.signal);
  } catch (error) {
    if (!controller.signal.aborted) throw error;
  } finally {
    dialog.close();
    dialog.remove();
  }
}
