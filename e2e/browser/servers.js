// Adding, editing, switching off and deleting servers.

import assert from "node:assert/strict";
import { check, eventually } from "./harness.js";
import { MARKUP, UNRULY, openScene } from "./scene.js";

const SECRET = "s3cret-0123456789abcdef";
const CRASH = { command: process.execPath, args: ["-e", "console.error('no licence found'); process.exit(3)"] };

export async function checkServers() {
  const { toolbay, visitor, page, read, write, close } = await openScene("servers", {
    mcpServers: { memory: { builtin: "memory" }, zeta: CRASH },
  });
  const state = page.locator(".panel-name .badge");
  const names = visitor.rows.locator("strong");
  const entry = () => read().mcpServers.mine;
  await visitor.goTo("Servers");

  await check("servers: one that failed comes first, with why and its stderr", async () => {
    await visitor.reads(names, ["zeta", "memory"]);
    await visitor.rows.first().click();
    await visitor.sees("Why it failed");
    await page.getByRole("log").getByText("no licence found").first().waitFor();
  });

  await check("servers: a form adds a command, split as it is quoted", async () => {
    await visitor.press("Add server");
    await visitor.press("Command");
    await visitor.dialog
      .getByLabel("Command line")
      .fill(`"${UNRULY.command}" "${UNRULY.args[0]}" 'two "words"' C:\\dir`);
    await visitor.dialog.getByRole("button", { name: "Add item" }).click();
    await visitor.dialog.getByLabel("Name", { exact: true }).first().fill("mine");
    await visitor.dialog.getByPlaceholder("Name").fill("TOKEN");
    await visitor.dialog.getByPlaceholder("Value").fill(SECRET);
    await visitor.confirm("Add");
    await page.getByRole("heading", { name: "mine" }).waitFor();
    await visitor.reads(state, ["Ready"]);
    assert.deepEqual(entry(), { ...UNRULY, args: [...UNRULY.args, 'two "words"', "C:\\dir"], env: { TOKEN: SECRET } });
  });

  await check("servers: markup in stderr stays text", () =>
    visitor.reads(page.getByRole("log").getByText("onerror"), [MARKUP]),
  );

  await check("servers: an edit sends only what changed, and the secret stays, unseen", async () => {
    assert.equal(await page.getByPlaceholder("Value").inputValue(), "••••••••");
    await visitor.setting("Note").fill("Mine");
    const sent = page.waitForRequest((request) => request.method() === "PATCH");
    await visitor.press("Save");
    assert.deepEqual((await sent).postDataJSON(), { description: "Mine" });
    await visitor.sees(/^Saved$/);
    assert.equal(entry().env.TOKEN, SECRET);
  });

  await check("servers: a change from elsewhere shows in an untouched form", async () => {
    write({ mcpServers: { ...read().mcpServers, mine: { ...entry(), timeout: 77 } } });
    await eventually(async () => assert.equal(await visitor.setting("Timeout in seconds").inputValue(), "77"));
  });

  await check("servers: a conflict keeps the text and the focus, and saving again keeps both changes", async () => {
    await visitor.setting("Note").fill("Typed here");
    write({ mcpServers: { ...read().mcpServers, mine: { ...entry(), description: "Written there", timeout: 88 } } });
    await visitor.rows.getByText("Written there").waitFor();
    await page.keyboard.press("Enter");
    await visitor.sees("changed elsewhere");
    assert.equal(await visitor.setting("Note").inputValue(), "Typed here");
    await visitor.press("Save");
    await visitor.sees(/^Saved$/);
    assert.deepEqual([entry().description, entry().timeout], ["Typed here", 88]);
  });

  await check("servers: a value with no name holds the form back", async () => {
    await visitor.press("Add item");
    await page.getByPlaceholder("Value").last().fill("nameless");
    assert.equal(await page.locator(".pair input:invalid").count(), 1);
    await page.getByRole("button", { name: "Remove Environment variables" }).last().click();
  });

  await check("servers: what is typed during a save stays", async () => {
    const typeOn = (/** @type {import("playwright-core").Route} */ route) =>
      page.keyboard.type(" and more").then(() => route.continue());
    await page.route(/version=/, typeOn, { times: 1 });
    await visitor.setting("Note").fill("Sent");
    await page.keyboard.press("Enter");
    await visitor.rows.getByText("Sent").waitFor();
    assert.equal(await visitor.setting("Note").inputValue(), "Sent and more");
  });

  await check("servers: an unsaved form is there again after the session has ended", async () => {
    await visitor.setting("Note").fill("Kept");
    await visitor.press("Sign out");
    await visitor.setting("Admin key").fill(toolbay.run("key", "create", "admin", "--admin"));
    await visitor.press("Sign in");
    await visitor.sees("Not saved yet");
    await visitor.press("Save");
    await visitor.sees(/^Saved$/);
    assert.equal(entry().description, "Kept");
  });

  await check("servers: it switches off and on, and restarts", async () => {
    await page.getByRole("switch").click();
    await visitor.reads(state, ["Off"]);
    assert.equal(entry().disabled, true);
    await page.getByRole("switch").click();
    await visitor.reads(state, ["Ready"]);
    const answered = page.waitForResponse(/restart$/);
    await visitor.press("Restart");
    assert.ok((await answered).ok());
  });

  await check("servers: a taken name is refused, and the dialog keeps what was pasted", async () => {
    const text = JSON.stringify({ mcpServers: { mine: UNRULY } });
    await visitor.press("Add server");
    await visitor.dialog.getByLabel("JSON from").fill(text);
    await visitor.press("Add");
    await visitor.dialog.getByRole("alert").waitFor();
    assert.equal(await visitor.dialog.getByLabel("JSON from").inputValue(), text);
  });

  await check("servers: a name with markup, a slash and a question mark works", async () => {
    const name = `${MARKUP}/?#`;
    await visitor.dialog.getByLabel("JSON from").fill(JSON.stringify({ mcpServers: { [name]: UNRULY } }));
    await visitor.confirm("Add");
    await visitor.reads(page.locator(".panel h2"), [name]);
    await visitor.reads(state, ["Ready"]);
  });

  await check("servers: deleting asks first", async () => {
    await visitor.press("Delete");
    await visitor.confirm("Cancel");
    assert.equal(await names.count(), 4);
    await visitor.press("Delete");
    await visitor.confirm("Delete");
    await eventually(async () => assert.equal(await names.count(), 3));
    assert.deepEqual(Object.keys(read().mcpServers), ["memory", "zeta", "mine"]);
  });

  // The log of a server that is being deleted may be asked for once more.
  await close(401, 404, 409);
}
