// Makes the mask of a secret behave as one character in a text field, so that an edit replaces the secret whole.

export const MASK = "••••••••";

/** @param {HTMLElement} container */
export function makeMasksAtomic(container) {
  for (const type of ["click", "compositionstart", "beforeinput"]) container.addEventListener(type, selectMasks);
}

/**
 * Extends the selection over each mask that the next edit would change.
 * @param {Event} event
 */
function selectMasks(event) {
  const field = event.target;
  if (!(field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement)) return;
  let [start, end] = [field.selectionStart, field.selectionEnd];
  const inputType = event instanceof InputEvent ? event.inputType : "";
  if (start === null || end === null || inputType.startsWith("history") || !field.value.includes(MASK)) return;
  if (field.value === MASK) return field.select();
  const isCaretDeletion = start === end && inputType.startsWith("delete");
  const editStart = isCaretDeletion && inputType.endsWith("Backward") ? start - 1 : start;
  const editEnd = isCaretDeletion && inputType.endsWith("Forward") ? end + 1 : end;
  for (const { index } of field.value.matchAll(new RegExp(MASK, "g"))) {
    if (editStart >= index + MASK.length || editEnd <= index) continue;
    start = Math.min(start, index);
    end = Math.max(end, index + MASK.length);
    field.setSelectionRange(start, end);
  }
}
