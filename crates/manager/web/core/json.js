// JSON whose numbers keep their digits, where JavaScript's own would round an id of 19.

const native = /** @type {{ rawJSON(text: string): object, isRawJSON(value: unknown): boolean }} */ (
  /** @type {unknown} */ (JSON)
);

/**
 * A number that would not be written back as it was read becomes an opaque value, which `JSON.stringify` restores.
 * @param {string} text
 * @returns {any}
 */
export function parse(text) {
  return JSON.parse(text, (_, value, /** @type {any} */ context = undefined) =>
    typeof value === "number" && String(value) !== context.source ? native.rawJSON(context.source) : value,
  );
}

/** @param {unknown} value */
export const pretty = (value) => JSON.stringify(value, null, 2);

/**
 * A value as a person would type it: a string has no quotes.
 * @param {unknown} value
 */
export const plain = (value) => (typeof value === "string" ? value : JSON.stringify(value));

/** @param {unknown} value */
export const isNumber = (value) => typeof value === "number" || native.isRawJSON(value);

/**
 * @param {unknown} value
 * @returns {value is Record<string, any>}
 */
export function isObject(value) {
  return typeof value === "object" && value !== null && !Array.isArray(value) && !isNumber(value);
}
