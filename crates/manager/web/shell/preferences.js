// What a person chooses for this browser: the language, and light or dark.

import { h } from "../core/dom.js";
import { locale, otherLanguage, switchLanguage } from "../core/language.js";
import { button } from "../ui/controls.js";
import { icon } from "../ui/icons.js";
import { words } from "./words.js";

const THEME = "toolbay.theme";

export function applyPreferences() {
  document.documentElement.lang = locale;
  document.documentElement.style.colorScheme = localStorage.getItem(THEME) ?? "";
}

/** A button that names the other language, in that language. */
export function languageSwitch() {
  return button("quiet", switchLanguage, icon("globe"), h("span", { lang: otherLanguage.locale }, otherLanguage.name));
}

/** Switches between following the system and the opposite of it. */
export function themeSwitch() {
  function choose() {
    const opposite = matchMedia("(prefers-color-scheme: dark)").matches ? "light" : "dark";
    if (localStorage.getItem(THEME) === opposite) localStorage.removeItem(THEME);
    else localStorage.setItem(THEME, opposite);
    applyPreferences();
  }
  return button("quiet", choose, icon("moon"), words.theme);
}
