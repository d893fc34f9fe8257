// Making and revoking a key, and the snippets that come with it.

import assert from "node:assert/strict";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { check } from "./harness.js";
import { FIXTURE, openScene } from "./scene.js";

export async function checkKeys() {
  const { toolbay, visitor, page, asClient, close } = await openScene("keys", {
    mcpServers: { fixture: FIXTURE, memory: { builtin: "memory" } },
    profiles: { notes: { servers: ["memory"] } },
  });
  const row = page.getByRole("row", { name: /laptop/ });
  let key = "";
  let stdioSnippet = "";
  await visitor.goTo("Keys");

  /** @param {string} name */
  async function snippet(name) {
    await visitor.dialog.getByRole("button", { name }).click();
    return visitor.dialog.locator("pre").last().innerText();
  }

  /** @param {Parameters<Client["connect"]>[0]} transport */
  async function assertReachesNotes(transport) {
    const client = new Client({ name: "toolbay-e2e", version: "1.0.0" });
    await client.connect(transport);
    const { tools } = await client.listTools().finally(() => client.close());
    assert.deepEqual(new Set(tools.map(({ name }) => name.split("__")[0])), new Set(["memory"]));
  }

  /** @param {string} text A snippet for Claude Desktop. */
  function createStdioTransport(text) {
    const { command, args, env } = JSON.parse(text).mcpServers.toolbay;
    const clientHome = { TOOLBAY_HOME: join(toolbay.folder, "client-home") };
    return new StdioClientTransport({ command, args, env: { ...clientHome, ...env }, stderr: "ignore" });
  }

  await check("keys: a new one is shown, and is in the snippet of each client that takes one", async () => {
    await visitor.press("New key");
    await visitor.setting("Name").fill("laptop");
    await visitor.dialog.getByLabel("User", { exact: true }).fill("bob");
    await visitor.setting("Expires").selectOption("30d");
    await visitor.dialog.getByLabel("notes").check();
    await visitor.confirm("Create");
    // A second Enter must not close it.
    await page.keyboard.press("Enter");
    key = await visitor.dialog.locator("pre").first().innerText();
    for (const name of ["Claude Code", "Cursor", "VS Code", "Windsurf", "Cline", "Zed", "Codex", "Gemini CLI"]) {
      const text = await snippet(name);
      assert.ok(text.includes(`Bearer ${key}`) && text.includes(`${toolbay.origin}/mcp/notes`), text);
    }
  });

  await check("keys: the snippet for HTTP works", async () => {
    const { url, headers } = JSON.parse(await snippet("Cursor")).mcpServers.toolbay;
    await assertReachesNotes(new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers } }));
  });

  await check("keys: the snippet for stdio connects with the key", async () => {
    stdioSnippet = await snippet("Claude Desktop");
    const { args, env } = JSON.parse(stdioSnippet).mcpServers.toolbay;
    assert.deepEqual([args, env], [["stdio", "--url", `${toolbay.origin}/mcp/notes`], { TOOLBAY_KEY: key }]);
    await assertReachesNotes(createStdioTransport(stdioSnippet));
  });

  await check("keys: it is listed, and shown no more", async () => {
    await visitor.confirm("Done");
    assert.match(await row.innerText(), /notes/);
    await visitor.dialog.waitFor({ state: "detached" });
    assert.ok(!(await page.locator("body").innerText()).includes(key));
  });

  await check("keys: one made in a terminal appears", async () => {
    toolbay.run("key", "create", "desktop");
    await visitor.sees(/^desktop$/);
  });

  await check("keys: a revoked one stops working", async () => {
    await row.getByRole("button", { name: "Revoke" }).click();
    await visitor.confirm("Revoke");
    await row.getByText("Revoked").waitFor();
    assert.equal((await asClient(key, "tools/list")).status, 401);
    await assert.rejects(assertReachesNotes(createStdioTransport(stdioSnippet)), /401/);
  });

  await check("keys: the owner's snippet for stdio works without a key", async () => {
    await page.getByLabel("Profile", { exact: true }).selectOption("notes");
    await visitor.press("Claude Desktop");
    const text = await page.locator(".snippets pre").innerText();
    assert.deepEqual(JSON.parse(text).mcpServers.toolbay.env, { TOOLBAY_HOME: toolbay.env.TOOLBAY_HOME });
    await assertReachesNotes(createStdioTransport(text));
  });

  await check("keys: on a phone, keys with one name show their user and id, also when revoking", async () => {
    const [annKey, eveKey] = ["ann", "eve"].map((user) => toolbay.run("key", "create", "phone", "--user", user));
    await page.setViewportSize({ width: 375, height: 700 });
    const eveRow = page.getByRole("row", { name: /phone eve/ });
    const id = await eveRow.locator("code").first().innerText();
    assert.match(toolbay.run("key", "list"), new RegExp(`${id}.*eve`));
    await eveRow.getByRole("button", { name: "Revoke" }).click();
    assert.match(await visitor.dialog.innerText(), new RegExp(`User\\s+eve\\s+ID\\s+${id}`));
    await visitor.confirm("Revoke");
    const statuses = [(await asClient(annKey, "tools/list")).status, (await asClient(eveKey, "tools/list")).status];
    assert.deepEqual(statuses, [200, 401]);
  });

  await check("keys: one whose profile is deleted is listed as invalid", async () => {
    const adminKey = toolbay.run("key", "create", "operator", "--admin");
    toolbay.run("key", "create", "tablet", "--profile", "notes");
    const headers = { Authorization: `Bearer ${adminKey}` };
    assert.equal((await fetch(`${toolbay.origin}/api/profiles/notes`, { method: "DELETE", headers })).status, 204);
    const tabletRow = page.getByRole("row", { name: /tablet/ });
    await tabletRow.getByText("Invalid").waitFor();
    assert.match(await tabletRow.innerText(), /notes \(deleted\)/);
  });

  await close();
}
