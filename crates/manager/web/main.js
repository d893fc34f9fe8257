// Starts the page: follows a sign-in link, then shows the manager or the sign-in screen as the session comes and goes.

import { ApiError, hasSession, onSessionChange, signIn } from "./core/api.js";
import { fill, h } from "./core/dom.js";
import { preserveFocus } from "./core/focus.js";
import { href } from "./core/routes.js";
import { applyPreferences } from "./shell/preferences.js";
import { showShell } from "./shell/shell.js";
import { signInScreen } from "./shell/sign-in.js";
import { words } from "./shell/words.js";
import { button } from "./ui/controls.js";
import { failure } from "./ui/notices.js";

/**
 * What is on screen. Aborting `lifetime` ends its listeners, streams and calls.
 * @type {{ signedIn: boolean, lifetime: AbortController } | undefined}
 */
let screen;
/** @type {unknown} Why the last sign-in link failed. */
let linkProblem;

applyPreferences();
preserveFocus();
addEventListener("hashchange", async ({ oldURL }) => {
  if (await followLink(new URL(oldURL).hash)) void show();
});
await followLink("");
onSessionChange(() => {
  if (screen?.signedIn !== hasSession()) void show();
});
void show();

/**
 * Exchanges the token of a sign-in link, if the address is one. Tells whether that left a problem to show.
 * @param {string} before The route to stay on, unless the link names one.
 */
async function followLink(before) {
  const link = new URLSearchParams(location.hash.slice(1));
  const [token, next] = [link.get("signin"), link.get("next")];
  if (token === null) return false;
  history.replaceState(null, "", next ? href(next) : before || href(""));
  try {
    await signIn(token);
    linkProblem = undefined;
  } catch (error) {
    linkProblem = error instanceof ApiError && error.status === 401 ? words.linkSpent : error;
  }
  return !hasSession();
}

async function show() {
  screen?.lifetime.abort();
  screen = { signedIn: hasSession(), lifetime: new AbortController() };
  const { signal } = screen.lifetime;
  if (!screen.signedIn) {
    document.title = words.signInTitle;
    return fill(document.body, signInScreen(linkProblem));
  }
  try {
    await showShell(signal);
    linkProblem = undefined;
  } catch (error) {
    if (signal.aborted) return;
    fill(document.body, h("main", { class: "lobby" }, failure(error), button("", show, words.tryAgain)));
  }
}
