// Signing in to a remote server, from this machine and from another, and out of it.

import assert from "node:assert/strict";
import { startGuarded } from "../servers/guarded.js";
import { check, eventually } from "./harness.js";
import { MARKUP, openScene } from "./scene.js";

export async function checkLogins() {
  const guarded = await startGuarded();
  const { toolbay, visitor, page, callTool, read, close } = await openScene("logins", {
    mcpServers: { memory: { builtin: "memory" }, tracker: { url: guarded.url } },
  });
  const state = page.locator(".panel-name .badge");
  const panel = page.locator(".panel");
  const onward = visitor.dialog.getByRole("link");
  const key = toolbay.run("key", "create", "client");
  await visitor.goTo("Servers");

  /** Where a browser that cannot reach toolbay's machine would end. */
  async function wayBack() {
    const answer = await fetch(String(await onward.getAttribute("href")), { redirect: "manual" });
    return String(answer.headers.get("location"));
  }

  await check("logins: a server that needs one comes first, and says so", async () => {
    await visitor.reads(visitor.rows.locator("strong"), ["tracker", "memory"]);
    await visitor.rows.first().click();
    await visitor.reads(state, ["Needs a login"]);
    assert.match(await callTool(key, "tracker__greet"), /toolbay login tracker --config /);
  });

  await check("logins: a refusal is shown, as text", async () => {
    await visitor.press("Sign in");
    const refusal = new URL(await wayBack());
    refusal.searchParams.set("error", MARKUP);
    assert.match(String((await fetch(refusal)).headers.get("content-type")), /^text\/plain/);
    await panel.getByRole("alert").getByText(MARKUP).waitFor();
  });

  await check("logins: the refusal is gone after a visit to another page", async () => {
    await visitor.goTo("Keys");
    await visitor.goTo("Servers");
    await visitor.reads(state, ["Needs a login"]);
    assert.equal(await panel.getByRole("alert").count(), 0);
  });

  await check("logins: the link signs in, and the dialog closes by itself", async () => {
    await visitor.press("Sign in");
    const [tab] = await Promise.all([page.context().waitForEvent("page"), onward.click()]);
    await tab.getByText("toolbay is signed in").waitFor();
    await tab.close();
    await visitor.dialog.waitFor({ state: "hidden" });
    await visitor.reads(state, ["Ready"]);
    assert.match(await callTool(key, "tracker__greet"), /Welcome in/);
  });

  await check("logins: signing out takes the tools away", async () => {
    await panel.getByRole("button", { name: "Sign out" }).click();
    await visitor.confirm("Sign out");
    await visitor.reads(state, ["Needs a login"]);
    assert.match(await callTool(key, "tracker__greet"), /needs a login/);
  });

  await check("logins: a cancelled sign-in stops listening", async () => {
    await visitor.press("Sign in");
    const address = await wayBack();
    const cancelled = page.waitForResponse((response) => response.request().method() === "DELETE");
    await visitor.confirm("Cancel");
    await cancelled;
    await assert.rejects(fetch(address));
  });

  await check("logins: a client of one's own is saved, and its secret stays, unseen", async () => {
    await page.getByText("OAuth client").click();
    await visitor.setting("Client ID").fill("mine");
    await visitor.setting("Client secret").fill("hush-hush");
    await visitor.press("Save");
    await eventually(async () => assert.equal(await visitor.setting("Client secret").inputValue(), "••••••••"));
    await visitor.setting("Scopes").fill("read");
    await visitor.press("Save");
    const oauth = { clientId: "mine", clientSecret: "hush-hush", scopes: ["read"] };
    await eventually(() => assert.deepEqual(read().mcpServers.tracker.oauth, oauth));
    await visitor.sees(/^Saved$/);
    await visitor.press("Sign in");
    await panel.getByRole("alert").getByText('set "issuer"').waitFor();
    for (const label of ["Client ID", "Client secret"]) await visitor.setting(label).clear();
    await visitor.press("Save");
    await visitor.sees(/^Saved$/);
  });

  await check("logins: from another machine, and in Chinese, the address is pasted", async () => {
    await page.getByRole("button", { name: "中文" }).click();
    await visitor.reads(state, ["需要登录"]);
    await visitor.press("登录");
    await visitor.dialog.getByRole("textbox").fill("http://localhost/callback?code=1&state=2");
    await visitor.press("完成");
    await visitor.dialog.getByRole("alert").waitFor();
    await visitor.dialog.getByRole("textbox").fill(await wayBack());
    await visitor.confirm("完成");
    await visitor.reads(state, ["就绪"]);
  });

  await close(400);
  guarded.close();
}
