// The frame around every page: routing, the tab's title, and the banners.

import { approvalDock } from "../approvals/dock.js";
import { ApprovalFeed } from "../approvals/feed.js";
import { fill, h } from "../core/dom.js";
import { redraw } from "../core/redraw.js";
import { currentRoute } from "../core/routes.js";
import { kept } from "../core/source.js";
import { Store } from "../core/store.js";
import { button } from "../ui/controls.js";
import { notice } from "../ui/notices.js";
import { placesFor } from "./pages.js";
import { sidebar } from "./sidebar.js";
import { words } from "./words.js";

/** @import { App, Place } from "./pages.js" */

/**
 * Puts the manager on screen.
 * @param {AbortSignal} signal
 */
export async function showShell(signal) {
  const app = await connect(signal);
  const { store, feed, dock } = app;
  const places = placesFor(app);
  const pageAt = kept((/** @type {Place} */ place) => place.create(app));
  const side = sidebar(app.about, places);
  const main = h("main", { tabindex: -1 });
  const banners = h("div", { class: "banners" });
  const offline = h("p", { class: "offline", role: "status" });
  /** @type {Place} */
  let current;

  function route() {
    const wanted = currentRoute();
    const next = places.find(({ name }) => name === wanted.page) ?? places[0];
    const page = pageAt(next);
    if (next !== current) {
      if (current) pageAt(current).hide?.();
      fill(main, page.element);
      main.scrollTop = 0;
    }
    current = next;
    page.show?.(wanted);
    void page.poll?.();
    showState();
  }

  function showState() {
    const waiting = feed.waiting.length;
    side.draw(current, waiting);
    redraw(offline, (feed.lost || !!store.state.error) && words.connectionLost);
    document.title = `${waiting ? `(${waiting}) ` : ""}${words.pages[current.name]} · toolbay`;
  }

  function showBanners() {
    const { problem, notices = [] } = store.state.value ?? {};
    const broken = !!problem && notice("bad", h("strong", {}, words.configBroken), h("pre", {}, problem));
    dock.rearrange(() => redraw(banners, broken, ...notices.map((text) => notice("caution", text))));
  }

  const skip = button("skip", () => main.focus(), words.skip);
  fill(document.body, h("div", { class: "shell" }, skip, side.element, banners, main, dock.element, offline));
  addEventListener("hashchange", route, { signal });
  feed.addEventListener("change", showState);
  store.state.watch(showBanners).watch(() => signal.aborted || showState());
  store.onBeat = () => pageAt(current).poll?.();
  store.start(signal);
  showBanners();
  route();
}

/**
 * @param {AbortSignal} signal
 * @returns {Promise<App>}
 */
async function connect(signal) {
  const store = new Store();
  await store.refresh();
  const first = store.about.value;
  if (!first) throw store.state.error ?? store.about.error;
  if (first.alone) await store.servers.update();
  signal.throwIfAborted();
  const feed = new ApprovalFeed(signal);
  return {
    get about() {
      return store.about.value ?? first;
    },
    store,
    signal,
    feed,
    dock: approvalDock(feed, signal),
  };
}
