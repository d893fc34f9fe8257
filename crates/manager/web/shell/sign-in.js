// The screen for someone who is not signed in.

import { ApiError, signIn } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { submitButton } from "../ui/controls.js";
import { failure } from "../ui/notices.js";
import { languageSwitch } from "./preferences.js";
import { words } from "./words.js";

/** @param {unknown} linkProblem Why a sign-in link did not work, if one was tried. */
export function signInScreen(linkProblem) {
  const problem = h("div", {}, linkProblem !== undefined && failure(linkProblem));
  const key = h("input", {
    type: "password",
    name: "key",
    required: true,
    autocomplete: "off",
    placeholder: words.adminKey,
    "aria-label": words.adminKey,
  });

  /** @param {SubmitEvent} event */
  async function onsubmit(event) {
    event.preventDefault();
    try {
      await signIn(key.value.trim());
    } catch (error) {
      const refused = error instanceof ApiError && (error.status === 401 || error.status === 403);
      fill(problem, failure(refused ? words.keyRefused : error));
      key.select();
    }
  }

  return h(
    "main",
    { class: "lobby" },
    h(
      "form",
      { class: "card sign-in", onsubmit },
      h("img", { src: "/assets/logo.svg", alt: "", width: 44, height: 44 }),
      h("h1", {}, words.signInTitle),
      h("p", { class: "muted" }, words.useTheLink),
      problem,
      h("p", { class: "divider" }, words.orAKey),
      key,
      submitButton("primary", words.signIn),
      h("p", { class: "hint" }, words.makeAKey, h("code", {}, "toolbay key create NAME --admin")),
    ),
    languageSwitch(),
  );
}
