// Shows text of any size. Laying out megabytes would freeze the tab, so it is shown a part at a time.

import { button, copyButton } from "./controls.js";
import { h } from "../core/dom.js";
import { icon } from "./icons.js";
import { words } from "../core/words.js";

const PART = 50_000;

/** @param {string} text */
export function longText(text) {
  const pre = h("pre", { tabindex: 0 });
  const extent = h("span", { class: "hint" });
  const save = button("small", () => download(text), icon("download"), words.download);
  const footer = h("footer", {}, extent, button("small", showMore, words.showMore), save);
  let shown = 0;

  function showMore() {
    const end = partEnd(text, shown);
    // A block of its own spares the earlier parts a new layout.
    pre.append(h("div", {}, text.slice(shown, end)));
    shown = end;
    extent.textContent = words.partShown(shown, text.length);
    footer.hidden = shown === text.length;
  }

  showMore();
  return h("div", { class: "long-text" }, copyButton(text), pre, footer);
}

/**
 * After a whole line if there is one nearby, and never inside a character.
 * @param {string} text
 * @param {number} start
 */
function partEnd(text, start) {
  const limit = start + PART;
  if (limit >= text.length) return text.length;
  const lineEnd = text.lastIndexOf("\n", limit) + 1;
  if (lineEnd > start + PART / 2) return lineEnd;
  return Number(text.codePointAt(limit - 1)) > 0xffff ? limit + 1 : limit;
}

/** @param {string} text */
function download(text) {
  const url = URL.createObjectURL(new Blob([text], { type: "text/plain" }));
  h("a", { href: url, download: "toolbay-result.txt" }).click();
  URL.revokeObjectURL(url);
}
