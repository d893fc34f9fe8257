// The end of a server's stderr, as it grows.

import { h } from "../core/dom.js";
import { redraw } from "../core/redraw.js";
import { followEnd, titledCard } from "../ui/layout.js";
import { COLOURS } from "./status.js";
import { words } from "./words.js";

/**
 * @param {import("../core/store.js").Store} store
 * @param {string} address The server's, in the API.
 */
export function logCard(store, address) {
  /** @type {import("../core/source.js").Source<{ lines: string[] }>} */
  const source = store.source(`${address}/log`, { maxAgeMs: 0 });
  const text = h("pre");
  const scroller = h(
    "div",
    { class: "server-log", tabindex: 0, role: "log", "aria-live": "off", "aria-label": words.stderr },
    text,
  );

  function draw() {
    // Known by their text, lines keep a selection while older ones drop out above them.
    const lines = (source.value?.lines ?? []).map((line) =>
      h("div", { "data-key": line }, line.replace(COLOURS, "") || " "),
    );
    redraw(
      text,
      ...lines,
      !lines.length && h("span", { class: "muted" }, source.value ? words.noOutput : words.loading),
    );
  }

  source.watch(draw);
  draw();
  followEnd(scroller, text);
  return { element: titledCard(words.stderr, scroller), update: () => source.update() };
}
