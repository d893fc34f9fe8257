// Forms and results, with real servers behind `toolbay serve`.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { check, eventually, setup } from "./harness.js";
import { Toolbay } from "./toolbay.js";
import { Visitor } from "./visitor.js";

/** Beyond what a JavaScript number holds exactly. */
const BIG = "9007199254740993123";
/** As the server writes back what it got. */
const ORDER =
  `{"id":${BIG},"size":"large","gift":false,"address":{"city":"Oslo","floor":3},` +
  '"items":[{"name":"rope","metres":2.5},{"name":"oar"}],"note":"Ring\\ntwice"}';

export async function checkTools() {
  const toolbay = new Toolbay("tools");
  const config = join(toolbay.folder, "servers.json");
  const source = (/** @type {string} */ path) => [join(import.meta.dirname, "..", path)];
  const mcpServers = {
    shop: { command: setup.python, args: source("servers/shop.py") },
    fixture: { command: process.execPath, args: source("fixture/main.js") },
  };
  writeFileSync(config, JSON.stringify({ mcpServers, profiles: { default: {}, front: { servers: ["shop"] } } }));
  const visitor = await Visitor.open(await toolbay.start("--config", config, "serve", "--no-open-browser"));
  const { page, result } = visitor;
  await visitor.goTo("Tools");

  /** @param {string} tool */
  async function run(tool) {
    await visitor.chooseTool(tool);
    await visitor.press("Run");
    return visitor.resultText();
  }

  await check("form: nested, enum, array and boolean fields send what was entered, and no more", async () => {
    await visitor.chooseTool("shop__order");
    await visitor.press("Add fields");
    await page.getByRole("group", { name: "items" }).getByRole("button", { name: "Add item" }).click();
    await visitor.field("id").fill(BIG);
    await visitor.field("size").selectOption("large");
    await visitor.field("gift").selectOption("false");
    await visitor.field("city").fill("Oslo");
    await visitor.field("floor").fill("3");
    await visitor.field("name").first().fill("rope");
    await visitor.field("metres").first().fill("2.5");
    await visitor.field("name").last().fill("oar");
    await visitor.field("note").fill("Ring");
    await page.keyboard.press("Shift+Enter");
    await page.keyboard.type("twice");
    await page.keyboard.press("Control+Enter");
    assert.equal(await visitor.resultText(), ORDER);
  });

  await check("form: arguments survive the way to JSON and back", async () => {
    await visitor.press("JSON");
    await visitor.field("arguments").fill((await visitor.field("arguments").inputValue()).replace("Oslo", "Bergen"));
    await visitor.press("Form");
    await visitor.press("Run");
    assert.equal(await visitor.resultText(), ORDER.replace("Oslo", "Bergen"));
  });

  await check("form: a malformed number holds the call back", async () => {
    await visitor.field("floor").fill("3rd");
    await visitor.press("Run");
    const complaint = await page.evaluate(
      () => /** @type {HTMLInputElement} */ (document.activeElement).validationMessage,
    );
    assert.equal(complaint, "Enter a whole number.");
  });

  await check("result: shows text, an image and a resource", async () => {
    assert.match(await run("fixture__test_multiple_content_types"), /Three kinds.*Body of test:\/\/mixed/s);
    const width = () =>
      result.getByRole("img").evaluate((image) => /** @type {HTMLImageElement} */ (image).naturalWidth);
    await eventually(async () => assert.equal(await width(), 1));
  });

  await check("result: marks an error", async () => {
    assert.equal(await run("fixture__test_error_handling"), "Failed on purpose");
    assert.match(await result.getByRole("status").innerText(), /^Error/);
  });

  await check("result: shows 10 MB a part at a time", async () => {
    const shown = (await run("shop__catalogue")).length;
    assert.ok(shown < 1_000_000, `${shown} characters are shown`);
    await visitor.sees("of 10,000,000 characters");
    await visitor.press("Show more");
    assert.ok((await visitor.resultText()).length > 1.5 * shown);
  });

  await check("call: Cancel reaches the server", async () => {
    await visitor.chooseTool("shop__browse");
    await visitor.press("Run");
    await eventually(async () => assert.equal(await run("shop__browsers"), "1"));
    await visitor.chooseTool("shop__browse");
    await visitor.press("Cancel");
    await visitor.sees("Cancelled.");
    await eventually(async () => assert.equal(await run("shop__browsers"), "0"));
  });

  await check("prompt: its arguments make a form", async () => {
    await visitor.press("Prompts");
    await visitor.chooseTool("fixture__test_prompt_with_arguments");
    await visitor.field("arg1").fill("rope");
    await visitor.field("arg2").fill("chain");
    await visitor.press("Run");
    assert.match(await visitor.resultText(), /^user\s+Compare rope with chain\.$/);
  });

  await check("resource: is read, also from a template", async () => {
    await visitor.press("Resources");
    assert.match(await run("test://static-text"), /Fixed text/);
    await visitor.chooseTool("test://template/{id}/data");
    await visitor.field("id").fill("a b");
    await visitor.press("Run");
    assert.match(await visitor.resultText(), /"id":"a%20b"/);
  });

  await check("profile: the list follows the choice", async () => {
    await visitor.press("Tools");
    await page.getByRole("searchbox").clear();
    await page.getByLabel("Profile").selectOption("front");
    const servers = async () => new Set(await page.locator(".picker-rows b").allInnerTexts());
    await eventually(async () => assert.deepEqual(await servers(), new Set(["shop"])));
  });

  await check("tools: the console has no errors", () => assert.deepEqual(visitor.errors, []));
  await page.close();
  await toolbay.stop();
}
