// Edits one entry of the config. It sends only what was changed, so masked secrets and unknown keys stay as they are.

import { ApiError } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { button, submitButton } from "../ui/controls.js";
import { problemSlot } from "../ui/notices.js";
import { makeMasksAtomic } from "./mask.js";
import { mergePatch } from "./merge-patch.js";
import { createPatchCheck } from "./patch-check.js";
import { words } from "./words.js";

/** @import { Entry, Versioned } from "../core/types.js" */
/** @import { Field } from "./fields.js" */

/** @typedef {Versioned & { fields: Field, untouched: Entry, context: string }} Form */

const CONTROLS = "input, select, textarea, button";

/** @type {Map<string, Form>} The unsaved forms. They outlive their pages, which a restart of toolbay signs out. */
const drafts = new Map();
addEventListener("beforeunload", (event) => drafts.size > 0 && event.preventDefault());

/**
 * @param {import("../core/store.js").Store} store
 * @param {object} parts
 * @param {string} parts.title
 * @param {string} parts.path Where in the API to patch it.
 * @param {(entry: Entry) => Field} parts.build
 * @param {(patch: Entry, entries: { typed: Entry, untouched: Entry, current: Entry }) => Entry} [parts.amend]
 * @param {() => unknown} [parts.onSaved]
 */
export function entryEditor(store, { title, path, build, amend = (patch) => patch, onSaved }) {
  const body = h("div", { class: "card-body" });
  const problem = problemSlot();
  const patchCheck = createPatchCheck(path);
  const state = h("span", { class: "hint", role: "status" });
  const saveButton = submitButton("primary", words.save);
  const discard = button("quiet", () => problem.attempt(rebuild), words.discard);
  /** @type {Versioned & { context: string }} */
  let latest;
  const draftName = `${path} ${title}`;
  let form = drafts.get(draftName);

  const changes = () => (form ? mergePatch(form.untouched, form.fields.read()) : {});
  const isChanged = () => Object.keys(changes()).length > 0;

  function showState() {
    discard.hidden = !isChanged();
    state.textContent = discard.hidden ? "" : words.unsaved;
    if (form && !discard.hidden) return void drafts.set(draftName, form);
    drafts.delete(draftName);
    problem.clear();
    patchCheck.clear();
  }

  /**
   * Returns `true` if `after` differs from `before` only in keys that have no field, such as `disabled`.
   * @param {Entry} before
   * @param {Entry} after
   */
  function isChangedOutsideFields(before, after) {
    const isEqual = (/** @type {Entry} */ a, /** @type {Entry} */ b) => !Object.keys(mergePatch(a, b)).length;
    // If the entries look equal, a masked secret has changed.
    return !isEqual(before, after) && isEqual(build(before).read(), build(after).read());
  }

  function rebuild() {
    const controls = () => /** @type {HTMLElement[]} */ ([...body.querySelectorAll(CONTROLS)]);
    const focused = controls().findIndex((control) => control === document.activeElement);
    const fields = build(latest.entry);
    form = { ...latest, fields, untouched: fields.read() };
    fill(body, fields.element);
    controls()[focused]?.focus({ preventScroll: true });
    showState();
  }

  /** @returns {Promise<void>} */
  async function save() {
    if (!form || !isChanged()) return;
    const typed = form.fields.read();
    const { version } = form;
    const patch = amend(changes(), { typed, untouched: form.untouched, current: latest.entry });
    if (!(await patchCheck.confirmPatch(patch))) return;
    try {
      await store.change("PATCH", `${path}?version=${encodeURIComponent(version)}`, patch);
    } catch (error) {
      if (!(error instanceof ApiError && error.status === 409)) throw error;
      // `follow` has meanwhile found that the other change is no conflict.
      if (form.version !== version) return save();
      // What was typed stays, and the next save lays it over the newer entry.
      Object.assign(form, { entry: latest.entry, version: latest.version });
      throw new Error(words.conflict, { cause: error });
    }
    Object.assign(form, { untouched: typed, entry: latest.entry, version: latest.version });
    // More may have been typed while it was being saved.
    if (isChanged()) return showState();
    rebuild();
    state.textContent = words.saved;
    void onSaved?.();
  }

  /** @param {SubmitEvent} event */
  function onsubmit(event) {
    event.preventDefault();
    void problem.attempt(save);
  }

  // Removing a row is a click, and no input.
  for (const type of ["input", "click"]) body.addEventListener(type, showState);
  body.addEventListener("input", patchCheck.clear);
  makeMasksAtomic(body);
  fill(body, form?.fields.element);
  showState();
  const footer = h("footer", {}, problem.element, patchCheck.element, saveButton, discard, state);
  return {
    element: h("form", { class: "card titled", onsubmit }, h("header", {}, h("h3", {}, title)), body, footer),
    /** Drops what was typed, as when the entry has been deleted. */
    discard: rebuild,
    /**
     * Follows a change made elsewhere, unless something has been typed.
     * @param {Versioned} current
     * @param {string} context Stands for whatever else the fields are built from.
     */
    follow({ entry, version }, context = "") {
      const isNewVersion = latest?.version !== version;
      latest = { entry: entry ?? {}, version, context };
      if (form?.version === version && form.context === context) return;
      if (!form || !isChanged()) return rebuild();
      if (isNewVersion && isChangedOutsideFields(form.entry, latest.entry))
        Object.assign(form, { entry: latest.entry, version });
    },
  };
}
