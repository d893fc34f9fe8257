// The Approvals page: what is waiting, and what was decided lately.

import { request } from "../core/api.js";
import { facts, subject } from "./card.js";
import { pageHeader } from "../ui/layout.js";
import { badge, emptyState, failure } from "../ui/notices.js";
import { fill, h } from "../core/dom.js";
import { redraw } from "../core/redraw.js";
import { moment } from "../core/format.js";
import { words } from "./words.js";

/** @import { Approval } from "./feed.js" */
/** @import { App, Page } from "../shell/pages.js" */

/**
 * @param {App} app
 * @returns {Page}
 */
export function approvalsPage({ feed, dock }) {
  const waiting = h("div", { class: "waiting" }, emptyState("shield", words.nothingWaiting));
  const history = h("div");
  const element = h(
    "div",
    { class: "page" },
    pageHeader(words.pages.approvals, words.approvalsIntro),
    h("section", {}, h("h2", {}, words.waiting), waiting),
    h("section", {}, h("h2", {}, words.recentDecisions), history),
  );
  let loading = new AbortController();

  async function loadHistory() {
    loading.abort();
    const { signal } = (loading = new AbortController());
    try {
      /** @type {{ approvals: Approval[] }} */
      const { approvals } = await request("GET", "approvals/history", { signal });
      const list = h("ol", { class: "card decisions" }, ...approvals.map(decided));
      redraw(history, approvals.length ? list : emptyState("lines", words.noDecisions));
    } catch (error) {
      if (!signal.aborted) fill(history, failure(error));
    }
  }

  feed.addEventListener("change", () => {
    if (element.isConnected && !feed.lost) void loadHistory();
  });
  return {
    element,
    show() {
      dock.moveCards(waiting);
      void loadHistory();
    },
    hide: () => dock.moveCards(),
  };
}

/** @param {Approval} approval */
function decided(approval) {
  if (!approval.decision) return null;
  const { verdict, at } = approval.decision;
  const outcome = badge(verdict === "no" ? "bad" : "good", words.verdicts[verdict]);
  const header = h("header", {}, outcome, h("time", { class: "hint", datetime: at }, moment(at)));
  return h("li", { "data-key": approval.id }, header, subject(approval), facts(approval));
}
