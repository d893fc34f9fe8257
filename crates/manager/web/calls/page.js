// The call log: a page of calls at a time, the newest of which keeps up with what happens.

import { request } from "../core/api.js";
import { h } from "../core/dom.js";
import { redraw } from "../core/redraw.js";
import { currentRoute, go, href, path } from "../core/routes.js";
import { button, linkButton } from "../ui/controls.js";
import { pageHeader } from "../ui/layout.js";
import { awaited, emptyState } from "../ui/notices.js";
import { callDialog, callTable } from "./call-view.js";
import { callFilters } from "./filters.js";
import { gapNotice } from "./gaps.js";
import { callTail } from "./tail.js";
import { resolveDates } from "./time-filter.js";
import { words } from "./words.js";

/** @import { App, Page } from "../shell/pages.js" */
/** @import { CallPage } from "./tail.js" */

const PAGE_SIZE = 100;
const MONTH_HOURS = 720;
const GAPS_MS = 60_000;

/**
 * @typedef {object} View The calls for one query.
 * @property {Record<string, string>} query
 * @property {() => Promise<CallPage | undefined>} more
 * @property {CallPage} [latest]
 * @property {CallPage} [shown] Behind `latest` while the reader is busy with it.
 * @property {unknown} [error]
 */

/**
 * @param {App} app
 * @returns {Page}
 */
export function callsPage({ store }) {
  const filters = callFilters(store, (filter) => go("calls", undefined, filter));
  const month = store.source(`calls/summary?hours=${MONTH_HOURS}`, { maxAgeMs: GAPS_MS });
  const [status, gaps, list] = [
    h("div", { class: "actions" }),
    h("div", { class: "slot" }),
    h("div", { class: "stack calls" }),
  ];
  const element = h(
    "div",
    { class: "page broad" },
    pageHeader(words.pages.calls, words.intro, status),
    filters.element,
    gaps,
    list,
  );
  /** @type {View} */
  let view;
  /** @type {HTMLDialogElement | undefined} */
  let dialog;

  /** New rows would move what is being read or pointed at. */
  function isReading() {
    const hasSelection = !getSelection()?.isCollapsed && list.contains(getSelection()?.anchorNode ?? null);
    return !!element.parentElement?.scrollTop || hasSelection || !!list.querySelector("tbody:hover, :focus-visible");
  }

  async function load() {
    const mine = view;
    try {
      const page = await mine.more();
      if (page?.calls.length || !mine.latest) mine.latest = page && joined(page, mine.latest);
      mine.error = undefined;
    } catch (error) {
      mine.error = error;
    }
    if (mine.shown && mine.shown === mine.latest) return;
    if (!mine.shown || !isReading()) mine.shown = mine.latest;
    if (mine === view) draw();
  }

  function catchUp() {
    view.shown = view.latest;
    draw();
  }

  function draw() {
    const { query, shown, latest } = view;
    const { before, ...filter } = query;
    const isFiltered = Object.keys(filter).length > 0;
    const live =
      shown === latest ? h("span", { class: "state good" }, words.live) : button("small", catchUp, words.showNew);
    redraw(status, isFiltered && linkButton("quiet small", href("calls"), words.clearFilters), !before && live);
    if (!shown) return redraw(list, awaited(view));
    const pager = h(
      "div",
      { class: "actions" },
      !!before && linkButton("", href("calls", undefined, filter), words.newest),
      shown.next !== null && linkButton("", href("calls", undefined, { ...filter, before: shown.next }), words.older),
    );
    const nothing = emptyState("pulse", isFiltered || before ? words.nothingMatches : words.noCalls);
    redraw(list, shown.calls.length ? callTable(store, shown.calls, query) : nothing, pager);
  }

  /** @param {Record<string, string>} query */
  function look(query) {
    const asked = { ...resolveDates(query), limit: PAGE_SIZE };
    // An older page never changes.
    const once = async () => (fresh.latest ? undefined : request("GET", path("calls", undefined, asked)));
    /** @type {View} */
    const fresh = { query, more: query.before ? once : callTail(store, asked) };
    view = fresh;
    filters.show(query);
    element.parentElement?.scrollTo(0, 0);
    draw();
  }

  /** @param {string} [id] */
  function open(id) {
    dialog?.close();
    dialog = id === undefined ? undefined : callDialog(store, id);
    dialog?.addEventListener("close", () => {
      const { page, item, query } = currentRoute();
      if (page === "calls" && item === id) location.replace(href("calls", undefined, query));
    });
  }

  store.keys.watch(() => view && draw());
  month.watch(() => redraw(gaps, gapNotice(month.value?.gaps)));
  return {
    element,
    show({ item, query }) {
      if (JSON.stringify(query) !== JSON.stringify(view?.query)) look(query);
      open(item);
    },
    hide: () => open(),
    poll() {
      void load().then(() => month.update());
      return Promise.all([store.keys.update(), store.servers.update()]);
    },
  };
}

/**
 * @param {CallPage} newer
 * @param {CallPage} [older]
 * @returns {CallPage}
 */
function joined(newer, older) {
  if (!older || newer.next !== null) return newer;
  const calls = [...newer.calls, ...older.calls];
  return { calls: calls.slice(0, PAGE_SIZE), next: calls.length > PAGE_SIZE ? calls[PAGE_SIZE - 1].id : older.next };
}
