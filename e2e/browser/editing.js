// Editing a server never damages its secrets, and its failure and the outcome of each action are shown.

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { check, eventually } from "./harness.js";
import { FIXTURE, openScene } from "./scene.js";

const MASK = "••••••••";
const MISSING_SCRIPT = "/srv/build2024v12/indx.js";

/** Rejects the key of a POST to `/keyed`, and GET there. It never answers any other request. */
async function startRemoteServer() {
  const server = createServer(({ url, method }, response) => {
    if (url !== "/keyed") return;
    const [status, error] = method === "POST" ? [401, "invalid key"] : [405, "use POST"];
    response.writeHead(status).end(JSON.stringify({ error }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  return { origin: `http://127.0.0.1:${port}`, close: () => server.close().closeAllConnections() };
}

export async function checkEditing() {
  const remote = await startRemoteServer();
  const { visitor, page, read, close } = await openScene("editing", {
    mcpServers: {
      mine: { ...FIXTURE, args: [...FIXTURE.args, "--token", "first"], env: { TOKEN: "first" }, lazy: true },
      keyed: { url: `${remote.origin}/keyed`, headers: { Authorization: "Bearer mistyped" } },
      script: { command: process.execPath, args: [MISSING_SCRIPT] },
      hanging: { url: `${remote.origin}/hanging` },
    },
  });
  const getEntry = () => read().mcpServers.mine;
  const secret = page.getByPlaceholder("Value");
  const commandLine = visitor.setting("Command line");
  const getRow = (/** @type {string} */ name) => page.locator(`a[data-name="${name}"]`);
  await visitor.goTo("Servers");

  async function saveForm() {
    await visitor.press("Save");
    await visitor.sees(/^Saved$/);
  }

  await check("editing: a wrong key and a wrong script path are the reasons shown", async () => {
    await getRow("keyed").getByText("HTTP 401").waitFor();
    await getRow("script").getByText(`Cannot find module '${MISSING_SCRIPT}'`).waitFor();
    await getRow("keyed").click();
    assert.match(await page.locator(".panel .notice pre").innerText(), /^answered HTTP 401.*\n.*invalid key"}$/);
  });

  await check("editing: pasting into a mask, or deleting one bullet, replaces the secret whole", async () => {
    await getRow("mine").click();
    await visitor.setting("Note").fill("second");
    await page.keyboard.press("ControlOrMeta+a");
    await page.keyboard.press("ControlOrMeta+x");
    await secret.dblclick({ position: { x: 30, y: 15 } });
    await page.keyboard.press("ControlOrMeta+v");
    await commandLine.press("ControlOrMeta+End");
    await page.keyboard.press("Backspace");
    await page.keyboard.type("third");
    await saveForm();
    assert.deepEqual([getEntry().env.TOKEN, getEntry().args.slice(-2)], ["second", ["--token", "third"]]);
  });

  await check("editing: an argument is added after a mask, and a partial mask is refused", async () => {
    await commandLine.press("ControlOrMeta+End");
    await page.keyboard.type(" --verbose");
    await saveForm();
    assert.deepEqual(getEntry().args.slice(-2), ["third", "--verbose"]);
    await secret.fill(MASK.slice(1));
    await visitor.press("Save");
    await page.getByRole("alert").getByText("whole secret").waitFor();
    assert.equal(getEntry().env.TOKEN, "second");
  });

  await check("editing: the error clears when the edit is undone", async () => {
    await secret.fill(MASK);
    await page.getByText("whole secret").waitFor({ state: "detached" });
  });

  await check("editing: disabling a server is no conflict with its unsaved edits", async () => {
    await visitor.setting("Note").fill("Unsaved");
    await page.getByRole("switch").click();
    await eventually(() => assert.equal(getEntry().disabled, true));
    await saveForm();
    assert.deepEqual([getEntry().description, getEntry().disabled], ["Unsaved", true]);
  });

  await check("editing: the focus stays in the form when its Discard button is hidden", async () => {
    await visitor.setting("Note").fill("Discarded");
    await page.getByRole("button", { name: "Discard changes" }).press("Enter");
    await page.locator("form footer:focus").waitFor();
  });

  await check("editing: a sign-in shows progress while the server hangs, and can be cancelled", async () => {
    await getRow("hanging").click();
    await visitor.press("Sign in");
    await visitor.dialog.getByText("Contacting the server").waitFor();
    const aborted = page.waitForEvent("requestfailed", (request) => request.url().endsWith("/attempt"));
    await visitor.confirm("Cancel");
    await aborted;
    await visitor.waitForFocus(".panel .actions");
    assert.equal(await page.locator(".panel").getByRole("alert").count(), 0);
  });

  await check("editing: the focus stays on the page when a server is deleted", async () => {
    await visitor.press("Delete");
    await visitor.confirm("Delete");
    await getRow("hanging").waitFor({ state: "detached" });
    await visitor.waitForFocus(".split");
  });

  await close(400, 404, 409);
  remote.close();
}
