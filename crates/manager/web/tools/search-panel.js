// Search mode's own tool: what the mode saves, and a search as a model would make it.

import { h } from "../core/dom.js";
import { number } from "../core/format.js";
import { redraw } from "../core/redraw.js";
import { href, path } from "../core/routes.js";
import { createProfileLabel } from "../profiles/label.js";
import { searchBox, submitButton } from "../ui/controls.js";
import { awaited, notice, problemSlot } from "../ui/notices.js";
import { call } from "./call.js";
import { cost, tokensInWords } from "./cost.js";
import { words } from "./words.js";

const NAME = "search_tools";
/** No tool's name has brackets. */
export const SEARCH_ROW = "(search)";

/**
 * @param {number} tokens Of both of the mode's tools.
 * @param {string} profile
 * @returns {import("../ui/picker.js").Row}
 */
export function searchRow(tokens, profile) {
  const figure = () => h("span", { class: "figure", title: words.tokenCount(tokens) }, `${number(tokens)} tok`);
  const draw = () => ({ title: `${NAME}, call_tool`, marks: [figure()], details: [words.trySearch] });
  return { id: SEARCH_ROW, name: NAME, text: "call_tool", href: href("tools", SEARCH_ROW, { profile }), draw };
}

/**
 * @param {import("../shell/pages.js").App} app
 * @param {string} profile
 * @returns {import("../ui/split.js").Panel}
 */
export function searchPanel(app, profile) {
  const { store, signal } = app;
  const [head, outcome] = [h("header"), h("div", { class: "slot stack tight" })];
  const box = searchBox(words.whatToDo, { required: true });
  const problem = problemSlot();

  async function search() {
    const body = { name: NAME, arguments: { query: box.input.value } };
    redraw(outcome, awaited({}));
    const result = await call(path("tools/call", undefined, { profile }), { body, signal }).finally(() =>
      redraw(outcome),
    );
    if (result.isError) throw new Error(result.content[0].text);
    /** @type {{ tools: { name: string, description: unknown }[], note?: string }} */
    const { tools, note } = result.structuredContent;
    redraw(
      outcome,
      !!note && notice("plain", note),
      tools.length > 0 && h("ol", { class: "card found-tools" }, ...tools.map((tool) => hit(tool, profile))),
    );
  }

  /** @param {SubmitEvent} event */
  function onsubmit(event) {
    event.preventDefault();
    void problem.attempt(search);
  }

  function draw() {
    const catalog = store.catalog(profile).value;
    redraw(
      head,
      h("div", { class: "panel-name" }, h("h2", {}, NAME)),
      h("p", { class: "muted" }, words.searchIntro),
      catalog && h("p", {}, h("a", { class: "link", href: href("profiles", profile) }, tokensInWords(cost(catalog)))),
    );
  }

  const form = h("form", { class: "toolbar", onsubmit }, box.element, submitButton("primary", words.search));
  const label = createProfileLabel(app, profile);
  return { element: h("article", { class: "panel" }, label, head, form, problem.element, outcome), draw };
}

/**
 * @param {{ name: string, description: unknown }} tool
 * @param {string} profile
 */
function hit({ name, description }, profile) {
  const link = h("a", { class: "link", href: href("tools", name, { profile }) }, h("code", {}, name));
  return h("li", {}, link, h("p", { class: "description" }, String(description).trim()));
}
