// Makes a key, and shows it that once, with the snippets that hold it.

import { h } from "../core/dom.js";
import { checkLabel, fieldSet, fieldsOf, labelled } from "../settings/fields.js";
import { button } from "../ui/controls.js";
import { formDialog, openDialog } from "../ui/dialog.js";
import { copyable } from "../ui/layout.js";
import { notice } from "../ui/notices.js";
import { snippets } from "./snippets.js";
import { words } from "./words.js";

/** @import { App } from "../shell/pages.js" */

/** @param {App} app */
export function createKeyDialog(app) {
  const { profiles, user } = app.about;
  const { text, number, choice, flag } = fieldsOf({});
  const limit = { min: 1, step: 1, placeholder: words.usualLimit };
  const fields = fieldSet(
    text("name", { label: words.name, hint: words.nameHint }, { required: true, placeholder: "laptop" }),
    text("user", { label: words.user, isShort: true }, { placeholder: user }),
    choice("expires", { label: words.expires, isShort: true }, words.lifetimes),
    number("requestsPerMinute", { label: words.perMinute, isShort: true }, limit),
    number("requestsAtOnce", { label: words.atOnce, isShort: true }, limit),
    profiles.length > 1 && profilesField(profiles),
    flag("admin", words.adminFlag),
    !app.about.alone && flag("readConfig", words.readConfigFlag),
  );

  async function action() {
    const wish = fields.read();
    const { key, servers } = await app.store.change("POST", "keys", wish);
    return () => showKey(app, key, wish.profiles?.[0] ?? "default", servers);
  }
  formDialog({ title: words.newKey, body: [fields.element], verb: words.create, action });
}

/**
 * @param {string[]} names
 * @returns {import("../settings/fields.js").Field}
 */
function profilesField(names) {
  const boxes = names.map((value) => h("input", { type: "checkbox", value }));
  const ticked = () => boxes.filter(({ checked }) => checked).map(({ value }) => value);
  const grid = h("div", { class: "check-grid" }, ...boxes.map((box) => checkLabel(box, box.value)));
  return {
    element: labelled({ label: words.pages.profiles, hint: words.profilesHint }, grid),
    read: () => ({ profiles: ticked().length ? ticked() : undefined }),
  };
}

/**
 * @param {App} app
 * @param {string} key
 * @param {string} profile
 * @param {string[]} servers
 */
function showKey({ about }, key, profile, servers) {
  const body = h(
    "div",
    { class: "stack" },
    notice("caution", words.shownOnce),
    copyable(key),
    h("p", {}, words.reaches(servers)),
    h("p", { class: "hint" }, words.reachHint),
    h("h3", {}, words.connect),
    snippets(about, () => profile, key).element,
  );
  const dialog = openDialog(
    words.yourKey,
    body,
    h(
      "footer",
      {},
      button("primary", () => dialog.close(), words.done),
    ),
  );
  // On the button that closes it, a second Enter would lose the key.
  body.querySelector("button")?.focus();
}
