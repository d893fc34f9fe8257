// The Memory page. Its reads are calls like any other and are logged, so it reads only when it has a reason to.

import { builtinPage } from "../builtins/page.js";
import { callTail } from "../calls/tail.js";
import { h } from "../core/dom.js";
import { redraw } from "../core/redraw.js";
import { button, iconButton, searchBox, submitButton } from "../ui/controls.js";
import { icon } from "../ui/icons.js";
import { awaited, emptyState, failure, problemSlot } from "../ui/notices.js";
import { deleteDialog, editDialog } from "./dialogs.js";
import { words } from "./words.js";

/** @import { Builtin } from "../builtins/page.js" */
/** @import { App, Page } from "../shell/pages.js" */
/** @typedef {{ variables: [key: string, value: string][], hasMore?: boolean, total?: number }} Found */

const READS = ["export_variables", "search_variables", "get_variable", "list_variables_by_prefix"];
const PREVIEW = 400;

/** @type {(app: App) => Page} */
export const memoryPage = (app) =>
  builtinPage(app, {
    kind: "memory",
    title: words.pages.memory,
    intro: words.intro,
    symbol: "bookmark",
    create: (memory) => variables(app, memory),
  });

/**
 * @param {App} app
 * @param {Builtin} memory
 * @returns {Page}
 */
function variables({ store, signal }, memory) {
  const search = searchBox(words.searchMemory, { oninput: () => query && !search.input.value && restart() });
  const list = h("div", { class: "stack" });
  const problem = problemSlot();
  const newCalls = callTail(store, { server: memory.name });
  let [query, pages, isStale, turn] = ["", 1, true, 0];
  /** @type {Found | undefined} */
  let found;

  async function load() {
    isStale = false;
    const mine = ++turn;
    try {
      const answer = await (query ? searched(memory, query) : listed(memory, pages));
      if (mine === turn) draw((found = answer));
    } catch (error) {
      if (mine === turn) draw(found, error);
    }
  }

  /** @param {Event} [event] */
  function restart(event) {
    event?.preventDefault();
    [query, pages] = [search.input.value.trim(), 1];
    void load();
  }

  function showMore() {
    pages++;
    void load();
  }

  /** @param {[string, string]} variable */
  function row([key, value]) {
    // A listing shortens long values, so the whole is fetched for editing.
    const edit = async () => editDialog(memory, load, await memory.use("get_variable", { key }));
    return h(
      "li",
      { "data-key": key },
      h("div", {}, h("strong", {}, key), h("p", { class: "muted" }, value.slice(0, PREVIEW))),
      iconButton("pencil", words.editNamed(key), () => problem.attempt(edit)),
      iconButton("trash", words.forgetNamed(key), () => deleteDialog(memory, load, key)),
    );
  }

  /** @type {(found?: Found, error?: unknown) => void} */
  function draw(found, error) {
    if (!found) return redraw(list, awaited({ error }));
    const { variables, hasMore, total = 0 } = found;
    const nothing = emptyState("bookmark", query ? words.nothingMatches : words.nothingSaved);
    redraw(
      list,
      !!error && failure(error),
      variables.length ? h("ol", { class: "card variables" }, ...variables.map(row)) : nothing,
      total > variables.length && h("p", { class: "hint" }, words.bestOf(variables.length, total)),
      !!hasMore && h("p", {}, button("", showMore, words.showMore)),
    );
  }

  async function poll() {
    // The banner tells of a lost connection, and the next beat tries again.
    const page = await newCalls().catch(() => undefined);
    const reads = READS.map(memory.nameOf);
    if (isStale || (found && page?.calls.some(({ tool }) => !reads.includes(tool)))) void load();
  }

  // A memory kept in a file can be edited with no call.
  addEventListener("focus", () => (isStale = true), { signal });
  draw();
  const add = button("primary", () => editDialog(memory, load), icon("plus"), words.addValue);
  const bar = h("form", { class: "toolbar", onsubmit: restart }, search.element, submitButton("", words.search), add);
  return { element: h("div", { class: "stack" }, bar, problem.element, list), show: () => (isStale = true), poll };
}

/** @type {(memory: Builtin, query: string) => Promise<Found>} */
async function searched(memory, query) {
  /** @type {{ results: { key: string, value: string }[], total: number }} */
  const { results, total } = await memory.use("search_variables", { query });
  return { variables: results.map(({ key, value }) => [key, value]), total };
}

/** @type {(memory: Builtin, pages: number) => Promise<Found>} */
async function listed(memory, pages) {
  /** @type {Found["variables"]} */
  const variables = [];
  let after;
  do {
    const page = await memory.use("export_variables", { after });
    variables.push(...Object.entries(page.variables));
    after = page.next_after;
  } while (after !== undefined && --pages > 0);
  return { variables, hasMore: after !== undefined };
}
