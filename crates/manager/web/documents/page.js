// The Documents page: a search of the docs server's index, the state of that index, and the folders in it.

import { builtinPage } from "../builtins/page.js";
import { h } from "../core/dom.js";
import { path } from "../core/routes.js";
import { entryEditor } from "../settings/entry-editor.js";
import { fieldsOf } from "../settings/fields.js";
import { notice } from "../ui/notices.js";
import { indexCard } from "./index-card.js";
import { documentSearch } from "./search.js";
import { words } from "./words.js";

/** @import { App, Page } from "../shell/pages.js" */

/** @type {(app: App) => Page} */
export const documentsPage = (app) =>
  builtinPage(app, {
    kind: "docs",
    title: words.pages.documents,
    intro: words.intro,
    symbol: "file",
    create: (docs) => documents(app, docs),
  });

/**
 * @param {App} app
 * @param {import("../builtins/page.js").Builtin} docs
 * @returns {Page}
 */
function documents({ store, about }, docs) {
  const index = indexCard(docs);
  const folders = entryEditor(store, {
    title: words.folders,
    path: path("servers", docs.name),
    build: (entry) => fieldsOf(entry).lines("paths", words.paths, { placeholder: "~/runbooks" }),
    onSaved: () => index.reset(),
  });
  const inUse = h("div", { class: "stack" }, documentSearch(docs), index.element);
  const invitation = notice("plain", words.noFolders);

  function draw() {
    const server = store.servers.value?.servers.find(({ name }) => name === docs.name);
    if (!server) return;
    folders.follow(server);
    inUse.hidden = !about.alone && !server.entry.paths?.length;
    invitation.hidden = !inUse.hidden;
  }

  store.servers.watch(draw);
  draw();
  return { element: h("div", { class: "stack documents" }, invitation, inUse, !about.alone && folders.element) };
}
