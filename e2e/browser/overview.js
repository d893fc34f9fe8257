// A first visit, from an empty config to a connected client, and the figures that follow.

import assert from "node:assert/strict";
import { check, eventually } from "./harness.js";
import { FIXTURE, openScene } from "./scene.js";

export async function checkOverview() {
  const { visitor, page, callTool, close } = await openScene("overview", { mcpServers: {} });
  const ticked = page.locator(".steps .done h3");
  const figure = (/** @type {string} */ title) =>
    page.getByRole("figure").filter({ has: page.getByRole("slider", { name: title }) });
  let key = "";

  await check("overview: a first visit lands on the guide, with nothing ticked", async () => {
    await visitor.sees("Get started");
    await visitor.seesTitle("Overview · toolbay");
    assert.equal(await ticked.count(), 0);
  });

  await check("overview: pasting a README's JSON ticks the first step, and the server becomes ready", async () => {
    await visitor.press("Add a server");
    await visitor.dialog.getByLabel("JSON from").fill(JSON.stringify({ mcpServers: { fixture: FIXTURE } }));
    await visitor.confirm("Add");
    await visitor.reads(ticked, ["Add a server"]);
    await visitor.reads(page.locator(".health .state"), ["Ready"]);
  });

  await check("overview: a call from the manager itself ticks nothing", async () => {
    await visitor.goTo("Tools");
    await visitor.chooseTool("fixture__test_simple_text");
    await visitor.press("Run");
    await visitor.resultText();
    await visitor.goTo("Overview");
    await visitor.reads(figure("Calls").locator("strong"), ["1"]);
    await visitor.reads(ticked, ["Add a server"]);
  });

  await check("overview: making a key ticks the second", async () => {
    await visitor.press("Make a key");
    await visitor.setting("Name").fill("laptop");
    await visitor.confirm("Create");
    key = await visitor.dialog.locator("pre").first().innerText();
    await visitor.confirm("Done");
    await visitor.reads(ticked, ["Add a server", "Connect a client"]);
  });

  await check("overview: a client's call ticks the third", async () => {
    await callTool(key, "fixture__test_simple_text");
    await visitor.sees("Your client is connected");
  });

  await check("overview: the charts count calls and errors as they come", async () => {
    await callTool(key, "fixture__test_error_handling");
    await visitor.reads(figure("Calls").locator("strong"), ["3"]);
    await visitor.reads(figure("Errors").locator("strong"), ["1"]);
    await visitor.sees("3 calls · 1 error");
  });

  await check("overview: the arrow keys read out a chart's values", async () => {
    await visitor.press("7 days");
    await visitor.reads(figure("Calls").locator("strong"), ["3"]);
    const plot = page.getByRole("slider", { name: "Calls" });
    await plot.press("Home");
    await eventually(async () => assert.match(String(await plot.getAttribute("aria-valuetext")), /^0, \w+ \d+/));
    await plot.press("ArrowRight");
    assert.equal(await plot.getAttribute("aria-valuenow"), "1");
  });

  await check("overview: the next visit has no guide", async () => {
    await page.reload();
    await visitor.sees("3 calls · 1 error");
    assert.equal(await page.getByText("Get started").count(), 0);
  });

  await close();
}
