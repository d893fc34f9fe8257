// The cards of waiting approvals, in an alert at the foot of whichever page is open.

import { approvalCard } from "./card.js";
import { h } from "../core/dom.js";
import { icon } from "../ui/icons.js";
import { words } from "./words.js";

/**
 * @param {import("./feed.js").ApprovalFeed} feed
 * @param {AbortSignal} signal
 */
export function approvalDock(feed, signal) {
  /** @type {Map<string, ReturnType<typeof approvalCard>>} A card is never rebuilt, so a half-typed reason stays. */
  const cards = new Map();
  const list = h("div", { class: "approval-list" });
  const summary = h("span", { role: "alert" });
  const element = h(
    "aside",
    { class: "dock", "aria-label": words.pages.approvals },
    h("h2", {}, icon("alert"), summary),
    list,
  );

  /**
   * Guards each card that the change adds or moves.
   * @param {() => void} change
   */
  function rearrange(change) {
    const before = new Map([...cards.values()].map((card) => [card, card.place()]));
    change();
    for (const card of cards.values()) if (card.place() !== before.get(card)) card.guard();
  }

  function update() {
    const ids = new Set(feed.waiting.map(({ id }) => id));
    for (const [id, card] of cards) {
      if (ids.has(id)) continue;
      card.element.remove();
      cards.delete(id);
    }
    for (const approval of feed.waiting.filter(({ id }) => !cards.has(id))) {
      const card = approvalCard(approval, rearrange);
      cards.set(approval.id, card);
      list.append(card.element);
      card.tick();
    }
    const text = cards.size ? words.waitingCount(cards.size) : "";
    // A screen reader would announce the same words again.
    if (summary.textContent !== text) summary.textContent = text;
  }

  const guardAll = () => cards.forEach((card) => card.guard());
  const ticker = setInterval(() => cards.forEach((card) => card.tick()), 1000);
  signal.addEventListener("abort", () => clearInterval(ticker));
  feed.addEventListener("change", () => rearrange(update));
  // Cards also appear under the pointer when their tab comes to the front, or a dialog over them closes.
  document.addEventListener("visibilitychange", guardAll, { signal });
  document.addEventListener("close", guardAll, { signal, capture: true });

  return {
    element,
    rearrange,
    /**
     * Shows the cards inside a page instead, or with no argument takes them back.
     * @param {HTMLElement} host
     */
    moveCards(host = element) {
      if (list.parentNode === host) return;
      host.append(list);
      guardAll();
    },
  };
}
