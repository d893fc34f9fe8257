// One server: its state and why it failed, what can be done to it, its stderr, and its settings.

import { changesCard } from "../changes/card.js";
import { h } from "../core/dom.js";
import { redraw, withKey } from "../core/redraw.js";
import { href, path } from "../core/routes.js";
import { entryEditor } from "../settings/entry-editor.js";
import { fieldSet } from "../settings/fields.js";
import { mergingLists } from "../settings/merge-lists.js";
import { button, toggle } from "../ui/controls.js";
import { confirmDialog } from "../ui/dialog.js";
import { icon } from "../ui/icons.js";
import { factList } from "../ui/layout.js";
import { badge, notice, problemSlot } from "../ui/notices.js";
import { furtherFields, launchFields } from "./fields.js";
import { logCard } from "./log.js";
import { loginControls } from "./login.js";
import { TONES, originOf } from "./status.js";
import { words } from "./words.js";

/** @import { Server } from "../core/types.js" */

/**
 * @param {import("../core/store.js").Store} store
 * @param {string} name
 * @param {() => void} onDeleted
 * @returns {import("../ui/split.js").Panel}
 */
export function serverPanel(store, name, onDeleted) {
  const address = path("servers", name);
  const head = h("header");
  const problem = problemSlot();
  const log = logCard(store, address);
  const login = loginControls(store, address, problem);
  const changes = changesCard(store, name);
  const editor = entryEditor(store, {
    title: words.settings,
    path: address,
    build: (entry) => fieldSet(...launchFields(entry), ...furtherFields(entry)),
    amend: mergingLists({ includeTools: "all", excludeTools: "none", askTools: "none" }),
  });
  let drawnStatus = "";

  function remove() {
    const action = () => store.change("DELETE", address).then(editor.discard).then(onDeleted);
    confirmDialog({ title: words.deleteNamed(name), consequence: words.deleteConsequence, action });
  }

  /** @param {Server} server */
  function actions(server) {
    const { source, state } = server;
    const isOn = state !== "disabled";
    const flip = () => problem.attempt(() => store.change("PATCH", address, { disabled: isOn || null }));
    const restart = () => problem.attempt(() => store.change("POST", `${address}/restart`));
    return h(
      "div",
      { class: "actions" },
      source === "config" && toggle(words.enabled, isOn, flip),
      login.action(server),
      isOn && withKey("restart", button("small", restart, icon("restart"), words.restart)),
      source === "config" && withKey("delete", button("danger small", remove, icon("trash"), words.delete)),
    );
  }

  function draw() {
    const server = store.servers.value?.servers.find((one) => one.name === name);
    if (!server) return;
    const { state, entry, error, source } = server;
    // The failure of an earlier action no longer applies once the entry or the login has changed.
    const status = [server.version, server.login?.signedIn].join();
    if (status !== drawnStatus) problem.clear();
    drawnStatus = status;
    redraw(
      head,
      h("div", { class: "panel-name" }, h("h2", {}, name), badge(TONES[state], words.states[state]), actions(server)),
      facts(server),
      login.notice(server),
      state === "failed" &&
        notice(
          "bad",
          h("strong", {}, words.whyItFailed),
          h("pre", {}, [...new Set([error, server.errorLine].filter(Boolean))].join("\n")),
        ),
      source === "metatool" && notice("plain", words.fromMetaTool, h("pre", {}, originOf(entry))),
    );
    changes.draw();
    log.element.hidden = !entry.command;
    editor.element.hidden = source !== "config";
    editor.follow(server);
  }

  return {
    element: h("article", { class: "panel" }, head, problem.element, changes.element, log.element, editor.element),
    draw,
    poll: () => log.element.hidden || log.update(),
  };
}

/** @param {Server} server */
function facts({ name, tools, prompts, resources, revision, login }) {
  /** @type {(page: string, text: string) => HTMLElement} */
  const link = (page, text) => h("a", { class: "link", href: href(page, undefined, { server: name }) }, text);
  return factList("facts", [
    [words.pages.tools, tools > 0 && link("tools", String(tools))],
    [words.prompts, prompts > 0 && String(prompts)],
    [words.resources, resources > 0 && String(resources)],
    [words.revision, revision],
    [words.login.signedInAt, login?.issuer],
    [words.pages.calls, link("calls", words.seeCalls)],
  ]);
}
