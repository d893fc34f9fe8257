// Badges, notices, and what stands in for content.

import { fill, h } from "../core/dom.js";
import { words } from "../core/words.js";
import { icon } from "./icons.js";

/** @import { Child } from "../core/dom.js" */
/** @typedef {"good" | "bad" | "caution" | "plain"} Tone */

/** @type {(tone: Tone, text: string) => HTMLElement} */
export const badge = (tone, text) => h("span", { class: `badge ${tone}` }, text);

/** @type {(tone: Tone, ...children: Child[]) => HTMLElement} */
export function notice(tone, ...children) {
  const attributes = { class: `notice ${tone}`, role: tone === "bad" ? "alert" : "status" };
  return h("div", attributes, icon(tone === "plain" ? "info" : "alert"), h("div", {}, ...children));
}

/** @param {unknown} error */
export const failure = (error) => notice("bad", error instanceof Error ? error.message : String(error));

/**
 * Stands where there is nothing to show.
 * @param {import("./icons.js").IconName} name
 * @param {string} text
 * @param {Child} [remedy]
 */
export const emptyState = (name, text, remedy) => h("div", { class: "empty" }, icon(name), h("p", {}, text), remedy);

export const spinner = () => h("span", { class: "spinner" });

/**
 * Stands for an answer that has not come.
 * @param {{ error?: unknown }} source
 */
export function awaited({ error }) {
  return error ? failure(error) : h("div", { class: "empty awaited" }, spinner(), h("p", {}, words.loading));
}

/** A place for the failure of whichever action was last tried through it. It runs one at a time. */
export function problemSlot() {
  const element = h("div", { class: "slot" });
  let isBusy = false;
  const clear = () => fill(element);
  return {
    element,
    clear,
    /** @param {() => unknown} action */
    async attempt(action) {
      if (isBusy) return;
      isBusy = true;
      clear();
      try {
        await action();
      } catch (error) {
        fill(element, failure(error));
        element.scrollIntoView({ block: "nearest" });
        // Pages and panels are cached, so a failure that has been seen would otherwise be there on the next visit.
        if (element.isConnected) addEventListener("hashchange", clear, { once: true });
      }
      isBusy = false;
    },
  };
}
