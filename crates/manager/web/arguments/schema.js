// Reduces a JSON Schema to what a form needs to know about one value. The tool remains the judge of what is valid.

import { isObject, plain } from "../core/json.js";

/** Ends references that go round in a circle, or multiply. */
const MOST_STEPS = 500;
const KINDS = ["string", "number", "integer", "object", "array"];

/**
 * @typedef {object} Shape
 * @property {"string" | "number" | "integer" | "choice" | "object" | "array" | "json"} kind
 * @property {string} type The type's name, for people.
 * @property {boolean} nullable
 * @property {{ value: unknown, label: string }[]} choices
 * @property {Record<string, any>} schema With references followed and `allOf` merged in.
 */

/**
 * @param {unknown} given
 * @param {unknown} root The schema that references point into.
 * @returns {Shape}
 */
export function shapeOf(given, root) {
  let steps = 0;

  /** @type {(part: unknown) => Record<string, any>} */
  const flatten = (part) => {
    if (!isObject(part) || ++steps > MOST_STEPS) return {};
    const { $ref, allOf, ...own } = part;
    return [follow($ref, root), ...list(allOf)].filter(isObject).map(flatten).concat(own).reduce(merge);
  };

  /** @type {(part: unknown) => Record<string, any>[]} */
  const alternatives = (part) => {
    const { anyOf, oneOf, ...common } = flatten(part);
    // Beside properties, a union only says which of them go together.
    const branches = common.properties ? [] : list(anyOf ?? oneOf);
    if (branches.length)
      return branches.flatMap(alternatives).map((one) => ({ ...merge(one, common), title: one.title }));
    return Array.isArray(common.type) ? common.type.map((type) => ({ ...common, type })) : [common];
  };

  const all = alternatives(given);
  const options = all.filter(({ type }) => type !== "null");
  const schema = options[0] ?? {};
  const type = [...new Set(options.map(typeOf))].join(" | ");
  const shape = { type, nullable: options.length < all.length || schema.nullable === true, choices: [], schema };
  const choices = options.map((option) => choicesOf(option, options.length > 1));
  if (choices.length && choices.every((some) => some.length))
    return { ...shape, kind: "choice", choices: choices.flat() };
  const drawable = options.length === 1 && KINDS.includes(type) && !isFreeForm(schema);
  return { ...shape, kind: drawable ? /** @type {Shape["kind"]} */ (type) : "json" };
}

/** @param {Record<string, any>} schema */
function typeOf({ type, properties, items }) {
  if (typeof type === "string") return type;
  return properties ? "object" : items ? "array" : "";
}

/**
 * A map, a tuple or a list of anything has no fields to draw.
 * @param {Record<string, any>} schema
 */
function isFreeForm(schema) {
  if (typeOf(schema) === "array") return !isObject(schema.items) || "prefixItems" in schema;
  return typeOf(schema) === "object" && !Object.keys(schema.properties ?? {}).length;
}

/**
 * @param {Record<string, any>} schema
 * @param {boolean} isBranch Only then does a title name the value, and not the property.
 * @returns {Shape["choices"]}
 */
function choicesOf(schema, isBranch) {
  if ("const" in schema) return [{ value: schema.const, label: plain((isBranch && schema.title) || schema.const) }];
  const values = schema.enum ?? (schema.type === "boolean" ? [true, false] : []);
  return list(values).map((value) => ({ value, label: plain(value) || '""' }));
}

/**
 * @param {Record<string, any>} base
 * @param {Record<string, any>} over
 */
function merge(base, over) {
  /** @type {Record<string, any>} */
  const merged = { ...base, ...over, required: [...list(base.required), ...list(over.required)] };
  if (base.properties && over.properties) merged.properties = { ...base.properties, ...over.properties };
  return merged;
}

/**
 * Follows a JSON Pointer within the schema. Any other reference leads nowhere: the page fetches nothing.
 * @param {unknown} reference
 * @param {any} root
 */
function follow(reference, root) {
  if (typeof reference !== "string" || !/^#(\/|$)/.test(reference)) return undefined;
  const steps = reference.split("/").slice(1);
  return steps.reduce((node, step) => node?.[step.replaceAll("~1", "/").replaceAll("~0", "~")], root);
}

/**
 * @param {unknown} value
 * @returns {any[]}
 */
const list = (value) => (Array.isArray(value) ? value : []);
