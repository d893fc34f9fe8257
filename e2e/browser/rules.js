// The Tools page with thousands of tools, hostile ones among them: finding one, its rule, and its wording.

import assert from "node:assert/strict";
import { check, eventually } from "./harness.js";
import { MARKUP, UNRULY, openScene } from "./scene.js";

export async function checkRules() {
  const { visitor, page, read, close } = await openScene("rules", {
    mcpServers: { odd: { ...UNRULY, env: { MANY: "5000" } }, memory: { builtin: "memory" } },
    profiles: { default: { tools: { "odd__tool_49*": "deny" } } },
  });
  const profile = () => read().profiles.default;
  const pressed = page.locator('.policy [aria-pressed="true"]');
  await visitor.goTo("Tools");

  await check("list: of 5,000 tools only those in sight exist, and the keyboard reaches the last", async () => {
    await visitor.sees(/4,897 tools, 111 denied · [\d,]+ tokens/);
    await visitor.setting("Server").selectOption("odd");
    assert.ok((await visitor.rows.count()) < 50);
    await page.getByRole("searchbox").press("ArrowDown");
    await page.keyboard.press("End");
    await page.keyboard.press("Enter");
    await page.getByRole("heading", { name: "odd__tool_4999" }).waitFor();
  });

  await check("rule: a stricter pattern still wins, and is named", async () => {
    await visitor.press("Ask first");
    await visitor.sees("a stricter rule still wins. The pattern odd__tool_49*");
    await visitor.reads(pressed, ["Denied"]);
  });

  await check("rule: is written under the tool's name, and the filter finds it", async () => {
    await visitor.chooseTool("odd__tell");
    await visitor.press("Ask first");
    await visitor.reads(pressed, ["Ask first"]);
    assert.equal(profile().tools.odd__tell, "ask");
    await page.getByRole("searchbox").clear();
    await visitor.setting("Rule").selectOption("ask");
    await visitor.reads(visitor.rows.locator("strong"), ["tell"]);
    await visitor.setting("Rule").selectOption("");
  });

  await check("rule: a renamed tool keeps its key, and is called by its new name", async () => {
    await visitor.chooseTool("odd__tell");
    await visitor.press("Rename or describe");
    await visitor.setting("Name").fill("speak");
    await visitor.setting("Description").fill("Short.");
    await visitor.confirm("Save");
    await visitor.reads(page.locator(".panel :is(h2, .description)"), ["speak", "Short."]);
    await visitor.press("Allowed");
    await visitor.reads(pressed, ["Allowed"]);
    const { tools, rename, describe } = profile();
    assert.deepEqual([tools.odd__tell, rename, describe], [undefined, { odd__tell: "speak" }, { odd__tell: "Short." }]);
    await visitor.press("Run");
    assert.equal(await visitor.resultText(), "[null]");
  });

  await check("markup: stays text in a tool's name, description, field and result", async () => {
    await page.getByRole("searchbox").fill("onerror");
    await visitor.reads(visitor.rows.locator("strong"), [MARKUP]);
    await visitor.rows.click();
    await visitor.reads(page.locator(".tool-title, .description, .field .name"), [MARKUP, MARKUP, MARKUP]);
    await page.locator(".arguments input").fill("kept");
    await visitor.press("Run");
    assert.equal(await visitor.resultText(), MARKUP);
  });

  await check("rule: a change leaves what was typed into the form", async () => {
    await visitor.press("Ask first");
    await visitor.reads(pressed, ["Ask first"]);
    assert.equal(await page.locator(".arguments input").inputValue(), "kept");
  });

  for (const [kind, name] of [
    ["Prompts", "odd__greet"],
    ["Resources", "javascript:alert(1)"],
  ]) {
    await check(`markup: stays text in ${kind}`, async () => {
      await visitor.press(kind);
      await visitor.chooseTool(name);
      await visitor.press("Run");
      await eventually(async () => assert.ok((await visitor.resultText()).endsWith(MARKUP)));
      assert.equal(await page.locator('main img, a[href^="javascript"]').count(), 0);
    });
  }

  // A definition may be asked for under its old name just as it is renamed.
  await close(404);
}
