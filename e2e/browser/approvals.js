// Answering on the page's card.

import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { SSEClientTransport } from "@modelcontextprotocol/sdk/client/sse.js";
import { PATIENCE_MS, check, eventually } from "./harness.js";
import { MARKUP } from "./scene.js";
import { Toolbay } from "./toolbay.js";
import { Visitor } from "./visitor.js";

/** One more than the connections that Chromium opens to a host. */
const MANY_TABS = 7;

export async function checkApprovals() {
  const toolbay = new Toolbay("approvals");
  const visitor = await Visitor.open(await toolbay.start("devops", "--transport", "sse", "--no-open-browser"));
  const { page, card } = visitor;
  const made = (/** @type {string} */ file) => existsSync(join(toolbay.workFolder, file));
  await page.clock.install();

  async function openTab() {
    const tab = new Visitor(await page.context().newPage());
    await tab.page.goto(toolbay.origin);
    await tab.field("command").waitFor();
    return tab;
  }

  /**
   * Tells whether the first card's Allow is disabled after a change. The page's clock stands still meanwhile.
   * @param {() => Promise<void>} change
   */
  async function isGuardedAfter(change) {
    await page.clock.pauseAt((await page.evaluate(() => Date.now())) + PATIENCE_MS);
    try {
      await change();
      return await card.first().getByRole("button", { name: "Allow", exact: true }).isDisabled();
    } finally {
      await page.clock.resume();
    }
  }

  await check("card: Allow is disabled when a card appears", async () => {
    assert.ok(await isGuardedAfter(() => visitor.enterCommand("touch allowed")));
  });

  await check("alone: only the pages that apply to devops are offered", () =>
    visitor.reads(page.getByRole("navigation").getByRole("link"), ["Tools", "Keys", "Call log", "Approvals\n1"]),
  );

  await check("card: the tab's title counts what waits", () => visitor.seesTitle("(1) Tools · toolbay"));

  await check("card: Allow runs the command", async () => {
    assert.ok(!made("allowed"));
    await visitor.press("Allow");
    assert.match(await visitor.resultText(), /^approved: true$/m);
    assert.ok(made("allowed"));
  });

  const other = await openTab();

  await check("card: Allow is disabled again when another card moves it", async () => {
    await visitor.enterCommand("touch refused");
    await card.getByRole("textbox").fill("Not on a Friday");
    assert.ok(!(await isGuardedAfter(async () => {})));
    const addCard = () => other.enterCommand("touch cancelled").then(() => card.nth(1).waitFor());
    assert.ok(await isGuardedAfter(addCard));
  });

  await check("card: Cancel withdraws one, and a reason being typed in another stays", async () => {
    await other.press("Cancel");
    await card.nth(1).waitFor({ state: "detached" });
    assert.equal(await card.getByRole("textbox").inputValue(), "Not on a Friday");
  });

  await check("card: Refuse gives the caller the reason, and runs nothing", async () => {
    await visitor.press("Refuse");
    const text = await visitor.resultText();
    assert.match(text, /^approved: false$/m);
    assert.match(text, /Not on a Friday/);
    assert.ok(!made("refused") && !made("cancelled"));
  });

  await check("card: markup in a command and in its output stays text", async () => {
    await visitor.enterCommand(`echo '${MARKUP}'`);
    assert.equal(await card.locator(".subject").innerText(), `echo '${MARKUP}'`);
    await visitor.press("Allow");
    assert.ok((await visitor.resultText()).split("\n").includes(MARKUP));
  });

  await check("card: invisible characters are spelled out", async () => {
    await visitor.enterCommand("echo a\u202eb");
    assert.match(await card.locator(".subject").innerText(), /^echo a[ -~]*202e[ -~]*b$/i);
  });

  await check("approvals page: answers a call that the Tools page is still waiting for", async () => {
    await page.getByRole("link", { name: "Approvals" }).click();
    await page.locator(".page .approval").waitFor();
    await visitor.press("Allow");
    await visitor.sees("Nothing is waiting");
    await page.getByRole("link", { name: "Tools" }).click();
    assert.match(await visitor.resultText(), /^approved: true$/m);
  });

  await check("approvals page: lists the decisions", async () => {
    await page.getByRole("link", { name: "Approvals" }).click();
    const decision = (/** @type {string} */ hasText) => page.getByRole("listitem").filter({ hasText }).innerText();
    assert.match(await decision("touch allowed"), /^Allowed/);
    assert.match(await decision("touch refused"), /^Refused.*Not on a Friday/s);
    assert.match(await decision("touch cancelled"), /^Refused/);
  });

  await check("card: Allow for this session spares an MCP client the same question again", async () => {
    const client = new Client({ name: "toolbay-e2e", version: "1.0.0" });
    const headers = { Authorization: `Bearer ${toolbay.run("key", "create", "laptop")}` };
    await client.connect(new SSEClientTransport(new URL("/sse", toolbay.origin), { requestInit: { headers } }));
    const call = () => client.callTool({ name: "run_shell_command", arguments: { command: "echo ran >>twice" } });
    try {
      await Promise.all([call(), visitor.press("Allow for this session")]);
      await call();
    } finally {
      await client.close();
    }
    assert.equal(readFileSync(join(toolbay.workFolder, "twice"), "utf8"), "ran\nran\n");
  });

  await check(`tabs: with ${MANY_TABS} open, the last can call, and the first sees its card`, async () => {
    while (page.context().pages().length < MANY_TABS - 1) await openTab();
    const last = await openTab();
    await last.enterCommand("touch from-a-tab");
    await visitor.press("Allow");
    await eventually(() => assert.ok(made("from-a-tab")));
  });

  await check("approvals: the console has no errors", () => assert.deepEqual(visitor.errors, []));
  await page.context().close();
  await toolbay.stop();
}
