// A `toolbay serve` with a config of its own, and a visitor who is signed in to it.

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { check } from "./harness.js";
import { Toolbay } from "./toolbay.js";
import { Visitor } from "./visitor.js";

/** What `servers/unruly.js` says. */
export const MARKUP = '<img src="x" onerror="alert(1)"><b>bold</b>';

/** @param {string} path Within `e2e`. */
const script = (path) => ({ command: process.execPath, args: [join(import.meta.dirname, "..", path)] });
export const FIXTURE = script("fixture/main.js");
export const UNRULY = script("servers/unruly.js");

/**
 * @param {string} name
 * @param {object} config
 */
export async function openScene(name, config) {
  const toolbay = new Toolbay(name);
  const file = join(toolbay.folder, "config.json");
  /** @param {object | string} content */
  const write = (content) =>
    writeFileSync(file, typeof content === "string" ? content : JSON.stringify(content, null, 2));
  write(config);
  const visitor = await Visitor.open(await toolbay.start("--config", file, "serve", "--no-open-browser"));

  /**
   * A request of a client with that key.
   * @param {string} key
   * @param {string} method
   */
  function asClient(key, method, params = {}, route = "/mcp") {
    const _meta = {
      "io.modelcontextprotocol/protocolVersion": "2026-07-28",
      "io.modelcontextprotocol/clientInfo": { name: "toolbay-e2e", version: "1.0.0" },
      "io.modelcontextprotocol/clientCapabilities": {},
    };
    const headers = {
      Authorization: `Bearer ${key}`,
      "Content-Type": "application/json",
      Accept: "application/json, text/event-stream",
      "MCP-Protocol-Version": "2026-07-28",
      "Mcp-Method": method,
      ...("name" in params && { "Mcp-Name": String(params.name) }),
    };
    const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method, params: { ...params, _meta } });
    return fetch(new URL(route, toolbay.origin), { method: "POST", headers, body });
  }

  return {
    toolbay,
    visitor,
    page: visitor.page,
    write,
    /** The config, as it now stands. */
    read: () => JSON.parse(readFileSync(file, "utf8")),
    asClient,
    /** @type {(key: string, name: string, values?: object) => Promise<string>} */
    callTool: async (key, name, values = {}) => (await asClient(key, "tools/call", { name, arguments: values })).text(),
    /** @param {number[]} refusals The statuses that were provoked on purpose, which Chromium logs. */
    async close(...refusals) {
      const isExpected = (/** @type {string} */ error) =>
        refusals.some((status) => error.includes(`status of ${status}`));
      await check(`${name}: the console has no errors`, () =>
        assert.deepEqual(
          visitor.errors.filter((error) => !isExpected(error)),
          [],
        ),
      );
      await visitor.page.context().close();
      await toolbay.stop();
    },
  };
}
