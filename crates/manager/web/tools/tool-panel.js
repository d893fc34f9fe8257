// One tool: what it says of itself, what the profile does with it, and a form to call it.

import { fill, h } from "../core/dom.js";
import { parse } from "../core/json.js";
import { redraw } from "../core/redraw.js";
import { path } from "../core/routes.js";
import { kept } from "../core/source.js";
import { createProfileLabel } from "../profiles/label.js";
import { awaited, emptyState } from "../ui/notices.js";
import { definitionView, heading } from "./heading.js";
import { policyBar } from "./policy.js";
import { trial } from "./trial.js";
import { words } from "./words.js";

/**
 * @param {import("../shell/pages.js").App} app
 * @param {string} profile
 * @param {string} key
 * @returns {import("../ui/split.js").Panel}
 */
export function toolPanel(app, profile, key) {
  const { store } = app;
  const entry = () => store.catalog(profile).value?.tools.find((tool) => tool.key === key);
  const name = () => entry()?.name ?? key;
  // A rename moves the definition to another address.
  const sourceOf = kept((/** @type {string} */ at) =>
    store.source(path("catalog", at, { profile }), { parse }).watch(draw),
  );
  const [head, form, standIn] = [h("div"), h("div"), h("div", { class: "slot" })];
  const policy = !app.about.alone && policyBar(store, profile);
  /** @type {Record<string, any> | undefined} */
  let definition;
  /** @type {string | undefined} */
  let drawnSchema;

  function draw() {
    const [tool, source] = [entry(), sourceOf(name())];
    if (!tool) return;
    definition = source.value ?? definition;
    redraw(head, heading({ description: tool.summary, ...definition, name: tool.name }));
    if (policy) policy.draw(tool, definition?.description);
    form.hidden = tool.rule === "deny" || !definition;
    redraw(standIn, form.hidden && (tool.rule === "deny" ? emptyState("shield", words.deniedHere) : awaited(source)));
    // The form is built again only for another schema, which leaves what was typed and a running call alone.
    const schema = definition?.inputSchema;
    if (!definition || JSON.stringify(schema ?? null) === drawnSchema) return;
    drawnSchema = JSON.stringify(schema ?? null);
    const body = (/** @type {unknown} */ values) => ({ name: name(), arguments: values });
    fill(form, trial(app, { schema, path: path("tools/call", undefined, { profile }), name, body, hasProgress: true }));
  }

  return {
    element: h(
      "article",
      { class: "panel" },
      createProfileLabel(app, profile),
      head,
      policy && policy.element,
      standIn,
      form,
      definitionView(() => definition),
    ),
    draw,
    poll: () => sourceOf(name()).update(),
  };
}
