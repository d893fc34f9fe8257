// Signing in to a remote server, and out of it.

import { request } from "../core/api.js";
import { h } from "../core/dom.js";
import { withKey } from "../core/redraw.js";
import { labelled } from "../settings/fields.js";
import { VERBATIM, button } from "../ui/controls.js";
import { confirmDialog, formDialog, runWithProgressDialog } from "../ui/dialog.js";
import { icon } from "../ui/icons.js";
import { notice } from "../ui/notices.js";
import { words } from "./words.js";

/** @import { Store } from "../core/store.js" */
/** @import { Server } from "../core/types.js" */

const LOOK_MS = 500;

/**
 * @param {Store} store
 * @param {string} address The server's, in the API.
 * @param {ReturnType<typeof import("../ui/notices.js").problemSlot>} problem
 */
export function loginControls(store, address, problem) {
  const attempt = `${address}/login/attempt`;
  /** @type {(style: string, name: string) => HTMLElement} */
  const signInButton = (style, name) =>
    button(style, () => problem.attempt(() => signIn(name)), icon("key"), words.login.signIn);

  /** @param {string} name */
  async function signIn(name) {
    const begin = (/** @type {AbortSignal} */ signal) => request("POST", attempt, { signal });
    const started = await runWithProgressDialog(words.login.signInTo(name), words.login.contacting, begin);
    if (!started) return;
    const { link } = started;
    const pasted = h("input", { required: true, placeholder: "http://localhost:…/callback?code=…", ...VERBATIM });
    const attributes = { class: "button primary", href: link, target: "_blank", rel: "noreferrer" };
    const onward = h("a", attributes, icon("globe"), words.login.goOnAt(new URL(link).host));
    const dialog = formDialog({
      title: words.login.signInTo(name),
      body: [h("p", { class: "muted" }, words.login.howTo), onward, labelled(words.login.pasted, pasted)],
      verb: words.login.finish,
      style: "",
      action: () => request("PUT", attempt, { body: { address: pasted.value } }),
    });
    onward.focus();
    try {
      await untilEnded(dialog);
    } finally {
      dialog.close();
      // Frees its port, if it is still waiting.
      await store.change("DELETE", attempt);
    }
  }

  /** @param {HTMLDialogElement} dialog */
  async function untilEnded(dialog) {
    while (dialog.open) {
      const { state, error } = await request("GET", attempt);
      if (state === "failed") throw new Error(error);
      if (state === "done") return;
      const closed = new Promise((resolve) => dialog.addEventListener("close", resolve, { once: true }));
      await Promise.race([closed, new Promise((resolve) => setTimeout(resolve, LOOK_MS))]);
    }
  }

  /** @param {string} name */
  function signOut(name) {
    const { signOutOf, signOutConsequence: consequence, signOut: verb } = words.login;
    confirmDialog({
      title: signOutOf(name),
      consequence,
      verb,
      action: () => store.change("DELETE", `${address}/login`),
    });
  }

  return {
    /**
     * For among the server's actions.
     * @param {Server} server
     */
    action(server) {
      const { name, login } = server;
      if (login?.signedIn)
        return withKey(
          "signOut",
          button("small", () => signOut(name), icon("leave"), words.login.signOut),
        );
      return !!login && !lackOf(server) && withKey("signIn", signInButton("small", name));
    },
    /** @param {Server} server */
    notice(server) {
      const lack = lackOf(server);
      if (!lack) return false;
      return notice(
        "caution",
        h("div", { class: "login" }, h("span", {}, lack), signInButton("primary small", server.name)),
      );
    },
  };
}

/**
 * Why it should be signed in to, if it should.
 * @param {Server} server
 */
function lackOf({ state, login }) {
  if (state === "needsLogin" && !login?.signedIn) return words.login.needed;
  if (login?.lack) return login.signedIn ? words.login.needsMore : words.login.neededForSome;
  return state === "needsLogin" ? words.login.ended : "";
}
