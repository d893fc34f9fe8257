// What a profile does with one tool: its rule, and the name and description that clients see.

import { h } from "../core/dom.js";
import { redraw } from "../core/redraw.js";
import { href, path } from "../core/routes.js";
import { fieldSet, fieldsOf } from "../settings/fields.js";
import { mergePatch } from "../settings/merge-patch.js";
import { createPatchCheck } from "../settings/patch-check.js";
import { button, choices } from "../ui/controls.js";
import { formDialog } from "../ui/dialog.js";
import { icon } from "../ui/icons.js";
import { notice, problemSlot } from "../ui/notices.js";
import { words } from "./words.js";

/** @import { Store } from "../core/store.js" */
/** @import { Rule, ToolEntry } from "../core/types.js" */

/**
 * @param {Store} store
 * @param {string} profile
 */
export function policyBar(store, profile) {
  const view = h("div", { class: "stack" });
  const problem = problemSlot();
  /** @type {{ rule: Rule, result: string } | undefined} The last choice here, which a stricter rule may override. */
  let chosen;

  /**
   * @param {ToolEntry} tool
   * @param {string} [description]
   */
  function draw(tool, description) {
    /** @param {Rule} rule */
    async function choose(rule) {
      // Allowing is the default, and needs no line in the config.
      await store.change("PATCH", path("profiles", profile), { tools: { [tool.key]: rule === "allow" ? null : rule } });
      const updated = store.catalog(profile).value?.tools.find(({ key }) => key === tool.key) ?? tool;
      chosen = { rule, result: formatVerdict(updated) };
      draw(updated, description);
    }

    if (chosen?.result !== formatVerdict(tool)) chosen = undefined;
    const reword = () => problem.attempt(() => rewordDialog(store, profile, tool, description));
    const bar = h(
      "div",
      { class: "policy" },
      choices(words.rules, tool.rule, (rule) => problem.attempt(() => choose(rule))),
      h("span", { class: "hint" }, `${tool.server} · ${words.tokenCount(tool.tokens)}`),
      button("small", reword, icon("pencil"), words.reword),
    );
    redraw(view, bar, overruling(profile, tool, chosen?.rule));
  }

  return { element: h("div", { class: "stack" }, view, problem.element), draw };
}

/** @param {ToolEntry} tool */
const formatVerdict = ({ rule, ruledBy }) => `${rule} ${ruledBy}`;

/**
 * Explains a rule that is not the tool's own, and so cannot be loosened here.
 * @param {string} profile
 * @param {ToolEntry} tool
 * @param {Rule | undefined} chosen
 */
function overruling(profile, { key, server, rule, ruledBy }, chosen = rule) {
  if (rule === "allow" || ruledBy === null || ruledBy === key) return false;
  const tone = chosen === rule ? "plain" : "caution";
  if (ruledBy === "metatool") return notice(tone, chosen !== rule && words.stillWins, words.inactiveInMetaTool);
  const isDeniedByServer = ruledBy === "pin" || ruledBy === "includeTools" || ruledBy === "excludeTools";
  if ((rule === "deny" && isDeniedByServer) || ruledBy === "askTools") {
    const { why, link } = words.byServer[ruledBy];
    const toServer = h("a", { class: "link", href: href("servers", server) }, link);
    return notice(tone, chosen !== rule && words.stillWins, why, toServer);
  }
  const why = ruledBy === "only" ? words.leftOut : words.ruledBy(ruledBy, words.rules[rule]);
  const link = h("a", { class: "link", href: href("profiles", profile) }, words.editProfile);
  return notice(tone, chosen !== rule && words.stillWins, why, link);
}

/**
 * @param {Store} store
 * @param {string} profile
 * @param {ToolEntry} tool
 * @param {string} [description]
 */
function rewordDialog(store, profile, { key, name }, description) {
  const { text, prose } = fieldsOf({ rename: name, describe: description });
  const fields = fieldSet(
    text("rename", { label: words.name, hint: words.renameHint }, { placeholder: key, maxlength: 48 }),
    prose("describe", { label: words.description, hint: words.describeHint }, { rows: 6 }),
  );
  const untouched = fields.read();
  const patchCheck = createPatchCheck(path("profiles", profile));
  fields.element.addEventListener("input", patchCheck.clear);

  async function action() {
    const changes = mergePatch(untouched, fields.read());
    if (changes.rename === key) changes.rename = null;
    const patch = Object.fromEntries(Object.entries(changes).map(([setting, value]) => [setting, { [key]: value }]));
    return (await patchCheck.confirmPatch(patch)) && store.change("PATCH", path("profiles", profile), patch);
  }
  formDialog({ title: words.rewordIn(profile), body: [fields.element, patchCheck.element], verb: words.save, action });
}
