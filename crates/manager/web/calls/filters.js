// The call log's filters. They hold no state but the address, so a view can be bookmarked and passed on.

import { h } from "../core/dom.js";
import { alphabetically } from "../core/format.js";
import { labelled } from "../settings/fields.js";
import { VERBATIM, setOptions } from "../ui/controls.js";
import { createTimeFilter } from "./time-filter.js";
import { words } from "./words.js";

/**
 * @param {import("../core/store.js").Store} store
 * @param {(filter: Record<string, string>) => void} apply
 */
export function callFilters(store, apply) {
  /** @param {string} placeholder */
  const text = (placeholder) => h("input", { type: "search", placeholder, ...VERBATIM });
  const controls = {
    server: h("select"),
    tool: text(words.toolName),
    outcome: h("select"),
    key: h("select"),
    user: text(words.exactName),
    since: createTimeFilter("since"),
    until: createTimeFilter("until"),
  };
  const named = /** @type {[keyof typeof controls, (typeof controls)[keyof typeof controls]][]} */ (
    Object.entries(controls)
  );
  /** @type {Record<string, string>} */
  let shown = {};

  function onchange() {
    apply(Object.fromEntries(named.map(([name, control]) => [name, control.value.trim()])));
  }

  function drawOptions() {
    /** @type {(name: "server" | "outcome" | "key", options: string[][]) => void} */
    const offer = (name, options) => {
      // The log outlives servers.
      const gone = shown[name] && !options.some(([value]) => value === shown[name]) ? [[shown[name]]] : [];
      setOptions(controls[name], [["", words.any], ...options, ...gone], shown[name] ?? "");
    };
    const servers = store.servers.value?.servers.map(({ name }) => name) ?? [];
    offer(
      "server",
      servers.sort(alphabetically).map((name) => [name]),
    );
    offer("outcome", Object.entries(words.outcomes));
    offer("key", store.keys.value?.keys.map(({ id, name }) => [id, name]) ?? []);
  }

  store.servers.watch(drawOptions);
  store.keys.watch(drawOptions);
  const fields = named.map(([name, control]) =>
    control instanceof HTMLElement ? labelled({ label: words.filters[name] }, control) : control.element,
  );
  return {
    element: h("div", { class: "call-filters", role: "search", onchange }, ...fields),
    /** @param {Record<string, string>} filter */
    show(filter) {
      const before = shown;
      shown = filter;
      drawOptions();
      for (const [name, control] of named) {
        const value = filter[name] ?? "";
        if (filter[name] !== before[name] && control.value !== value) control.value = value;
      }
    },
  };
}
