// The Tools page: a profile's tools, prompts or resources in a list, and the chosen one beside it.

import { h } from "../core/dom.js";
import { alphabetically } from "../core/format.js";
import { redraw } from "../core/redraw.js";
import { go, href } from "../core/routes.js";
import { kept } from "../core/source.js";
import { profileChooser } from "../profiles/chooser.js";
import { choices, linkButton, setOptions } from "../ui/controls.js";
import { emptyState } from "../ui/notices.js";
import { splitPage } from "../ui/split.js";
import { cost, isLarge } from "./cost.js";
import { promptShelf, resourceShelf } from "./other-shelves.js";
import { toolShelf } from "./tool-shelf.js";
import { words } from "./words.js";

/** @import { App, Page } from "../shell/pages.js" */
/** @typedef {{ server: string, rule: string, order: string }} Filter */

/**
 * @typedef {object} Shelf One kind of thing that one profile offers.
 * @property {import("../core/source.js").Source<any>} source
 * @property {(filter: Filter) => import("../ui/split.js").Listing} listing
 */

const SHELVES = { tools: toolShelf, prompts: promptShelf, resources: resourceShelf };

/**
 * @param {App} app
 * @returns {Page}
 */
export function toolsPage(app) {
  const profile = profileChooser(app, restart);
  const server = h("select", { "aria-label": words.server, onchange: restart });
  const rule = h("select", { "aria-label": words.rule, onchange: restart });
  const order = h("select", { "aria-label": words.order, onchange: restart });
  setOptions(rule, [["", words.anyRule], ...Object.entries(words.rules)]);
  setOptions(order, Object.entries(words.orders));
  const filters = h("div", { class: "tool-filters" }, server, rule, order);
  const kinds = h("div");
  const suggestion = h("a", { class: "link suggestion" }, words.suggestSearch);
  const split = splitPage({
    title: words.pages.tools,
    href: href("tools"),
    searchLabel: words.filter,
    action: profile.element,
    above: !app.about.alone && kinds,
    below: filters,
    note: suggestion,
  });
  const shelvesOf = kept((/** @type {string} */ name) =>
    kept((/** @type {keyof typeof SHELVES} */ kind) => {
      const made = SHELVES[kind](app, name);
      made.source.watch(() => made === shelf() && draw());
      return made;
    }),
  );
  /** @type {keyof typeof SHELVES} */
  let kind = "tools";
  /** @type {string | undefined} A profile that the address names and that does not exist. */
  let missingProfile;
  /** @type {() => Shelf} */
  const shelf = () => shelvesOf(profile.value())(kind);

  /** @param {string} [wantedServer] Stays on offer while it has no tools. */
  function draw(wantedServer = server.value) {
    const catalog = app.store.catalog(profile.value()).value;
    const names = new Set(catalog?.tools.map((tool) => tool.server));
    if (wantedServer) names.add(wantedServer);
    const sorted = [...names].sort(alphabetically);
    setOptions(server, [["", words.allServers], ...sorted.map((name) => [name])], wantedServer);
    filters.hidden = kind !== "tools" || app.about.alone;
    suggestion.hidden = filters.hidden || !catalog || !isLarge(cost(catalog));
    suggestion.href = href("profiles", profile.value());
    redraw(
      kinds,
      choices(words.kinds, kind, (chosen) => go("tools", undefined, { kind: chosen })),
    );
    const listing = shelf().listing({ server: server.value, rule: rule.value, order: order.value });
    // Showing another profile's tools instead would send a rule to that profile.
    split.setListing(missingProfile ? { ...listing, rows: [], summary: "", empty: drawMissingProfile } : listing);
  }

  function drawMissingProfile() {
    const target = href("tools", undefined, { profile: profile.value() });
    const link = linkButton("", target, words.openProfile(profile.value()));
    return emptyState("layers", words.noSuchProfile(missingProfile ?? ""), link);
  }

  /**
   * Puts the profile into the address, so that a reload or a bookmark edits the same one.
   * @param {string} [item]
   * @param {Record<string, string>} [query]
   */
  function updateAddress(item, query) {
    const state = { kind: kind === "tools" ? undefined : kind, profile: missingProfile ?? profile.value() };
    history.replaceState(null, "", href("tools", item, { ...query, ...state }));
  }

  function restart() {
    missingProfile = undefined;
    // The chooser also changes when its profile is deleted, perhaps while another page is open.
    if (split.element.isConnected) updateAddress();
    split.reset();
    draw();
    void shelf().source.update();
  }

  return {
    element: split.element,
    show({ item, query }) {
      // Coming back by the navigation finds what was open. A link to an item with no kind means a tool.
      const named = query.kind === "prompts" || query.kind === "resources" ? query.kind : "tools";
      const next = item === undefined && !Object.keys(query).length ? kind : named;
      const previousProfile = profile.value();
      // An item's address means the same whichever profile was open before.
      if (query.profile || item !== undefined) profile.choose(query.profile || "default");
      missingProfile = query.profile && query.profile !== profile.value() ? query.profile : undefined;
      const isProfileLink = "profile" in query && item === undefined;
      const isScoped = isProfileLink || profile.value() !== previousProfile || "server" in query;
      if (next !== kind || isScoped) split.reset();
      kind = next;
      updateAddress(item, query);
      draw(isScoped ? (query.server ?? "") : undefined);
      split.open(item);
    },
    poll: () => Promise.all([shelf().source.update(), split.poll()]),
  };
}
