// Adds servers: from the JSON in a README, or by a form.

import { fill, h } from "../core/dom.js";
import { kept } from "../core/source.js";
import { fieldSet, fieldsOf } from "../settings/fields.js";
import { VERBATIM, segments } from "../ui/controls.js";
import { formDialog } from "../ui/dialog.js";
import { launchFields } from "./fields.js";
import { words } from "./words.js";

/** @import { Field } from "../settings/fields.js" */

const EXAMPLE = `{
  "mcpServers": {
    "browser": { "command": "npx", "args": ["-y", "@playwright/mcp"] }
  }
}`;

/**
 * @param {import("../core/store.js").Store} store
 * @param {(name: string) => void} [onAdded] Hears of the first of them.
 */
export function addServerDialog(store, onAdded) {
  const formOf = kept(fields);
  const body = h("div");
  /** @type {Field} */
  let form;
  /** @param {keyof typeof words.kinds} kind */
  const use = (kind) => fill(body, (form = formOf(kind)).element);
  const kinds = /** @type {(keyof typeof words.kinds)[]} */ (Object.keys(words.kinds));

  async function action() {
    const { name, text, ...entry } = form.read();
    const { added } = await store.change(
      "POST",
      "servers",
      text ? { name, text } : { name: name ?? entry.builtin, entry },
    );
    onAdded?.(added[0]);
  }

  use("paste");
  const tabs = segments(kinds.map((kind) => [words.kinds[kind], () => use(kind)]));
  formDialog({ title: words.addServer, body: [tabs, body], verb: words.add, action });
}

/** @param {keyof typeof words.kinds} kind */
function fields(kind) {
  const { text, prose, choice } = fieldsOf({});
  if (kind === "paste") {
    const pasted = prose("text", words.captions.paste, {
      class: "tall",
      required: true,
      placeholder: EXAMPLE,
      ...VERBATIM,
    });
    return fieldSet(pasted, text("name", { label: words.name, hint: words.nameIfNone }));
  }
  const name = text("name", { label: words.name, hint: words.nameHint }, { required: kind !== "builtin" });
  if (kind === "builtin") return fieldSet(choice("builtin", { label: words.kinds.builtin }, words.builtins), name);
  return fieldSet(name, ...launchFields({}, kind));
}
