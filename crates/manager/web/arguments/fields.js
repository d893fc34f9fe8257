// Builds labelled fields from a schema, with objects and arrays as groups of further fields.

import { h, uniqueId } from "../core/dom.js";
import { itemList, optionalGroup } from "./groups.js";
import { choiceInput, jsonInput, numberInput, textInput } from "./inputs.js";
import { isNumber, isObject, plain, pretty } from "../core/json.js";
import { shapeOf } from "./schema.js";
import { words } from "./words.js";

/** @import { Input } from "./inputs.js" */
/** @import { Shape } from "./schema.js" */

/** @typedef {{ root: unknown, groupsLeft: number, inItem?: boolean }} Build Bounded, as a schema can be endless. */
/** @typedef {{ name: string, required: boolean, value?: unknown, isItem?: boolean }} Place */

/** @type {(root: unknown) => Build} */
export const newBuild = (root) => ({ root, groupsLeft: 100 });

/**
 * A field for each property, and for each member of `values` that the schema does not name.
 * @param {Shape} shape
 * @param {Record<string, unknown>} values
 * @param {Build} build
 * @returns {Input}
 */
export function properties({ schema }, values, build) {
  const [schemas, given] = [new Map(Object.entries(schema.properties ?? {})), new Map(Object.entries(values))];
  const needed = new Set(Array.isArray(schema.required) ? schema.required : []);
  const fields = [...new Set([...schemas.keys(), ...given.keys()])].map((name) => {
    return { name, ...field(schemas.get(name), { name, required: needed.has(name), value: given.get(name) }, build) };
  });
  const members = () => fields.map(({ name, read }) => [name, read()]).filter(([, value]) => value !== undefined);
  const element = h("div", { class: "fields" }, ...fields.map(({ element }) => element));
  return { element, read: () => Object.fromEntries(members()) };
}

/**
 * @param {unknown} schema
 * @param {Place} place
 * @param {Build} build
 * @returns {Input}
 */
function field(schema, { name, required, value, isItem = false }, build) {
  const shape = shapeOf(schema, build.root);
  const { description, default: usual } = shape.schema;
  // A required value that may be null is null when left empty.
  const needed = required && !shape.nullable;
  if (value === undefined && required)
    value = usual ?? (shape.choices.length === 1 ? shape.choices[0].value : undefined);
  if (value === null && required && shape.nullable) value = undefined;
  const isGroup = shape.kind === "object" || shape.kind === "array";
  const kind = fits(shape, value) && (!isGroup || build.groupsLeft-- > 0) ? shape.kind : "json";

  const [id, hintId] = [uniqueId(), uniqueId()];
  const hint = !isItem && typeof description === "string" && h("p", { class: "hint", id: hintId }, description.trim());
  const placeholder = (usual ?? "") === "" ? undefined : words.byDefault(plain(usual));
  const attributes = { id, name, required: needed, placeholder, "aria-describedby": hint && hintId };
  const given = /** @type {any} */ (value);
  const input = {
    string: () => textInput(attributes, given),
    number: () => numberInput(attributes, value, false),
    integer: () => numberInput(attributes, value, true),
    choice: () => choiceInput(attributes, value, shape.choices),
    json: () => jsonInput({ ...attributes, placeholder: placeholder ?? "JSON" }, value),
    object: () => objectInput(shape, { name, required: needed, value }, build),
    array: () => arrayInput(shape, { name, required: needed, value }, build),
  }[kind]();

  const grouped = kind === "object" || kind === "array";
  const title = h(
    "div",
    { class: "field-title" },
    grouped ? h("span", { id, class: "name" }, name) : h("label", { for: id, class: "name" }, name),
    !isItem && h("span", { class: "hint" }, [shape.type, range(shape)].filter(Boolean).join(", ")),
    !isItem && needed && h("span", { class: "required" }, words.required),
  );
  const group = grouped ? { role: "group", "aria-labelledby": id } : {};
  const element = h("div", { class: `field ${kind}`, ...group }, title, hint, input.element);
  return { element, read: () => (required && shape.nullable ? (input.read() ?? null) : input.read()) };
}

/**
 * @param {Shape} shape
 * @param {Place} place
 * @param {Build} build
 */
function objectInput(shape, { name, required, value }, build) {
  const given = isObject(value) ? properties(shape, value, build) : undefined;
  if (required) return given ?? properties(shape, {}, build);
  return optionalGroup(name, given, () => properties(shape, {}, newBuild(build.root)));
}

/**
 * @param {Shape} shape
 * @param {Place} place
 * @param {Build} build
 */
function arrayInput({ schema }, { name, required, value }, build) {
  // A required list starts with a blank item, unless it is in an item itself: a tree would never end.
  const blank = build.inItem ? [] : [undefined];
  return itemList(name, Array.isArray(value) ? value : required ? blank : undefined, (item) => {
    const place = { name, required: true, value: item, isItem: true };
    return field(schema.items, place, { ...newBuild(build.root), inItem: true });
  });
}

/**
 * Whether the shape's own control can hold a value that was written as JSON. If not, it stays JSON.
 * @param {Shape} shape
 * @param {unknown} value
 */
function fits({ kind, choices }, value) {
  if (value === undefined) return true;
  if (kind === "string") return typeof value === "string" && value !== "" && !value.includes("\r");
  if (kind === "choice") return choices.some((choice) => pretty(choice.value) === pretty(value));
  if (kind === "array") return Array.isArray(value);
  return kind === "object" ? isObject(value) : isNumber(value);
}

/** @param {Shape} shape */
function range({ schema: { minimum, maximum, format } }) {
  const bounds = [minimum, maximum].map((bound, end) => isNumber(bound) && `${"≥≤"[end]} ${plain(bound)}`);
  return [typeof format === "string" && format, ...bounds].filter(Boolean).join(", ");
}
