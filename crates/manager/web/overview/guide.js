// Leads a first visit from nothing to a connected client, in steps that tick themselves off.

import { callTail } from "../calls/tail.js";
import { h } from "../core/dom.js";
import { redraw } from "../core/redraw.js";
import { createKeyDialog } from "../keys/create-dialog.js";
import { addServerDialog } from "../servers/add-dialog.js";
import { button, iconButton } from "../ui/controls.js";
import { icon } from "../ui/icons.js";
import { titledCard } from "../ui/layout.js";
import { spinner } from "../ui/notices.js";
import { words } from "./words.js";

/** @import { Call } from "../core/types.js" */

const DISMISSED = "toolbay.guide";
/** The key that `serve` makes by itself, which a person who came by `toolbay open` has never seen. */
const FIRST_KEY = "first";

/** How toolbay names a caller that needs no key, in each language: a client over stdio, or one let in by `--no-auth`. */
const KEYLESS_CLIENT = /client|客户端/;

/** @param {import("../shell/pages.js").App} app */
export function guide(app) {
  const { store } = app;
  const element = h("div", { class: "slot" });
  const newCalls = callTail(store, {});
  const isDismissed = () => localStorage.getItem(DISMISSED) !== null;
  /** @type {boolean | undefined} */
  let hasCall;

  /** @param {Call} call The manager's own calls, and a terminal's, show no client to be connected. */
  function isFromClient({ key, caller }) {
    return key === null ? KEYLESS_CLIENT.test(caller) : !store.keys.value?.keys.find(({ id }) => id === key)?.admin;
  }

  function dismiss() {
    localStorage.setItem(DISMISSED, "done");
    draw();
  }

  function draw() {
    const [servers, keys] = [store.servers.value?.servers, store.keys.value?.keys];
    if (isDismissed() || !servers || !keys || hasCall === undefined) return redraw(element);
    const hasServer = servers.some(({ entry }) => !entry.builtin);
    const hasKey = hasCall || keys.some(({ state, admin, name }) => state === "valid" && !admin && name !== FIRST_KEY);
    const steps = h(
      "ol",
      { class: "steps" },
      step(
        words.steps.server,
        hasServer,
        button(hasServer ? "" : "primary", () => addServerDialog(store), words.addServer),
      ),
      step(
        words.steps.key,
        hasKey,
        button(hasServer && !hasKey ? "primary" : "", () => createKeyDialog(app), words.makeKey),
      ),
      step(
        words.steps.call,
        hasCall,
        h("p", { class: "actions hint" }, !hasCall && spinner(), hasCall ? words.connected : words.listening),
      ),
    );
    redraw(element, titledCard(words.getStarted, steps, iconButton("close", words.dismiss, dismiss)));
  }

  async function poll() {
    if (isDismissed()) return;
    await store.keys.update();
    // The banner tells of a lost connection, and the next beat tries again.
    const page = hasCall ? undefined : await newCalls().catch(() => undefined);
    const isSeen = page?.calls.some(isFromClient);
    // Somebody whose client was connected before they came needs no guide.
    if (isSeen && hasCall === undefined) return dismiss();
    hasCall = isSeen ?? hasCall;
    draw();
  }

  store.servers.watch(draw);
  return { element, poll };
}

/**
 * @param {{ title: string, text: string }} wording
 * @param {boolean} isDone
 * @param {HTMLElement} action
 */
function step({ title, text }, isDone, action) {
  const mark = h(
    "span",
    { class: "mark", role: "img", "aria-label": isDone ? words.done : words.toDo },
    isDone && icon("check"),
  );
  return h("li", { class: isDone && "done" }, h("h3", {}, mark, title), h("p", { class: "hint" }, text), action);
}
