// Tries something out: the form for its arguments, and the call with its outcome.

import { argumentsEditor } from "../arguments/editor.js";
import { fill, h } from "../core/dom.js";
import { clock } from "../core/format.js";
import { redraw } from "../core/redraw.js";
import { button, submitButton } from "../ui/controls.js";
import { icon } from "../ui/icons.js";
import { failure, spinner } from "../ui/notices.js";
import { call } from "./call.js";
import { resultView } from "./result.js";
import { words } from "./words.js";

/** @import { App } from "../shell/pages.js" */

/**
 * @param {App} app
 * @param {object} subject
 * @param {unknown} subject.schema
 * @param {string} subject.path Where in the API to call it.
 * @param {() => string} subject.name
 * @param {(values: any) => unknown} subject.body
 * @param {boolean} [subject.hasProgress]
 */
export function trial(app, { schema, path, name, body, hasProgress }) {
  const editor = argumentsEditor(schema);
  const run = submitButton("primary", icon("play"), words.run);
  const shortcut = h("kbd", {}, /Mac/.test(navigator.userAgent) ? "⌘ Enter" : "Ctrl Enter");
  const outcome = h("div", { class: "outcome" });

  /** @param {HTMLElement} view */
  function show(view) {
    fill(outcome, view);
    outcome.scrollIntoView({ block: "nearest" });
  }

  /** @param {SubmitEvent} event */
  async function onsubmit(event) {
    event.preventDefault();
    // Not `disabled`, which would drop the keyboard's focus.
    if (run.ariaDisabled) return;
    run.ariaDisabled = "true";
    const running = new AbortController();
    const signal = AbortSignal.any([running.signal, app.signal]);
    const started = performance.now();
    const progress = progressView(app, name(), running);
    show(progress.element);
    try {
      const onProgress = hasProgress ? progress.report : undefined;
      const result = await call(path, { body: body(editor.read()), signal, onProgress });
      show(resultView(result, performance.now() - started));
    } catch (error) {
      show(signal.aborted ? h("p", { class: "card progress", role: "status" }, words.cancelled) : failure(error));
    }
    running.abort();
    run.ariaDisabled = null;
  }

  /** @param {KeyboardEvent} event */
  function onkeydown(event) {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    run.click();
  }

  // A field hides the form's own member of the same name (`elements`, `submit`), so nothing uses the form once built.
  const form = h("form", { class: "card titled", onsubmit }, editor.element, h("footer", {}, run, shortcut));
  return h("div", { class: "stack", onkeydown }, form, outcome);
}

/**
 * Says what a call is waiting for and for how long, until it is aborted.
 * @param {App} app
 * @param {string} name
 * @param {AbortController} running
 */
function progressView({ feed }, name, running) {
  const state = h("span", { role: "status" }, words.running);
  const elapsed = h("span", { class: "hint" }, clock(0));
  const started = performance.now();
  const ticker = setInterval(() => (elapsed.textContent = clock(performance.now() - started)), 250);
  running.signal.addEventListener("abort", () => clearInterval(ticker));

  // An approval does not name its call. One for this tool that was not there before is taken to be this call's.
  const earlier = new Set(feed.waiting.map(({ id }) => id));
  /** @type {import("./call.js").Progress | undefined} */
  let latest;
  let isAsking = false;

  function draw() {
    const { progress, total, message } = (!isAsking && latest) || {};
    const text = isAsking ? words.awaitingApproval : String(message ?? words.running);
    redraw(state, text, !!total && h("progress", { value: progress, max: total }));
  }

  function onApprovals() {
    const before = isAsking;
    isAsking = feed.waiting.some((approval) => approval.tool === name && !earlier.has(approval.id));
    if (isAsking === before) return;
    // What was reported while a person was asked no longer holds.
    latest = undefined;
    draw();
    // The cards take room from the page.
    state.parentElement?.scrollIntoView({ block: "nearest" });
  }

  feed.addEventListener("change", onApprovals, { signal: running.signal });
  const cancel = button("", () => running.abort(), words.cancel);
  return {
    element: h("div", { class: "card progress" }, spinner(), state, elapsed, cancel),
    /** @param {import("./call.js").Progress} progress */
    report(progress) {
      latest = progress;
      draw();
    },
  };
}
