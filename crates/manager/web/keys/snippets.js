// Lets a person pick a client, and shows what to paste into it.

import { h } from "../core/dom.js";
import { redraw } from "../core/redraw.js";
import { choices } from "../ui/controls.js";
import { copyable } from "../ui/layout.js";
import { CLIENTS, accessTo } from "./clients.js";
import { words } from "./words.js";

/**
 * @param {import("../core/types.js").About} about
 * @param {() => string} profile
 * @param {string} [key]
 */
export function snippets(about, profile, key) {
  const labels = Object.fromEntries(CLIENTS.map(({ name }) => [name, name]));
  const element = h("div", { class: "stack snippets" });
  let client = CLIENTS[0];

  /** @param {string} [name] */
  function draw(name) {
    client = CLIENTS.find((one) => one.name === name) ?? client;
    const { file, isStdio, snippet } = client;
    const access = accessTo(about, profile(), key);
    redraw(
      element,
      choices(labels, client.name, draw),
      h("p", { class: "hint" }, ...(file ? [words.addTo, h("code", {}, file)] : [words.runThis])),
      copyable(snippet(access)),
      !!isStdio && h("p", { class: "hint" }, getStdioNote(access, about.isProgramInCache)),
    );
  }

  draw();
  return { element, draw };
}

/**
 * @param {import("./clients.js").Access} access
 * @param {boolean} isProgramInCache
 */
function getStdioNote({ isKeyless, isLoopback }, isProgramInCache) {
  if (isKeyless) return isProgramInCache ? `${words.stdioNote} ${words.cacheNote}` : words.stdioNote;
  return isLoopback && !isProgramInCache ? words.bridgeNote : `${words.bridgeNote} ${words.installNote}`;
}
