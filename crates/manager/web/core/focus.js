// Keeps the keyboard focus nearby when an action removes or hides the focused control, where the browser would reset it
// to the document. It moves to a container, never to another control, which a second Enter would activate.

export function preserveFocus() {
  /** @type {HTMLElement[]} The last element focused outside a dialog, then its ancestors. */
  let focusPath = [];

  document.addEventListener("focusin", (event) => {
    const path = event.composedPath().filter((target) => target instanceof HTMLElement);
    if (!path.some((element) => element instanceof HTMLDialogElement)) focusPath = path;
  });

  function restoreFocus() {
    const [focused, ...ancestors] = focusPath;
    const isLost = document.activeElement === document.body || document.activeElement === focused;
    if (!focused || !isLost || focused.checkVisibility() || document.querySelector("dialog[open]")) return;
    const container = ancestors.find((element) => element.checkVisibility());
    focusPath = [];
    if (!container || container === document.body) return;
    if (!container.hasAttribute("tabindex")) {
      container.tabIndex = -1;
      container.addEventListener("blur", () => container.removeAttribute("tabindex"), { once: true });
    }
    container.focus({ preventScroll: true, focusVisible: false });
  }

  const options = { subtree: true, childList: true, attributeFilter: ["hidden", "class"] };
  new MutationObserver(restoreFocus).observe(document.body, options);
}
