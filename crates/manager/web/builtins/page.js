// The frame of a page that works through a built-in server's tools. It finds the server, or says why there is none.

import { fill, h } from "../core/dom.js";
import { redraw } from "../core/redraw.js";
import { href, path } from "../core/routes.js";
import { kept } from "../core/source.js";
import { call } from "../tools/call.js";
import { button, linkButton, setOptions } from "../ui/controls.js";
import { pageHeader } from "../ui/layout.js";
import { awaited, emptyState, problemSlot } from "../ui/notices.js";
import { words } from "./words.js";

/** @import { Server } from "../core/types.js" */
/** @import { App, Page } from "../shell/pages.js" */
/** @import { Progress } from "../tools/call.js" */

/**
 * @typedef {object} Builtin
 * @property {string} name
 * @property {(tool: string) => string | undefined} nameOf What the profile calls one of its tools.
 * @property {(tool: string, values: object, onProgress?: (progress: Progress) => void) => Promise<any>} use Gives the
 * structured content.
 */

/** A tool's own report of failure, which may come with data. */
export class ToolError extends Error {
  /** @param {Record<string, any>} result */
  constructor({ content, structuredContent }) {
    super(content?.[0]?.text);
    this.data = structuredContent;
  }
}

/**
 * @param {App} app
 * @param {object} parts
 * @param {"memory" | "docs"} parts.kind
 * @param {string} parts.title
 * @param {string} parts.intro
 * @param {import("../ui/icons.js").IconName} parts.symbol
 * @param {(builtin: Builtin) => Page} parts.create
 * @returns {Page}
 */
export function builtinPage(app, { kind, title, intro, symbol, create }) {
  const { store } = app;
  const catalog = store.catalog("");
  const chooser = h("select", { "aria-label": words.server, onchange: draw });
  const problem = problemSlot();
  const [standIn, host] = [h("div", { class: "slot" }), h("div", { class: "slot" })];
  const contentOf = kept((/** @type {string} */ name) => create(builtinNamed(app, name)));
  /** @type {Page | undefined} */
  let content;

  /** @param {Server} [server] */
  function obstacle(server) {
    /** @type {(label: string, ...change: Parameters<typeof store.change>) => HTMLElement} */
    const fix = (label, ...change) => button("primary", () => problem.attempt(() => store.change(...change)), label);
    if (!store.servers.value || !catalog.value) return awaited({ error: store.servers.error ?? catalog.error });
    if (!server)
      return emptyState(
        symbol,
        words.absent[kind],
        fix(words.addIt, "POST", "servers", { name: kind, entry: { builtin: kind } }),
      );
    const { name, state, error } = server;
    if (state === "disabled")
      return emptyState(
        symbol,
        words.isOff(name),
        fix(words.switchOn, "PATCH", path("servers", name), { disabled: null }),
      );
    if (state === "failed")
      return emptyState("alert", String(error), linkButton("", href("servers", name), words.settings));
    if (catalog.value.tools.some((tool) => tool.server === name && tool.rule !== "deny")) return undefined;
    if (state === "starting") return awaited({});
    return emptyState(symbol, words.outOfReach(name), linkButton("", href("profiles"), words.pages.profiles));
  }

  function draw() {
    const servers = store.servers.value?.servers.filter(({ entry }) => entry.builtin === kind) ?? [];
    setOptions(
      chooser,
      servers.map(({ name }) => [name]),
    );
    chooser.hidden = servers.length < 2;
    const server = servers.find(({ name }) => name === chooser.value);
    // A restart, as after a change of its settings, leaves the page as it is.
    if (server?.state === "starting" && content) return;
    const [before, hindrance] = [content, obstacle(server)];
    content = hindrance ? undefined : contentOf(chooser.value);
    redraw(standIn, hindrance);
    if (content !== before) fill(host, content?.element);
  }

  store.servers.watch(draw);
  catalog.watch(draw);
  draw();
  return {
    element: h("div", { class: "page" }, pageHeader(title, intro, chooser), standIn, problem.element, host),
    show: (route) => content?.show?.(route),
    poll: () => Promise.all([store.servers.update(), catalog.update()]).then(() => content?.poll?.()),
  };
}

/**
 * @param {App} app
 * @param {string} name
 * @returns {Builtin}
 */
function builtinNamed({ store, signal }, name) {
  /** @param {string} tool */
  const find = (tool) =>
    store.catalog("").value?.tools.find(({ server, original }) => server === name && original === tool);
  return {
    name,
    nameOf: (tool) => find(tool)?.name,
    async use(tool, values, onProgress) {
      const found = find(tool);
      if (!found || found.rule === "deny") throw new Error(words.toolDenied(tool));
      const result = await call("tools/call", { body: { name: found.name, arguments: values }, signal, onProgress });
      // A built-in's numbers are ordinary ones, even where they are written like 1.0.
      const plain = JSON.parse(JSON.stringify(result));
      if (plain.isError) throw new ToolError(plain);
      return plain.structuredContent;
    },
  };
}
