// Making, editing and deleting a profile, and what a client then gets.

import assert from "node:assert/strict";
import { check } from "./harness.js";
import { FIXTURE, openScene } from "./scene.js";

export async function checkProfiles() {
  const scene = await openScene("profiles", { mcpServers: { fixture: FIXTURE, memory: { builtin: "memory" } } });
  const { toolbay, visitor, page, read, write } = scene;
  await visitor.goTo("Profiles");

  /** @type {(list: string, name: string) => Promise<import("playwright-core").Locator>} Gives the row's value. */
  async function addRow(list, name) {
    const group = page.getByRole("group", { name: list, exact: true });
    await group.getByRole("button", { name: "Add item" }).click();
    await page.keyboard.type(name);
    return group.locator(".pair > :last-child").last();
  }

  await check("profiles: a new one has its servers, its address and its size", async () => {
    await visitor.press("New profile");
    await visitor.dialog.getByLabel("Name").fill("notes");
    await visitor.dialog.getByLabel("All servers").uncheck();
    await visitor.dialog.getByLabel("memory").check();
    await visitor.confirm("Create");
    await visitor.sees(`${toolbay.origin}/mcp/notes`);
    await visitor.sees(/^6 tools · [\d,]+ tokens$/);
    assert.deepEqual(read().profiles.notes, { servers: ["memory"] });
  });

  await check("profiles: every setting reaches the config, and the client", async () => {
    await (await addRow("Rules", "*delete*")).selectOption("deny");
    await visitor.setting("Keep only these tools").fill("*_variable\n");
    await (await addRow("Renamed tools", "memory__get_variable")).fill("recall");
    await (await addRow("Rewritten descriptions", "memory__get_variable")).fill("Recalls.");
    await page.getByLabel("Keep arguments").check();
    await visitor.press("Save");
    await visitor.sees(/^2 tools · /);
    assert.deepEqual(read().profiles.notes, {
      servers: ["memory"],
      tools: { "*delete*": "deny" },
      only: ["*_variable"],
      rename: { memory__get_variable: "recall" },
      describe: { memory__get_variable: "Recalls." },
      logPayloads: true,
    });
    const listed = await scene.asClient(toolbay.run("key", "create", "client"), "tools/list", {}, "/mcp/notes");
    assert.match(await listed.text(), /"recall"/);
  });

  await check("profiles: a pattern that comes twice is refused, and does not loosen the first", async () => {
    await (await addRow("Rules", "*delete*")).selectOption("allow");
    await visitor.press("Save");
    assert.equal(await page.locator(".pair input:invalid").count(), 1);
    await page.getByRole("button", { name: "Remove Rules" }).first().click();
    assert.equal(await page.locator(".pair input:invalid").count(), 0);
    await visitor.press("Discard changes");
    assert.deepEqual(read().profiles.notes.tools, { "*delete*": "deny" });
  });

  await check("profiles: saving after a conflict does not bring back a server that was taken out", async () => {
    await page.getByLabel("fixture", { exact: true }).check();
    write({ ...read(), profiles: { notes: { ...read().profiles.notes, servers: [] } } });
    await visitor.sees(/^0 tools · /);
    await visitor.press("Save");
    await visitor.sees("changed elsewhere");
    await visitor.press("Save");
    await visitor.sees(/^Saved$/);
    assert.deepEqual(read().profiles.notes.servers, ["fixture"]);
  });

  await check("profiles: a setting is taken out again", async () => {
    await visitor.press("Remove Rules");
    await page.getByLabel("All servers").check();
    await visitor.press("Save");
    await visitor.sees(/^3 tools · /);
    assert.equal(read().profiles.notes.servers, undefined);
  });

  await check("profiles: the count leads to the Tools page, which says what `only` leaves out", async () => {
    await page.getByRole("link", { name: /^3 tools/ }).click();
    await visitor.chooseTool("memory__export_variables");
    await visitor.sees("keeps only certain tools");
  });

  await check("profiles: an empty `only` is not said to keep all", async () => {
    write({ ...read(), profiles: { notes: { only: [] } } });
    await visitor.goTo("Profiles");
    await visitor.sees("no tool is kept");
  });

  await check("profiles: one can be deleted, but not the default", async () => {
    await visitor.press("Delete");
    await visitor.confirm("Delete");
    await visitor.reads(page.locator(".picker-rows strong, .panel h2"), ["default", "default"]);
    assert.equal(await page.getByRole("button", { name: "Delete" }).count(), 0);
  });

  // Its catalog may be asked for once more while it is being deleted.
  await scene.close(403, 404, 409);
}
