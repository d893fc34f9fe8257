// A rule goes to the profile that is shown, and a probable mistake gets a warning before it is saved.

import assert from "node:assert/strict";
import { check, eventually } from "./harness.js";
import { openScene } from "./scene.js";

const TOOL = "memory__get_variable";

export async function checkProfileEdits() {
  const { toolbay, visitor, page, read, close } = await openScene("profile-edits", {
    mcpServers: { memory: { builtin: "memory" } },
    profiles: { notes: {} },
  });
  const label = page.locator(".panel .profile-label a");
  await visitor.goTo("Tools");

  await check("profile edits: after a reload, a rule goes to the profile that was open", async () => {
    await visitor.setting("Profile").selectOption("notes");
    await visitor.chooseTool(TOOL);
    await page.reload();
    await visitor.reads(label, ["notes"]);
    await visitor.press("Denied");
    await eventually(() => assert.deepEqual(read().profiles, { notes: { tools: { [TOOL]: "deny" } } }));
  });

  await check("profile edits: going back returns to the profile of that address", async () => {
    await page.goto(`${toolbay.origin}/#/tools/${TOOL}`);
    await visitor.reads(label, ["default"]);
    await page.goBack();
    await visitor.reads(label, ["notes"]);
  });

  await check("profile edits: an address with an unknown profile offers no rule", async () => {
    await page.goto(`${toolbay.origin}/#/tools/${TOOL}?profile=deleted`);
    await visitor.sees("There is no profile named deleted.");
    assert.equal(await page.locator(".policy").count(), 0);
    await page.getByRole("link", { name: "Show the tools of default" }).click();
    await visitor.reads(label, ["default"]);
  });

  await check("profile edits: a rename onto another tool's name needs a second save", async () => {
    await visitor.chooseTool(TOOL);
    await visitor.press("Rename or describe");
    await visitor.setting("Name").fill("memory__save_variable");
    await visitor.press("Save");
    await visitor.dialog.getByText("is the name of another tool").waitFor();
    assert.equal(read().profiles.default, undefined);
    await visitor.confirm("Save");
    assert.deepEqual(read().profiles.default, { rename: { [TOOL]: "memory__save_variable" } });
  });

  await check("profile edits: a rule that matches no tool needs a second save", async () => {
    await page.goto(`${toolbay.origin}/#/profiles/notes`);
    await page.getByPlaceholder("Tool or pattern").fill("memory_get*");
    await visitor.press("Save");
    await visitor.sees("“memory_get*” matches none of the tools");
    assert.deepEqual(read().profiles.notes.tools, { [TOOL]: "deny" });
    await visitor.press("Save");
    await visitor.sees(/^Saved$/);
    assert.deepEqual(read().profiles.notes.tools, { "memory_get*": "deny" });
    assert.equal(await page.getByText("matches none").count(), 0);
  });

  // A definition may be requested under its old name just as it is renamed.
  await close(404);
}
