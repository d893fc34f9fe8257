// Signing in and out, and losing the connection.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { check } from "./harness.js";
import { Toolbay } from "./toolbay.js";
import { Visitor } from "./visitor.js";

const DEVOPS = ["devops", "--transport", "sse", "--no-open-browser"];

export async function checkSignIn() {
  const toolbay = new Toolbay("sign-in");
  const link = await toolbay.start(...DEVOPS);
  const first = await Visitor.open(toolbay.origin);

  await check("sign-in: a link works in a tab that is already open", async () => {
    await first.sees("Sign in to toolbay");
    await first.page.goto(link);
    await first.field("command").waitFor();
    assert.doesNotMatch(first.page.url(), /signin/);
  });

  await check("sign-in: --no-open-browser opens none", () => assert.ok(!existsSync(toolbay.env.OPENED_URLS)));

  await check("sign-in: a spent link leaves its own browser signed in, on the page that it names", async () => {
    await first.page.goto("about:blank");
    await first.page.goto(`${link}&next=approvals`);
    await first.sees("Nothing is waiting");
  });

  const second = await Visitor.open(link);
  const stored = () => second.page.evaluate(() => Object.values(localStorage));

  /** @param {string} key */
  async function paste(key) {
    await second.page.getByLabel("Admin key").fill(key);
    await second.press("Sign in");
  }

  await check("sign-in: a spent link does not sign a second browser in", async () => {
    await second.sees("already used");
    assert.deepEqual(await stored(), []);
  });

  await check("sign-in: an ordinary key is refused", async () => {
    await paste(toolbay.run("key", "create", "ordinary"));
    await second.sees("not a valid admin key");
  });

  await check("sign-in: an admin key signs in, and is not stored", async () => {
    const key = toolbay.run("key", "create", "admin", "--admin");
    await paste(key);
    await second.field("command").waitFor();
    assert.ok(!(await stored()).join().includes(key));
  });

  await check("sign-in: signing out ends the session in toolbay too", async () => {
    const headers = { Authorization: `Bearer ${await stored()}` };
    const status = async () => (await fetch(`${toolbay.origin}/api/about`, { headers })).status;
    assert.equal(await status(), 200);
    await second.press("Sign out");
    await second.sees("Sign in to toolbay");
    assert.equal(await status(), 401);
  });

  await check("connection: the page says when it is lost", async () => {
    await toolbay.stop();
    await first.sees("Connection lost");
  });

  await check("connection: an old tab works again once a new toolbay's link is opened", async () => {
    const tab = new Visitor(await first.page.context().newPage());
    await tab.page.goto(await toolbay.start(...DEVOPS));
    await tab.enterCommand("true");
    await first.card.waitFor();
    assert.equal(await first.page.getByText("Connection lost").count(), 0);
  });

  await check("language: the switch is remembered", async () => {
    await second.press("中文");
    await second.sees("登录 toolbay");
    await second.page.reload();
    await second.sees("登录 toolbay");
  });

  await Promise.all([first, second].map(({ page }) => page.context().close()));
  await toolbay.stop();
}
