// The Chat page. A turn belongs to its conversation and not to what is on screen, so it goes on behind other pages.

import { fill, h } from "../core/dom.js";
import { redraw } from "../core/redraw.js";
import { profileChooser } from "../profiles/chooser.js";
import { button, submitButton } from "../ui/controls.js";
import { icon } from "../ui/icons.js";
import { followEnd, pageHeader } from "../ui/layout.js";
import { emptyState, notice } from "../ui/notices.js";
import { Conversation } from "./conversation.js";
import { modelForm } from "./model-form.js";
import { words } from "./words.js";

/** @import { App, Page } from "../shell/pages.js" */

/** What Safari gives for the Enter that ends a composition, when `isComposing` is already false. */
const COMPOSING_KEY = 229;

/**
 * @param {App} app
 * @returns {Page}
 */
export function chatPage(app) {
  const { store } = app;
  const profile = profileChooser(app, begin);
  const model = modelForm(store, onModelSaved);
  const [why, transcript] = [h("div", { class: "slot" }), h("div")];
  const settings = h("div", { class: "chat-scroller" }, h("div", { class: "chat-column stack" }, why, model.element));
  const welcome = emptyState("chat", words.welcome);
  const scroller = h("div", { class: "chat-scroller" }, h("div", { class: "chat-column" }, welcome, transcript));
  const box = h("textarea", {
    class: "prose",
    rows: 1,
    placeholder: words.ask,
    "aria-label": words.message,
    onkeydown,
  });
  const [action, footnote] = [h("div"), h("p", { class: "hint" })];
  const composer = h(
    "form",
    { class: "chat-column composer", onsubmit },
    h("div", { class: "card" }, box, action),
    footnote,
  );
  const settingsButton = button("small", () => showSettings(!wantsSettings), icon("sliders"), words.model);
  let conversation = new Conversation(profile.value(), app.signal);
  let wantsSettings = false;

  function begin() {
    conversation.stop();
    conversation = new Conversation(profile.value(), app.signal);
    showSettings(false);
  }

  function onModelSaved() {
    showSettings(false);
    box.focus();
  }

  /** @param {boolean} isWanted */
  function showSettings(isWanted) {
    wantsSettings = isWanted;
    draw();
  }

  function draw() {
    const current = store.model.value;
    if (current) model.follow(current);
    const { isRunning, tokens, element } = conversation;
    if (element.parentNode !== transcript) fill(transcript, element);
    settings.hidden = !current || !(wantsSettings || (current.problem && !isRunning));
    settingsButton.ariaExpanded = String(!settings.hidden);
    composer.hidden = scroller.hidden = !settings.hidden;
    welcome.hidden = element.hasChildNodes();
    // With nothing set, toolbay's explanation is only advice for a terminal.
    const cause = Object.keys(current?.entry ?? {}).length > 0 && h("p", {}, current?.problem);
    redraw(why, !!current?.problem && notice("plain", h("strong", {}, words.needsModel), cause));
    redraw(
      action,
      isRunning ? button("", stop, icon("stop"), words.stop) : submitButton("primary", icon("send"), words.send),
    );
    const notes = [current?.entry?.model, tokens > 0 && words.chatTokens(tokens)].filter(Boolean);
    redraw(footnote, h("span", {}, notes.join(" · ")), h("kbd", {}, words.keys));
  }

  /** @param {Event} event */
  function stop(event) {
    // The same button is about to become Send.
    event.preventDefault();
    conversation.stop();
  }

  /** @param {Event} event */
  async function onsubmit(event) {
    event.preventDefault();
    if (conversation.isRunning || !box.value.trim()) return;
    const turn = conversation.send(box.value.trim());
    box.value = "";
    draw();
    scroller.scrollTo(0, scroller.scrollHeight);
    await turn;
    draw();
  }

  /** @param {KeyboardEvent} event */
  function onkeydown(event) {
    const isComposing = event.isComposing || event.keyCode === COMPOSING_KEY;
    if (event.key === "Enter" && !event.shiftKey && !isComposing) void onsubmit(event);
  }

  store.model.watch(draw);
  followEnd(scroller, transcript);
  draw();
  const header = pageHeader(
    words.pages.chat,
    words.intro,
    profile.element,
    settingsButton,
    button("small", begin, icon("plus"), words.newChat),
  );
  return {
    element: h("div", { class: "chat" }, header, settings, scroller, composer),
    show: () => scroller.scrollTo(0, scroller.scrollHeight),
    poll: () => store.model.update(),
  };
}
