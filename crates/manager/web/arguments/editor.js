// Edits a tool's arguments as a form or as JSON, and carries them over from one to the other.

import { segments } from "../ui/controls.js";
import { fill, h } from "../core/dom.js";
import { newBuild, properties } from "./fields.js";
import { jsonInput } from "./inputs.js";
import { isObject } from "../core/json.js";
import { shapeOf } from "./schema.js";
import { words } from "./words.js";

/** @import { Input } from "./inputs.js" */

/**
 * @param {unknown} schema
 * @returns {Input}
 */
export function argumentsEditor(schema, title = words.arguments) {
  const shape = shapeOf(schema, schema);
  const body = h("div", { class: "arguments" });
  /** @type {Input | undefined} */
  let editor;
  const read = () => editor?.read() ?? {};

  /** @param {any} values */
  function asForm(values) {
    const fields = properties(shape, values, newBuild(schema));
    if (!fields.element.hasChildNodes()) fill(fields.element, h("p", { class: "muted" }, words.noArguments));
    return fields;
  }

  /** @param {unknown} values */
  function asJson(values) {
    return jsonInput(
      { name: "arguments", rows: 8, "aria-label": words.arguments },
      values,
      isObject,
      words.notAnObject,
    );
  }

  /** @param {(values: unknown) => Input} make */
  function use(make) {
    // What cannot be read would be lost on the way. What is merely missing can be filled in on the other side.
    const malformed = [...body.querySelectorAll("input"), ...body.querySelectorAll("textarea")].find(
      ({ validity }) => validity.customError,
    );
    if (malformed) return malformed.reportValidity();
    editor = make(read());
    fill(body, editor.element);
    return true;
  }

  /** @type {[string, () => boolean][]} */
  const modes = [
    [words.form, () => use(asForm)],
    ["JSON", () => use(asJson)],
  ];
  // A union or a map at the top takes arguments, but has no fields of its own.
  const { anyOf, oneOf, additionalProperties: others } = Object(schema);
  if (shape.kind === "json" && (anyOf || oneOf || (isObject(others) && Object.keys(others).length))) modes.shift();
  modes[0][1]();
  return { element: h("div", {}, h("header", {}, h("h3", {}, title), segments(modes)), body), read };
}
