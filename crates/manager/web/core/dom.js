// Builds elements. A string always becomes a text node, so nothing that a server sends can become markup.

/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {Record<string, string | number | boolean | undefined | ((event: any) => unknown)>} Attributes */

/** @type {WeakMap<EventTarget, Map<string, (event: Event) => unknown>>} Kept apart, so that a redraw can swap them. */
const listeners = new WeakMap();

/**
 * An attribute that is `false` or `undefined` is left out, and a function under `onNAME` listens for that event.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export const h = (tag, attributes = {}, ...children) => furnish(document.createElement(tag), attributes, children);

/**
 * Like `h`, for SVG.
 * @param {keyof SVGElementTagNameMap} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function svg(tag, attributes = {}, ...children) {
  return furnish(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * @template {Element} Made
 * @param {Made} element
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
function furnish(element, attributes, children) {
  const own = new Map();
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") own.set(name.slice("on".length), value);
    else if (value !== false && value !== undefined) element.setAttribute(name, value === true ? "" : String(value));
  }
  if (own.size) listen(element, own);
  fill(element, ...children);
  return element;
}

/**
 * @param {Element} element
 * @param {Map<string, (event: Event) => unknown>} own
 */
function listen(element, own) {
  listeners.set(element, own);
  for (const type of own.keys()) element.addEventListener(type, dispatch);
}

/** @param {Event} event */
function dispatch(event) {
  if (event.currentTarget) listeners.get(event.currentTarget)?.get(event.type)?.(event);
}

/**
 * @param {Element} element
 * @param {Element} model Whose listeners replace the element's.
 */
export function takeListeners(element, model) {
  const own = listeners.get(model);
  if (own) listen(element, own);
  else listeners.delete(element);
}

/** @param {Child[]} children */
export const present = (children) =>
  children.filter((child) => child !== false && child !== null && child !== undefined);

/**
 * Replaces an element's children, leaving out the absent ones.
 * @param {Element} element
 * @param {Child[]} children
 */
export function fill(element, ...children) {
  element.replaceChildren(...present(children));
}

let lastId = 0;

export const uniqueId = () => `id-${++lastId}`;
