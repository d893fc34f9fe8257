// Finds the calls that were logged since it last looked, at no cost while there are none.

import { request } from "../core/api.js";
import { path } from "../core/routes.js";

/** @typedef {{ calls: import("../core/types.js").Call[], next: number | null }} CallPage */

/**
 * @param {import("../core/store.js").Store} store
 * @param {import("../core/routes.js").Query} filter
 * @returns {() => Promise<CallPage | undefined>} Gives the latest page at first, and from then on what is new.
 */
export function callTail(store, filter) {
  /** @type {number | undefined} */
  let seen;
  let isBusy = false;
  return async () => {
    if (isBusy) return undefined;
    isBusy = true;
    try {
      await store.newestCall.update();
      const newest = store.newestCall.value?.calls[0]?.id ?? 0;
      if (seen !== undefined && newest <= seen) return undefined;
      /** @type {CallPage} */
      const page = await request("GET", path("calls", undefined, { ...filter, after: seen }));
      // Going by the whole log's newest id, a rare filter never searches the same calls twice.
      seen = Math.max(newest, page.calls[0]?.id ?? 0);
      return page;
    } finally {
      isBusy = false;
    }
  };
}
