// Brings the index up to date, and reports what is in it. It waits to be asked, as a first run may download a model.

import { ToolError } from "../builtins/page.js";
import { h } from "../core/dom.js";
import { number } from "../core/format.js";
import { redraw } from "../core/redraw.js";
import { button } from "../ui/controls.js";
import { icon } from "../ui/icons.js";
import { factList, titledCard } from "../ui/layout.js";
import { failure } from "../ui/notices.js";
import { words } from "./words.js";

/** @typedef {{ source: string, reason: string }} Unread */
/** @typedef {{ files: number, chunks: number, embedded: number, model: string | null, unread: Unread[] }} Report */

const MOST_UNREAD = 500;

/** @param {import("../builtins/page.js").Builtin} docs */
export function indexCard(docs) {
  const body = h("div", { class: "card-body stack" });
  const starter = button("small", refresh, icon("restart"), words.refresh);
  const reset = () => redraw(body, h("p", { class: "muted" }, words.notRefreshed));

  /** @param {import("../tools/call.js").Progress} progress */
  function showProgress({ progress, total, message }) {
    const bar = h("progress", {
      value: total ? progress : undefined,
      max: total ?? undefined,
      "aria-label": words.indexing,
    });
    redraw(body, bar, h("p", { class: "hint" }, message ?? words.indexing));
  }

  async function refresh() {
    if (starter.ariaDisabled) return;
    starter.ariaDisabled = "true";
    showProgress({ progress: 0 });
    try {
      redraw(body, ...reportView(await docs.use("refresh_knowledge_base", {}, showProgress)));
    } catch (error) {
      // When only the model failed there is a report all the same, and the last line gives the cause.
      const isPartial = error instanceof ToolError && error.data;
      redraw(
        body,
        ...(isPartial ? [failure(error.message.split("\n").at(-1)), ...reportView(error.data)] : [failure(error)]),
      );
    }
    starter.ariaDisabled = null;
  }

  reset();
  return { element: titledCard(words.index, body, starter), reset };
}

/** @param {Report} report */
function reportView({ files, chunks, embedded, model, unread }) {
  const facts = factList("fact-grid", [
    [words.files, number(files)],
    [words.passages, number(chunks)],
    [words.embedded, number(embedded)],
    [words.model, model ?? words.modes.keyword],
  ]);
  const items = unread
    .slice(0, MOST_UNREAD)
    .map(({ source, reason }) => h("li", {}, h("code", {}, source), h("p", { class: "hint" }, reason)));
  const list = h(
    "section",
    { class: "unread" },
    h("h3", {}, words.unreadCount(unread.length)),
    h("ol", { tabindex: 0 }, ...items),
  );
  return [facts, unread.length > 0 && list];
}
