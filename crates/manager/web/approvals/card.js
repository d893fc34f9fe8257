// One waiting approval: what exactly is asked, by whom, and the buttons that answer.

import { request } from "../core/api.js";
import { button, submitButton } from "../ui/controls.js";
import { factList } from "../ui/layout.js";
import { failure } from "../ui/notices.js";
import { fill, h } from "../core/dom.js";
import { clock } from "../core/format.js";
import { words } from "./words.js";

/** @import { Approval, Verdict } from "./feed.js" */

/** Long enough for a click that was meant for whatever was here before to miss. */
const GUARD_MS = 700;
/** Beyond either, a subject may run out of sight, so its size is stated first. */
const SHORT = { lines: 3, characters: 200 };

/**
 * @param {Approval} approval
 * @param {(change: () => void) => void} rearrange Makes a change that may move other cards.
 */
export function approvalCard(approval, rearrange) {
  const timeLeft = h("span", { class: "time-left" });
  const problem = h("div");
  const reason = h("input", {
    name: "reason",
    autocomplete: "off",
    placeholder: words.reason,
    "aria-label": words.reason,
  });
  const allows = [button("primary", () => answer("once"), words.allow)];
  if (approval.mayExtend) allows.push(button("", () => answer("session"), words.allowForSession));
  // Enter in the reason submits, and so refuses.
  const refuse = submitButton("danger", words.refuse);
  const buttons = h("fieldset", { class: "answers" }, reason, refuse, ...allows);
  let guardTimer = 0;

  /** @param {Verdict} verdict */
  async function answer(verdict) {
    const body = { verdict, reason: (verdict === "no" && reason.value.trim()) || undefined };
    buttons.disabled = true;
    try {
      // The card goes when the feed says so.
      await request("POST", `approvals/${encodeURIComponent(approval.id)}`, { body });
    } catch (error) {
      buttons.disabled = false;
      rearrange(() => fill(problem, failure(error)));
    }
  }

  /** @param {SubmitEvent} event */
  function onsubmit(event) {
    event.preventDefault();
    void answer("no");
  }

  const element = h(
    "article",
    { class: "card approval" },
    h("header", {}, h("h3", {}, words.kinds[approval.kind]), sizeNote(approval.shownSubject), timeLeft),
    subject(approval),
    facts(approval),
    problem,
    h("form", { onsubmit }, buttons),
  );
  return {
    element,
    place: () => buttons.getBoundingClientRect().top,
    tick: () => (timeLeft.textContent = words.timeLeft(clock(Date.parse(approval.expiresAt) - Date.now()))),
    guard() {
      for (const allow of allows) allow.disabled = true;
      clearTimeout(guardTimer);
      guardTimer = setTimeout(() => allows.forEach((allow) => (allow.disabled = false)), GUARD_MS);
    },
  };
}

/** @param {Approval} approval */
export const subject = ({ shownSubject }) => h("pre", { class: "subject literal" }, shownSubject);

/** @param {Approval} approval */
export function facts({ tool, caller, user, shownFolder, options, decision }) {
  return factList("facts", [
    [words.tool, tool],
    [words.askedBy, `${caller} (${user})`],
    [words.folder, shownFolder, "literal"],
    [words.options, options, "literal"],
    [words.decidedBy, decision?.by],
    [words.reasonGiven, decision?.reason],
  ]);
}

/** @param {string} text */
function sizeNote(text) {
  const [lines, characters] = [text.split("\n").length, [...text].length];
  const long = lines > SHORT.lines || characters > SHORT.characters;
  return long && h("span", { class: "badge caution" }, words.textSize(lines, characters));
}
