// Brings what is on screen in line with a fresh drawing by changing only what differs, so that a live update takes away
// no focus, selection or scroll position.

import { present, takeListeners } from "./dom.js";

/** @import { Child } from "./dom.js" */

/**
 * Like `fill`. The children must be newly made, and may be thrown away, so their listeners must not refer to them.
 * Give the items of a list a `data-key`, by which they are recognised when they move.
 * @param {Element} element
 * @param {Child[]} children
 */
export function redraw(element, ...children) {
  const focused = document.activeElement;
  const nodes = present(children).map((child) => (typeof child === "string" ? new Text(child) : child));
  matchChildren(element, nodes);
  // Moving an element blurs it.
  if (focused instanceof HTMLElement && focused !== document.activeElement) focused.focus({ preventScroll: true });
}

/**
 * Sets `data-key`, so that a redraw never turns a focused control into one with another action.
 * @param {string} key
 * @param {HTMLElement} element
 */
export function withKey(key, element) {
  element.dataset.key = key;
  return element;
}

/** @param {Node} node */
const identity = (node) => `${node.nodeName} ${node instanceof Element ? node.getAttribute("data-key") : ""}`;

/**
 * @param {Element} element
 * @param {Node[]} models
 */
function matchChildren(element, models) {
  const spare = Map.groupBy(element.childNodes, identity);
  const wanted = models.map((model) => {
    const existing = spare.get(identity(model))?.shift();
    if (existing) match(existing, model);
    return existing ?? model;
  });
  for (const nodes of spare.values()) for (const node of nodes) node.remove();
  let next = element.firstChild;
  for (const node of wanted) {
    if (node === next) next = next.nextSibling;
    else element.insertBefore(node, next);
  }
}

/**
 * @param {Node} node
 * @param {Node} model
 */
function match(node, model) {
  if (node instanceof Text && model instanceof Text) {
    // Appending keeps a selection within text that is still growing.
    if (!model.data.startsWith(node.data)) node.data = model.data;
    else if (model.length > node.length) node.appendData(model.data.slice(node.length));
  } else if (node instanceof Element && model instanceof Element) {
    // Whether a `details` is open is up to the reader, and `focus.js` gives a container a `tabindex`.
    const isKept = (/** @type {string} */ name) => name === "open" || (name === "tabindex" && node.matches(":focus"));
    for (const name of node.getAttributeNames())
      if (!model.hasAttribute(name) && !isKept(name)) node.removeAttribute(name);
    for (const { name, value } of model.attributes)
      if (node.getAttribute(name) !== value) node.setAttribute(name, value);
    takeListeners(node, model);
    matchChildren(node, [...model.childNodes]);
  }
}
