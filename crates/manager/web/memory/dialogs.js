// Adds, edits and deletes one value in memory.

import { h } from "../core/dom.js";
import { fieldSet, fieldsOf, labelled } from "../settings/fields.js";
import { confirmDialog, formDialog } from "../ui/dialog.js";
import { restoreLineEndings } from "./line-endings.js";
import { words } from "./words.js";

/** @import { Builtin } from "../builtins/page.js" */

/**
 * @param {Builtin} memory
 * @param {() => unknown} onChanged
 * @param {{ key: string, value: string }} [existing]
 */
export function editDialog(memory, onChanged, existing) {
  const { text } = fieldsOf(existing ?? {});
  const original = existing?.value ?? "";
  const textarea = h("textarea", { name: "value", class: "prose tall" }, original);
  const fields = fieldSet(
    text("key", { label: words.key }, { required: true, readonly: !!existing, placeholder: "project.db.host" }),
    {
      element: labelled({ label: words.value }, textarea),
      read: () => ({ value: restoreLineEndings(original, textarea.value) }),
    },
  );
  let seen = existing?.value;

  async function action() {
    const { key: typedKey, value } = fields.read();
    const key = existing?.key ?? typedKey;
    if (await isTaken(memory, key)) {
      if (!existing) throw new Error(words.keyTaken(key));
      const before = seen;
      seen = (await memory.use("get_variable", { key })).value;
      if (seen !== before) throw new Error(words.changedMeanwhile);
    }
    await memory.use("save_variable", { key, value });
    await onChanged();
  }
  formDialog({ title: existing ? words.editValue : words.addValue, body: [fields.element], verb: words.save, action });
}

/**
 * Saving would silently replace the old value. A listing asks without logging an error for a new key.
 * @type {(memory: Builtin, key: string) => Promise<boolean>}
 */
async function isTaken(memory, key) {
  const { variables } = await memory.use("list_variables_by_prefix", { prefix: key });
  return Object.hasOwn(variables, key);
}

/** @type {(memory: Builtin, onChanged: () => unknown, key: string) => void} */
export function deleteDialog(memory, onChanged, key) {
  const action = () => memory.use("delete_variable", { key }).then(onChanged);
  confirmDialog({ title: words.deleteNamed(key), consequence: words.deleteConsequence, action });
}
