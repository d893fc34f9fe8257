// A server's question to the person, as a form.

import { argumentsEditor } from "../arguments/editor.js";
import { request } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { button, submitButton } from "../ui/controls.js";
import { problemSlot } from "../ui/notices.js";
import { outsideLink } from "./markdown.js";
import { words } from "./words.js";

/**
 * @param {string} chat Its address in the API.
 * @param {{ question: number, name: string, params: Record<string, any> }} event
 */
export function questionCard(chat, { question, name, params }) {
  const { message, requestedSchema, mode, url } = params;
  const editor = mode === "url" ? undefined : argumentsEditor(requestedSchema, words.yourAnswer);
  const problem = problemSlot();
  const controls = h("div", { class: "stack tight" });
  const outcome = h("p", { class: "hint" });
  /** @type {Promise<unknown>} The request that sends the answer. */
  let submission = Promise.resolve();
  let isAnswered = false;

  /** @param {string} text */
  function close(text) {
    outcome.textContent = text;
    controls.replaceWith(outcome);
  }

  /** The turn may end before the response to the answer arrives. */
  async function lapse() {
    await Promise.allSettled([submission]);
    if (!isAnswered) close(words.answers.none);
  }

  /** @param {"accept" | "decline"} action */
  async function answer(action) {
    const result = { action, content: action === "accept" ? editor?.read() : undefined };
    submission = request("POST", `${chat}/answer`, { body: { question, result } }).then(() => (isAnswered = true));
    await submission;
    close(words.answers[action]);
  }

  /** @param {SubmitEvent} event */
  function onsubmit(event) {
    event.preventDefault();
    void problem.attempt(() => answer("accept"));
  }

  const decline = button("", () => problem.attempt(() => answer("decline")), words.decline);
  const asked = editor?.element ?? h("p", { class: "card-body" }, outsideLink(url, String(url)));
  fill(
    controls,
    h(
      "form",
      { class: "card titled", onsubmit },
      asked,
      h("footer", {}, problem.element, submitButton("primary", words.answer), decline),
    ),
  );
  const element = h(
    "div",
    { class: "question stack tight", role: "group", "aria-label": words.asks(name) },
    h("h3", {}, words.asks(name)),
    h("p", {}, String(message ?? "")),
    controls,
  );
  return { element, lapse };
}
