// The controls for single values: text, a number, one of a few, or any JSON.

import { VERBATIM, iconButton } from "../ui/controls.js";
import { h } from "../core/dom.js";
import { isNumber, parse, plain, pretty } from "../core/json.js";
import { words } from "./words.js";

/** @import { Attributes } from "../core/dom.js" */
/** @import { Shape } from "./schema.js" */

/**
 * @typedef {object} Input
 * @property {HTMLElement} element
 * @property {() => unknown} read Gives `undefined` while empty or malformed.
 */

/**
 * One line, where Enter submits, until a second line is typed, pasted or asked for.
 * @param {Attributes} attributes
 * @param {string} [value]
 * @returns {Input}
 */
export function textInput(attributes, value = "") {
  const line = h("input", { type: "text", ...VERBATIM, ...attributes, value });
  const lines = h("textarea", { rows: 4, ...VERBATIM, ...attributes }, value);
  const expander = iconButton("lines", words.severalLines, () => expand(""));
  // The keyboard has Shift+Enter, and is spared a stop after every field.
  expander.tabIndex = -1;
  const element = h("div", { class: "text-input" }, ...(value.includes("\n") ? [lines] : [line, expander]));

  /** @param {string} inserted */
  function expand(inserted) {
    lines.value = line.value;
    const [start, end] = [line.selectionStart ?? 0, line.selectionEnd ?? 0];
    element.replaceChildren(lines);
    lines.focus();
    lines.setRangeText(inserted, start, end, "end");
  }

  line.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || !event.shiftKey || event.isComposing) return;
    event.preventDefault();
    expand("\n");
  });
  line.addEventListener("paste", (event) => {
    const pasted = event.clipboardData?.getData("text/plain") ?? "";
    if (!pasted.includes("\n")) return;
    event.preventDefault();
    expand(pasted);
  });
  return { element, read: () => (lines.parentNode ? lines : line).value || undefined };
}

/**
 * A text box, since `type="number"` would round what is typed.
 * @param {Attributes} attributes
 * @param {unknown} value
 * @param {boolean} whole
 */
export function numberInput(attributes, value, whole) {
  const box = h("input", { type: "text", ...VERBATIM, ...attributes, value: JSON.stringify(value) });
  const accepts = (/** @type {unknown} */ parsed) => isNumber(parsed) && !(whole && /\.\d*[1-9]/.test(plain(parsed)));
  return parsing(box, whole ? words.notAnInteger : words.notANumber, accepts);
}

/**
 * @param {Attributes} attributes
 * @param {unknown} value
 * @param {(parsed: unknown) => boolean} [accepts]
 */
export function jsonInput(attributes, value, accepts = () => true, complaint = words.notJson) {
  return parsing(h("textarea", { rows: 2, ...VERBATIM, ...attributes }, pretty(value)), complaint, accepts);
}

/**
 * @param {Attributes} attributes
 * @param {unknown} value
 * @param {Shape["choices"]} choices
 * @returns {Input}
 */
export function choiceInput({ placeholder, ...attributes }, value, choices) {
  const blank = String(placeholder ?? (attributes.required ? words.choose : words.notSet));
  const options = choices.map(({ value: offered, label }) =>
    h("option", { value: plain(offered) || '""', selected: pretty(offered) === pretty(value) }, label),
  );
  const element = h("select", attributes, h("option", { value: "" }, blank), ...options);
  return { element, read: () => choices[element.selectedIndex - 1]?.value };
}

/**
 * Reads a box as JSON. While that fails, the browser refuses to submit the form, and shows the complaint.
 * @param {HTMLInputElement | HTMLTextAreaElement} box
 * @param {string} complaint
 * @param {(parsed: unknown) => boolean} accepts
 * @returns {Input}
 */
function parsing(box, complaint, accepts) {
  function read() {
    try {
      const parsed = parse(box.value);
      return accepts(parsed) ? parsed : undefined;
    } catch {
      return undefined;
    }
  }
  const check = () => box.setCustomValidity(read() === undefined && box.value ? complaint : "");
  box.addEventListener("input", check);
  check();
  return { element: box, read };
}
