// The Keys page: the keys that exist, and how to connect a client.

import { h } from "../core/dom.js";
import { date } from "../core/format.js";
import { redraw } from "../core/redraw.js";
import { href, path } from "../core/routes.js";
import { profileChooser } from "../profiles/chooser.js";
import { button } from "../ui/controls.js";
import { confirmDialog } from "../ui/dialog.js";
import { icon } from "../ui/icons.js";
import { factList, pageHeader, table, titledCard } from "../ui/layout.js";
import { awaited, badge, emptyState } from "../ui/notices.js";
import { createKeyDialog } from "./create-dialog.js";
import { snippets } from "./snippets.js";
import { words } from "./words.js";

/** @import { Key } from "../core/types.js" */
/** @import { App, Page } from "../shell/pages.js" */

/**
 * @param {App} app
 * @returns {Page}
 */
export function keysPage(app) {
  const { store } = app;
  const list = h("div");
  const profile = profileChooser(app, () => examples.draw());
  const examples = snippets(app.about, profile.value);

  /** @param {Key} key */
  function revokeButton({ id, name, user, created, state }) {
    const action = () => store.change("DELETE", path("keys", id));
    const ask = () =>
      confirmDialog({
        title: words.revokeNamed(name),
        details: factList("facts", [
          [words.user, user],
          [words.keyId, h("code", {}, id)],
          [words.created, date(created)],
        ]),
        consequence: words.revokeConsequence,
        verb: words.revoke,
        action,
      });
    return state === "valid" ? button("danger small", ask, words.revoke) : badge("plain", words.states[state]);
  }

  /** @type {Parameters<typeof table<Key>>[0]} */
  const columns = [
    { title: words.name, cell: nameCell },
    { title: words.user, style: "wide", cell: ({ user }) => user },
    { title: words.pages.profiles, cell: reachCell },
    { title: words.created, style: "wide", cell: ({ created }) => date(created) },
    { title: words.expires, style: "wide", cell: ({ expires }) => (expires ? date(expires) : words.lifetimes[""]) },
    { title: "", style: "end", cell: revokeButton },
  ];

  function draw() {
    const keys = store.keys.value?.keys.toSorted((a, b) => Number(b.state === "valid") - Number(a.state === "valid"));
    if (!keys) return redraw(list, awaited(store.keys));
    redraw(list, keys.length ? table(columns, keys, ({ id }) => id) : emptyState("key", words.noKeys));
  }

  store.keys.watch(draw);
  draw();
  return {
    element: h(
      "div",
      { class: "page" },
      pageHeader(
        words.pages.keys,
        words.intro,
        button("primary", () => createKeyDialog(app), icon("plus"), words.newKey),
      ),
      list,
      titledCard(words.connect, h("div", { class: "card-body" }, examples.element), profile.element),
    ),
    poll: () => store.keys.update(),
  };
}

/** @param {Key} key */
function reachCell(key) {
  const servers = key.state === "valid" && h("p", { class: "hint" }, words.reaches(key.servers));
  return h("div", {}, formatProfiles(key), servers);
}

/** @param {Key} key */
function formatProfiles({ profiles, deletedProfiles }) {
  return profiles ? [...profiles, ...deletedProfiles.map(words.deletedProfile)].join(", ") : words.allProfiles;
}

/** @param {Key} key */
function nameCell({ id, name, user, admin, readConfig, requestsPerMinute, requestsAtOnce }) {
  const title = h(
    "div",
    { class: "actions" },
    h("a", { class: "link", href: href("calls", undefined, { key: id }), title: words.pages.calls }, name),
    admin && badge("caution", words.adminFlag.label),
    readConfig && badge("caution", words.readConfigFlag.label),
    !!requestsPerMinute && badge("plain", `${words.perMinute}: ${requestsPerMinute}`),
    !!requestsAtOnce && badge("plain", `${words.atOnce}: ${requestsAtOnce}`),
  );
  // Names are not unique. The user is repeated here where its column is hidden.
  const identity = h("p", { class: "hint" }, h("span", { class: "narrow" }, `${user} · `), h("code", {}, id));
  return h("div", {}, title, identity);
}
