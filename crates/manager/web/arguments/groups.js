// The fields that a person adds and removes: the items of an array, and an object that may be left out.

import { button, iconButton } from "../ui/controls.js";
import { fill, h } from "../core/dom.js";
import { icon } from "../ui/icons.js";
import { words } from "./words.js";

/** @import { Input } from "./inputs.js" */

/**
 * @param {string} name
 * @param {unknown[] | undefined} values The items to start with. With none given, an empty list reads as left out.
 * @param {(value?: unknown) => Input} makeItem
 * @returns {Input}
 */
export function itemList(name, values, makeItem) {
  /** @type {Set<Input>} */
  const items = new Set();
  const rows = h("ol", { class: "items" });
  const adder = button("small", () => focusInside(add()), icon("plus"), words.addItem);

  /** @param {unknown} [value] */
  function add(value) {
    const item = makeItem(value);
    const remove = iconButton("close", words.remove(name), () => {
      items.delete(item);
      row.remove();
      adder.focus();
    });
    const row = h("li", { class: "removable" }, item.element, remove);
    items.add(item);
    return rows.appendChild(row);
  }

  for (const value of values ?? []) add(value);
  const read = () => [...items].map((item) => item.read()).filter((value) => value !== undefined);
  return {
    element: h("div", { class: "group" }, rows, adder),
    read: () => (items.size || values ? read() : undefined),
  };
}

/**
 * Its fields exist only once asked for, so their own required ones hold nothing up, and a schema can refer to itself.
 * @param {string} name
 * @param {Input | undefined} inside
 * @param {() => Input} make
 * @returns {Input}
 */
export function optionalGroup(name, inside, make) {
  const element = h("div", { class: "group" });
  const adder = button("small", () => focusInside(show(make())), icon("plus"), words.addFields);
  const remove = iconButton("close", words.remove(name), () => focusInside(show(undefined)));

  /** @param {Input | undefined} fields */
  function show(fields) {
    inside = fields;
    fill(element, fields ? h("div", { class: "removable" }, fields.element, remove) : adder);
    return element;
  }

  return { element: show(inside), read: () => inside?.read() };
}

/** @param {HTMLElement} element */
function focusInside(element) {
  /** @type {HTMLElement | null} */ (element.querySelector("input, select, textarea, button"))?.focus();
}
