// A `since` or `until` filter: a date with an optional time. `datetime-local` has no value until both are entered.

import { h } from "../core/dom.js";
import { labelled } from "../settings/fields.js";
import { words } from "./words.js";

const DATE_PATTERN = /^\d{4}-\d\d-\d\d$/;

/** @param {"since" | "until"} name */
export function createTimeFilter(name) {
  const date = h("input", { type: "date", max: "9999-12-30" });
  const time = h("input", { type: "time", "aria-label": words.timeLabels[name] });
  time.addEventListener("change", () => {
    if (time.value) date.value ||= splitTimestamp(new Date().toISOString())[0];
  });
  return {
    element: h("div", { class: "time-filter" }, labelled({ label: words.filters[name] }, date), time),
    /** A date alone, or an RFC 3339 timestamp. */
    get value() {
      return date.value && time.value ? new Date(`${date.value}T${time.value}`).toISOString() : date.value;
    },
    set value(text) {
      [date.value, time.value] = DATE_PATTERN.test(text) ? [text, ""] : splitTimestamp(text);
    },
  };
}

/**
 * Replaces each date with a timestamp in the browser's time zone, which can differ from the gateway's.
 * @param {Record<string, string>} query
 */
export function resolveDates(query) {
  const resolved = { ...query };
  for (const name of ["since", "until"]) {
    const midnight = new Date(`${query[name]}T00:00`);
    if (!DATE_PATTERN.test(query[name]) || Number.isNaN(midnight.getTime())) continue;
    if (name === "until") midnight.setDate(midnight.getDate() + 1);
    resolved[name] = midnight.toISOString();
  }
  return resolved;
}

/**
 * Returns the local date and time as the inputs take them, or empty strings if `timestamp` is invalid.
 * @param {string} timestamp
 */
function splitTimestamp(timestamp) {
  const time = new Date(timestamp);
  if (Number.isNaN(time.getTime())) return ["", ""];
  const local = new Date(time.getTime() - time.getTimezoneOffset() * 60_000).toISOString();
  return local.slice(0, "2000-01-01T00:00".length).split("T");
}
