// The navigation, which on a narrow screen folds into a menu.

import { signOut } from "../core/api.js";
import { h } from "../core/dom.js";
import { redraw } from "../core/redraw.js";
import { href } from "../core/routes.js";
import { button, iconButton } from "../ui/controls.js";
import { icon } from "../ui/icons.js";
import { languageSwitch, themeSwitch } from "./preferences.js";
import { words } from "./words.js";

/** @import { Place } from "./pages.js" */

/**
 * @param {import("../core/types.js").About} about
 * @param {Place[]} places
 */
export function sidebar({ version, user }, places) {
  const menu = iconButton("menu", words.menu, () => unfold(menu.ariaExpanded !== "true"));
  const unfold = (/** @type {boolean} */ isOpen) => (menu.ariaExpanded = String(isOpen));
  const nav = h("nav", { "aria-label": words.navigation, onclick: () => unfold(false) });
  const logo = h("img", { src: "/assets/logo.svg", alt: "toolbay", width: 28, height: 28 });
  unfold(false);

  const element = h(
    "header",
    { class: "sidebar", onkeydown: ({ key }) => key === "Escape" && unfold(false) },
    h("div", { class: "brand" }, logo, h("span", { "aria-hidden": "true" }, "toolbay"), menu),
    nav,
    h(
      "div",
      { class: "account" },
      languageSwitch(),
      themeSwitch(),
      button("quiet", signOut, icon("leave"), words.signOut),
      h("p", { class: "hint" }, `${user} · v${version}`),
    ),
  );
  return {
    element,
    /** @type {(current: Place, waiting: number) => void} */
    draw(current, waiting) {
      const links = places.map(({ name, symbol }) =>
        h(
          "a",
          { href: href(name), "data-key": name, "aria-current": name === current.name && "page" },
          icon(symbol),
          words.pages[name],
          name === "approvals" && waiting > 0 && h("span", { class: "count" }, String(waiting)),
        ),
      );
      redraw(nav, ...links);
    },
  };
}
