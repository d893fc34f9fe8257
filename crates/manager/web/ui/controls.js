// Buttons and choices. None refers to its own element, so all can be redrawn.

import { h } from "../core/dom.js";
import { redraw } from "../core/redraw.js";
import { words } from "../core/words.js";
import { icon } from "./icons.js";

/** @import { Attributes, Child } from "../core/dom.js" */
/** @import { IconName } from "./icons.js" */

/** For paths, commands and ids, which a phone's keyboard would "correct". */
export const VERBATIM = { autocomplete: "off", autocapitalize: "off", autocorrect: "off", spellcheck: "false" };

/**
 * @param {string} style Classes beside `button`.
 * @param {(event: MouseEvent) => unknown} onclick
 * @param {Child[]} children
 */
export function button(style, onclick, ...children) {
  return h("button", { type: "button", class: `button ${style}`, onclick }, ...children);
}

/** @type {(style: string, ...children: Child[]) => HTMLButtonElement} */
export const submitButton = (style, ...children) =>
  h("button", { type: "submit", class: `button ${style}` }, ...children);

/** @type {(style: string, href: string, ...children: Child[]) => HTMLAnchorElement} */
export const linkButton = (style, href, ...children) => h("a", { href, class: `button ${style}` }, ...children);

/**
 * @param {IconName} name
 * @param {string} label
 * @param {(event: MouseEvent) => unknown} onclick
 */
export function iconButton(name, label, onclick) {
  const attributes = { type: "button", class: "button quiet square", title: label, "aria-label": label, onclick };
  return h("button", attributes, icon(name));
}

/**
 * Absent where the browser offers no clipboard: over plain HTTP to another machine.
 * @param {string} text
 */
export function copyButton(text) {
  /** @param {MouseEvent} event */
  async function copy({ currentTarget }) {
    await navigator.clipboard.writeText(text);
    if (!(currentTarget instanceof Element)) return;
    redraw(currentTarget, icon("check"));
    setTimeout(() => redraw(currentTarget, icon("copy")), 1500);
  }
  return isSecureContext && iconButton("copy", words.copy, copy);
}

/**
 * @param {string} label
 * @param {boolean} isOn
 * @param {() => unknown} onclick
 */
export function toggle(label, isOn, onclick) {
  return h("button", { type: "button", class: "toggle", role: "switch", "aria-checked": String(isOn), onclick }, label);
}

/**
 * A row of buttons of which one is pressed. Whoever draws it keeps the value, and draws it again.
 * @template {string} Value
 * @param {Record<Value, string>} labels
 * @param {string} current
 * @param {(value: Value) => unknown} choose
 */
export function choices(labels, current, choose) {
  const buttons = /** @type {Value[]} */ (Object.keys(labels)).map((value) => {
    const attributes = {
      type: "button",
      value,
      "aria-pressed": String(value === current),
      onclick: () => choose(value),
    };
    return h("button", attributes, labels[value]);
  });
  return h("div", { class: "segments", role: "group" }, ...buttons);
}

/**
 * `choices` that keep their own value: at first, the first. One that returns `false` is not taken.
 * @param {[label: string, choose: () => boolean | void][]} options
 */
export function segments(options) {
  const labels = Object.fromEntries(options.map(([label], index) => [String(index), label]));
  /** @type {(current: string) => HTMLElement} */
  const drawn = (current) =>
    choices(labels, current, (index) => {
      if (index !== current && options[Number(index)][1]() !== false) redraw(element, ...drawn(index).children);
    });
  const element = drawn("0");
  return element;
}

/**
 * Gives a select its options, and the value if that is one of them or else the first.
 * @param {HTMLSelectElement} select
 * @param {string[][]} options Each a value, and a label if that differs.
 */
export function setOptions(select, options, value = select.value) {
  redraw(select, ...options.map(([value, label = value]) => h("option", { value, "data-key": value }, label)));
  const wanted = options.some(([offered]) => offered === value) ? value : (options[0]?.[0] ?? "");
  if (select.value !== wanted) select.value = wanted;
  return select;
}

/**
 * @param {string} label
 * @param {Attributes} [attributes]
 */
export function searchBox(label, attributes) {
  const input = h("input", { type: "search", placeholder: label, "aria-label": label, ...VERBATIM, ...attributes });
  return { input, element: h("div", { class: "search" }, icon("search"), input) };
}
