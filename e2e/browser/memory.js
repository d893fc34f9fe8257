// The Memory page.

import assert from "node:assert/strict";
import { check } from "./harness.js";
import { MARKUP, openScene } from "./scene.js";

/** More than a listing gives of one value. */
const LONG = "ballast ".repeat(5000);

export async function checkMemory() {
  const { toolbay, visitor, page, callTool, close } = await openScene("memory", { mcpServers: {} });
  const keys = page.locator(".variables strong");
  const key = toolbay.run("key", "create", "laptop");
  await visitor.goTo("Memory");

  /** @type {(name: string, value: string) => Promise<void>} */
  async function enter(name, value) {
    await visitor.press("Add a value");
    await visitor.setting("Key").fill(name);
    await visitor.setting("Value").fill(value);
  }

  await check("memory: an absent built-in is added with one click", async () => {
    await visitor.press("Add it");
    await visitor.sees("Nothing is saved yet");
  });

  await check("memory: a value is added, and markup in it stays text", async () => {
    await enter("harbour", MARKUP);
    await visitor.confirm("Save");
    await visitor.reads(page.locator(".variables p"), [MARKUP]);
  });

  await check("memory: adding does not replace a value", async () => {
    await enter("harbour", "other");
    await visitor.press("Save");
    await visitor.sees("already has a value");
    await visitor.confirm("Cancel");
  });

  await check("memory: a client's write appears", async () => {
    await callTool(key, "memory__save_variable", { key: "cargo", value: LONG });
    await visitor.reads(keys, ["cargo", "harbour"]);
  });

  await check("memory: a long value is edited whole", async () => {
    await visitor.press("Edit cargo");
    assert.equal(await visitor.setting("Value").inputValue(), LONG);
    await visitor.setting("Value").fill("Forty barrels");
    await visitor.confirm("Save");
    assert.match(await callTool(key, "memory__get_variable", { key: "cargo" }), /Forty barrels/);
  });

  await check("memory: a client's write during an edit is not replaced unasked", async () => {
    await visitor.press("Edit cargo");
    await visitor.setting("Value").fill("Fifty barrels");
    await callTool(key, "memory__save_variable", { key: "cargo", value: "Sold" });
    await visitor.press("Save");
    await visitor.sees("changed elsewhere");
    assert.match(await callTool(key, "memory__get_variable", { key: "cargo" }), /Sold/);
    await visitor.confirm("Save");
    assert.match(await callTool(key, "memory__get_variable", { key: "cargo" }), /Fifty barrels/);
  });

  await check("memory: search finds by value, and delete removes", async () => {
    await page.getByRole("searchbox").fill("barrel");
    await page.keyboard.press("Enter");
    await visitor.reads(keys, ["cargo"]);
    await visitor.press("Delete cargo");
    await visitor.confirm("Delete");
    await visitor.sees("Nothing matches");
    await page.getByRole("searchbox").clear();
    await visitor.reads(keys, ["harbour"]);
  });

  await check("memory: an edit keeps line endings and a value of only spaces", async () => {
    for (const [name, original, edited, expected] of [
      ["crlf", "one\r\ntwo\r\n", "one\nnew\ntwo\n", "one\r\nnew\r\ntwo\r\n"],
      ["mixed", "\none\r\ntwo\rthree\n", undefined, "\none\r\ntwo\rthree\n"],
      ["spaces", "  ", undefined, "  "],
    ]) {
      await callTool(key, "memory__save_variable", { key: name, value: original });
      await visitor.press(`Edit ${name}`);
      if (edited) await visitor.setting("Value").fill(edited);
      await visitor.confirm("Save");
      const response = JSON.parse(await callTool(key, "memory__get_variable", { key: name }));
      assert.equal(response.result.structuredContent.value, expected);
    }
  });

  await close();
}
