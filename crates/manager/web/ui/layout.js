// The larger pieces that pages are laid out with.

import { h } from "../core/dom.js";
import { copyButton } from "./controls.js";

/** @import { Child } from "../core/dom.js" */

/** @type {(title: string, intro: string, ...actions: Child[]) => HTMLElement} */
export function pageHeader(title, intro, ...actions) {
  const text = h("div", {}, h("h1", {}, title), h("p", { class: "muted" }, intro));
  return h("header", { class: "page-header" }, text, h("div", { class: "actions" }, ...actions));
}

/** @type {(title: string, body: Child, ...actions: Child[]) => HTMLElement} */
export function titledCard(title, body, ...actions) {
  return h("section", { class: "card titled" }, h("header", {}, h("h3", {}, title), ...actions), body);
}

/**
 * Names and values. Those with no value are left out.
 * @param {string} style
 * @param {[name: string, value: Child, style?: string][]} pairs
 */
export function factList(style, pairs) {
  const given = pairs.filter(([, value]) => value);
  const facts = given.map(([name, value, style]) => h("div", {}, h("dt", {}, name), h("dd", { class: style }, value)));
  return h("dl", { class: style }, ...facts);
}

/**
 * @template Row
 * @param {{ title: string, style?: string, cell: (row: Row) => Child }[]} columns `wide` ones are hidden on a phone.
 * @param {Row[]} rows
 * @param {(row: Row) => string | number} keyOf
 */
export function table(columns, rows, keyOf) {
  const titles = columns.map(({ title, style }) => h("th", { class: style, scope: "col" }, title));
  /** @param {Row} row */
  const line = (row) =>
    h("tr", { "data-key": keyOf(row) }, ...columns.map(({ style, cell }) => h("td", { class: style }, cell(row))));
  const body = h("tbody", {}, ...rows.map(line));
  return h("div", { class: "card table" }, h("table", {}, h("thead", {}, h("tr", {}, ...titles)), body));
}

/** @param {string} text Something to paste elsewhere. */
export const copyable = (text) => h("div", { class: "copyable" }, h("pre", { tabindex: 0 }, text), copyButton(text));

/**
 * Keeps the end of a growing text in sight, unless the reader has scrolled away from it.
 * @param {HTMLElement} scroller
 * @param {HTMLElement} content
 */
export function followEnd(scroller, content) {
  const SLACK = 24;
  let [isFollowing, top] = [true, 0];
  scroller.addEventListener("scroll", () => {
    const isAtEnd = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < SLACK;
    // Growth also takes the end out of sight, so only a move upwards counts as leaving it.
    if (isAtEnd || scroller.scrollTop < top) isFollowing = isAtEnd;
    top = scroller.scrollTop;
  });
  const observer = new ResizeObserver(() => isFollowing && scroller.scrollTo(0, scroller.scrollHeight));
  observer.observe(content);
  observer.observe(scroller);
}
