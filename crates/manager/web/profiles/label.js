// Names the profile that a panel acts on. On a phone, the panel hides the list and its profile chooser.

import { h } from "../core/dom.js";
import { href } from "../core/routes.js";
import { words } from "../core/words.js";
import { factList } from "../ui/layout.js";

/**
 * @param {import("../shell/pages.js").App} app
 * @param {string} profile
 */
export function createProfileLabel({ about }, profile) {
  const link = h("a", { class: "link", href: href("profiles", profile) }, profile);
  return !about.alone && factList("facts profile-label", [[words.profile, link]]);
}
