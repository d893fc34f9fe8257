// Writes numbers, durations and moments for people, and sorts names.

import { locale } from "./language.js";

const NUMBER = new Intl.NumberFormat(locale);
const COMPACT = new Intl.NumberFormat(locale, { notation: "compact", maximumFractionDigits: 1 });
const PERCENT = new Intl.NumberFormat(locale, { style: "percent", maximumFractionDigits: 1 });

export const number = NUMBER.format;
export const compact = COMPACT.format;
export const percent = PERCENT.format;
export const alphabetically = new Intl.Collator(locale, { numeric: true }).compare;

/**
 * For English, as in "1 tool" and "2,000 tools".
 * @param {number} count
 * @param {string} noun
 */
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

/** @param {number} count */
export function bytes(count) {
  if (count < 1000) return `${count} B`;
  return count < 1e6 ? `${(count / 1e3).toFixed(1)} kB` : `${(count / 1e6).toFixed(1)} MB`;
}

/** @param {Intl.DateTimeFormatOptions} options */
function timeFormat(options) {
  const { format } = new Intl.DateTimeFormat(locale, options);
  return (/** @type {string} */ iso) => format(new Date(iso));
}

const DAY = /** @type {const} */ ({ month: "short", day: "numeric" });
const MINUTE = /** @type {const} */ ({ hour: "2-digit", minute: "2-digit", hourCycle: "h23" });

export const moment = timeFormat({ dateStyle: "medium", timeStyle: "medium", hourCycle: "h23" });
export const date = timeFormat({ dateStyle: "medium" });
export const toTheMinute = timeFormat({ ...DAY, ...MINUTE });
export const toTheSecond = timeFormat({ ...DAY, ...MINUTE, second: "2-digit" });

/** @param {number} ms */
export function duration(ms) {
  if (ms < 1000) return `${ms < 10 ? Number(ms.toFixed(1)) : Math.round(ms)} ms`;
  return ms < 60_000 ? `${(ms / 1000).toFixed(1)} s` : clock(ms);
}

/**
 * Minutes and seconds, as in 4:07.
 * @param {number} ms
 */
export function clock(ms) {
  const seconds = Math.max(0, Math.floor(ms / 1000));
  return `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
}
