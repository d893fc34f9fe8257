// Tells of the times when calls went on but could not be logged.

import { h } from "../core/dom.js";
import { toTheSecond } from "../core/format.js";
import { notice } from "../ui/notices.js";
import { words } from "./words.js";

const MOST_LISTED = 5;

/** @param {import("../core/types.js").Summary["gaps"]} [gaps] */
export function gapNotice(gaps = []) {
  const latest = gaps.toSorted((a, b) => Date.parse(b.to) - Date.parse(a.to)).slice(0, MOST_LISTED);
  const lines = latest.map(({ from, to, lost }) => h("p", {}, words.gap(toTheSecond(from), toTheSecond(to), lost)));
  const lost = gaps.reduce((sum, gap) => sum + gap.lost, 0);
  return gaps.length > 0 && notice("caution", h("details", {}, h("summary", {}, words.gaps(lost)), ...lines));
}
