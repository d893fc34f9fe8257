// Works out a JSON merge patch (RFC 7396).

import { isObject } from "../core/json.js";

/** @import { Entry } from "../core/types.js" */

/**
 * What turns `before` into `after`. A member that is `undefined` counts as absent.
 * @param {Entry} before
 * @param {Entry} after
 * @returns {Entry}
 */
export function mergePatch(before, after) {
  const [old, fresh] = [new Map(Object.entries(before)), new Map(Object.entries(after))];
  const changes = [...new Set([...old.keys(), ...fresh.keys()])].flatMap((key) => {
    const [was, is] = [old.get(key), fresh.get(key)];
    // An object that was emptied loses only the members that were seen, and not those added elsewhere meanwhile.
    if (isObject(was) && (is === undefined || isObject(is))) {
      const inner = mergePatch(was, is ?? {});
      return Object.keys(inner).length ? [[key, inner]] : [];
    }
    return JSON.stringify(was) === JSON.stringify(is) ? [] : [[key, is ?? null]];
  });
  return Object.fromEntries(changes);
}
