// Searches the documents as a model would, and shows each hit with the text around it on request.

import { fill, h } from "../core/dom.js";
import { button, searchBox, submitButton } from "../ui/controls.js";
import { awaited, badge, emptyState, failure, notice, problemSlot } from "../ui/notices.js";
import { words } from "./words.js";

/** @import { Builtin } from "../builtins/page.js" */

/**
 * @typedef {object} Hit
 * @property {string} source
 * @property {number} score
 * @property {string} text
 * @property {string} title
 * @property {number} passage
 * @property {string} passage_id
 * @property {string} [heading]
 * @property {[number, number]} [lines]
 * @property {number} [page]
 */

const HITS = 10;

/** @param {Builtin} docs */
export function documentSearch(docs) {
  const search = searchBox(words.searchDocuments, { required: true });
  const results = h("div", { class: "slot stack" });
  let turn = 0;

  /** @param {SubmitEvent} event */
  async function onsubmit(event) {
    event.preventDefault();
    const [mine, query] = [++turn, search.input.value];
    fill(results, awaited({}));
    try {
      /** @type {{ results: Hit[], mode: "hybrid" | "keyword", note?: string }} */
      const { results: hits, mode, note } = await docs.use("search_knowledge_base", { query, top_k: HITS });
      if (mine !== turn) return;
      fill(
        results,
        !!note && notice(hits.length ? "plain" : "caution", h("strong", {}, words.incomplete), h("p", {}, note)),
        hits.length
          ? h("p", { class: "hint", role: "status" }, `${words.matchCount(hits.length)} · ${words.modes[mode]}`)
          : emptyState("search", words.nothingMatches),
        ...hits.map((hit) => hitView(docs, hit, query)),
      );
    } catch (error) {
      if (mine === turn) fill(results, failure(error));
    }
  }

  const bar = h("form", { class: "toolbar", onsubmit }, search.element, submitButton("primary", words.search));
  return h("div", { class: "stack" }, bar, results);
}

/**
 * @param {Builtin} docs
 * @param {Hit} hit
 * @param {string} query
 */
function hitView(docs, { source, score, text, title, passage, passage_id, heading, lines, page }, query) {
  const body = h("p", { class: "passage", tabindex: -1 }, ...marked(text, query));
  const problem = problemSlot();

  async function widen() {
    const excerpt = await docs.use("read_document", { source, passage, passage_id });
    if (excerpt.text) fill(body, ...marked(excerpt.text, query));
    else fill(problem.element, notice("caution", words.passageGone));
    body.focus({ preventScroll: true });
    more.remove();
  }

  const more = button("quiet small", () => problem.attempt(widen), words.showAround);
  const place = lines ? words.lines(...lines) : page !== undefined && words.page(page);
  return h(
    "article",
    { class: "card hit" },
    h("header", {}, h("h3", {}, heading || title), badge("plain", score.toFixed(2))),
    body,
    problem.element,
    h("footer", {}, h("span", { class: "hint" }, h("code", {}, source), place && ` · ${place}`), more),
  );
}

/**
 * The text, with the query's words marked in it.
 * @param {string} text
 * @param {string} query
 */
function marked(text, query) {
  // Letters and digits need no escaping. Shorter Latin words would mark parts of most others.
  const terms = query.match(/\p{sc=Han}{1,2}|(?:(?!\p{sc=Han})[\p{L}\p{N}]){3,}/gu);
  if (!terms) return [text];
  return text
    .split(new RegExp(`(${terms.join("|")})`, "iu"))
    .map((part, index) => (index % 2 ? h("mark", {}, part) : part));
}
