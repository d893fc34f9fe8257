// Addresses: `#/PAGE[/ITEM][?QUERY]` within the page, and the same shape in the API.

/** @typedef {Record<string, string | number | null | undefined>} Query */
/** @typedef {{ page?: string, item?: string, query: Record<string, string> }} Route */

/**
 * Leaves out the query's empty members.
 * @param {string} base
 * @param {string} [item]
 * @param {Query} query
 */
export function path(base, item, query = {}) {
  const given = Object.entries(query).filter(([, value]) => (value ?? "") !== "");
  const search = given.map((pair) => pair.map((part) => encodeURIComponent(String(part))).join("=")).join("&");
  return `${base}${item === undefined ? "" : `/${encodeURIComponent(item)}`}${search && `?${search}`}`;
}

/** @type {typeof path} */
export const href = (page, item, query) => `#/${path(page, item, query)}`;

/** @type {(...route: Parameters<typeof path>) => void} */
export const go = (...route) => location.assign(href(...route));

/** @returns {Route} */
export function currentRoute() {
  const [address, search] = location.hash.split("?");
  const [, page, item] = address.split("/");
  const query = Object.fromEntries(new URLSearchParams(search));
  try {
    return { page, item: item ? decodeURIComponent(item) : undefined, query };
  } catch {
    return { page, item, query };
  }
}
