// A searchable list of links. Only the rows in sight exist, so thousands cost no more than a few.

import { h } from "../core/dom.js";
import { redraw } from "../core/redraw.js";
import { searchBox } from "./controls.js";

/** @import { Child } from "../core/dom.js" */

/**
 * @typedef {object} Row
 * @property {string} id
 * @property {string} name
 * @property {string} text What else a search looks in.
 * @property {string} href
 * @property {boolean} [isLeftOut] By a filter. Its panel may still be open.
 * @property {() => { title: string, marks: Child[], details: Child[] }} draw
 */

/** As in split.css. */
const ROW_REM = 3.375;
const SPARE_ROWS = 8;

/**
 * @param {string} label
 * @param {(matches: number | undefined) => void} onCount Hears how many rows match, while there is a search.
 */
export function picker(label, onCount) {
  const search = searchBox(label, { oninput: restart });
  const sheet = h("div");
  const scroller = h("div", { class: "picker-rows", onscroll: draw }, sheet);
  const rowHeight = ROW_REM * parseFloat(getComputedStyle(document.documentElement).fontSize);
  /** @type {Row[]} */
  let rows = [];
  let matches = rows;
  /** @type {string | undefined} */
  let selected;

  function filter() {
    const terms = search.input.value.toLowerCase().split(/\s+/).filter(Boolean);
    /** @param {string} text */
    const hasTerms = (text) => terms.every((term) => text.toLowerCase().includes(term));
    /** @param {Row} row */
    const rank = ({ name, text }) => (hasTerms(name) ? "byName" : hasTerms(`${name} ${text}`) ? "byText" : "out");
    const { byName = [], byText = [] } = Object.groupBy(rows, rank);
    matches = [...byName, ...byText];
    sheet.style.height = `${matches.length * rowHeight}px`;
    onCount(terms.length ? matches.length : undefined);
    draw();
  }

  function restart() {
    scroller.scrollTop = 0;
    filter();
  }

  function draw() {
    const top = Math.floor(scroller.scrollTop / rowHeight);
    const first = Math.max(0, top - SPARE_ROWS);
    const shown = matches.slice(first, top + Math.ceil(scroller.clientHeight / rowHeight) + SPARE_ROWS);
    // The list is a single stop for Tab; the arrow keys move within it.
    const stop = shown.find(({ id }) => id === selected) ?? matches[top];
    sheet.style.paddingTop = `${first * rowHeight}px`;
    redraw(sheet, ...shown.map((row) => link(row, row.id === selected, row === stop)));
  }

  /** @param {number} index */
  function reveal(index) {
    const [highest, lowest] = [index * rowHeight, (index + 1) * rowHeight - scroller.clientHeight];
    if (index >= 0) scroller.scrollTop = Math.min(highest, Math.max(lowest, scroller.scrollTop));
    draw();
  }

  /** @param {KeyboardEvent} event */
  function onkeydown(event) {
    if (event.isComposing) return;
    const at = matches.findIndex(({ id }) => id === /** @type {HTMLElement} */ (event.target).dataset.key);
    const inList = at >= 0;
    if (event.key === "Enter" && !inList && matches.length) return location.assign(matches[0].href);
    const to = { ArrowDown: at + 1, ArrowUp: at - 1, ...(inList && { Home: 0, End: matches.length - 1 }) }[event.key];
    if (to === undefined || to >= matches.length) return;
    event.preventDefault();
    reveal(to);
    ([...sheet.querySelectorAll("a")].find((row) => row.dataset.key === matches[to]?.id) ?? search.input).focus();
  }

  for (const part of [search.input, scroller])
    part.addEventListener("keydown", /** @type {EventListener} */ (onkeydown));
  new ResizeObserver(draw).observe(scroller);
  return {
    search: search.element,
    scroller,
    restart,
    /** @param {Row[]} all */
    setRows(all) {
      rows = all;
      filter();
    },
    /** @param {string | undefined} id */
    select(id) {
      selected = id;
      const index = matches.findIndex((row) => row.id === id);
      // A row that is far out of sight comes to the middle, among its neighbours.
      const middle = (index + 0.5) * rowHeight - scroller.clientHeight / 2;
      const isFar = Math.abs(scroller.scrollTop - middle) > scroller.clientHeight / 2 + rowHeight;
      if (index >= 0 && isFar) scroller.scrollTop = middle;
      reveal(index);
    },
  };
}

/**
 * @param {Row} row
 * @param {boolean} isCurrent
 * @param {boolean} isStop
 */
function link({ id, name, href, draw }, isCurrent, isStop) {
  const { title, marks, details } = draw();
  return h(
    "a",
    {
      href,
      title: name,
      "data-key": id,
      "data-name": name,
      "aria-current": isCurrent && "true",
      tabindex: isStop ? 0 : -1,
    },
    h("div", {}, h("strong", {}, title), ...marks),
    h("p", {}, ...details),
  );
}
