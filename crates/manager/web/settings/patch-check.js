// Warns before saving a patch that is valid but probably a mistake. Saving again with the same warnings confirms it.

import { request } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { notice } from "../ui/notices.js";
import { words } from "./words.js";

/** @import { Entry } from "../core/types.js" */
/** @typedef {{ kind: "unmatched", pattern: string } | { kind: "collision", name: string, newName: string }} Warning */

/** The keys of a profile or a server whose values name tools. */
const CHECKED_KEYS = ["tools", "only", "always", "rename", "describe", "includeTools", "excludeTools"];

/** @param {string} path The entry's path in the API. */
export function createPatchCheck(path) {
  const element = h("div", { class: "slot" });
  let shownText = "";

  function clear() {
    shownText = "";
    fill(element);
  }

  /**
   * Returns `true` if `patch` has no warnings, or only those that are already shown.
   * @param {Entry} patch
   */
  async function confirmPatch(patch) {
    const isChecked = CHECKED_KEYS.some((key) => key in patch);
    /** @type {{ warnings: Warning[] }} */
    const { warnings } = isChecked ? await request("POST", `${path}/check`, { body: patch }) : { warnings: [] };
    const lines = warnings.map(describeWarning);
    if (!lines.length || lines.join("\n") === shownText) {
      clear();
      return true;
    }
    shownText = lines.join("\n");
    fill(element, notice("caution", ...lines.map((line) => h("p", {}, line)), h("strong", {}, words.saveAnyway)));
    element.scrollIntoView({ block: "nearest" });
    return false;
  }

  return { element, clear, confirmPatch };
}

/** @param {Warning} warning */
function describeWarning(warning) {
  if (warning.kind === "collision") return words.nameCollision(warning.name, warning.newName);
  return words.unmatchedPattern(warning.pattern);
}
