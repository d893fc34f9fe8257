// The call log: live rows, filters, paging and one call's details.

import assert from "node:assert/strict";
import { check, eventually } from "./harness.js";
import { FIXTURE, MARKUP, openScene } from "./scene.js";

const [TEXT, ERROR] = ["fixture__test_simple_text", "fixture__test_error_handling"];

export async function checkCalls() {
  const { toolbay, visitor, page, callTool, close } = await openScene("calls", {
    mcpServers: { fixture: FIXTURE },
    profiles: { default: { logPayloads: true } },
  });
  const key = toolbay.run("key", "create", "laptop");
  const tools = page.locator(".row-link");
  const hasRows = (/** @type {number} */ count) => eventually(async () => assert.equal(await tools.count(), count));
  await visitor.goTo("Call log");

  await check("log: calls appear as they happen, with the key's name", async () => {
    await visitor.sees("No calls yet");
    await callTool(key, ERROR, { note: MARKUP });
    await visitor.reads(tools, [ERROR]);
    await callTool(key, TEXT);
    await visitor.reads(tools, [TEXT, ERROR]);
    assert.match(await page.getByRole("row").last().innerText(), /laptop.*Error/s);
  });

  await check("log: rows under the pointer stay put until asked", async () => {
    await tools.first().hover();
    await callTool(key, TEXT);
    await page.getByRole("button", { name: "Show new calls" }).waitFor();
    assert.equal(await tools.count(), 2);
    await page.getByRole("button", { name: "Show new calls" }).press("Enter");
    await hasRows(3);
    await page.mouse.move(0, 0);
  });

  await check("log: a filter is kept in the address", async () => {
    await visitor.setting("Outcome").selectOption("error");
    await visitor.reads(tools, [ERROR]);
    await page.reload();
    await visitor.reads(tools, [ERROR]);
    assert.equal(await visitor.setting("Outcome").inputValue(), "error");
  });

  await check("log: a call opens with its arguments and result, as text", async () => {
    await tools.click();
    await visitor.dialog.getByText("Failed on purpose").waitFor();
    assert.deepEqual(JSON.parse(await visitor.dialog.locator("pre").first().innerText()), { note: MARKUP });
    await page.keyboard.press("Escape");
    await eventually(() => assert.match(page.url(), /#\/calls\?outcome=error$/));
  });

  await check("log: filters by tool and by time", async () => {
    await page.getByRole("link", { name: "Clear filters" }).click();
    await hasRows(3);
    await visitor.setting("Tool").fill(TEXT);
    await page.keyboard.press("Enter");
    await hasRows(2);
    await visitor.setting("Until").fill("2020-01-01");
    await visitor.sees("Nothing matches");
    await page.getByRole("link", { name: "Clear filters" }).click();
  });

  await check("log: a bare tool name and a date without a time are applied", async () => {
    await hasRows(3);
    const timestamp = await page.locator("tbody time").first().getAttribute("datetime");
    const date = new Date(timestamp ?? "").toLocaleDateString("sv");
    await visitor.setting("Tool").fill("test_simple_text");
    await page.keyboard.press("Enter");
    await visitor.reads(tools, [TEXT, TEXT]);
    await visitor.setting("Until").fill(date);
    await page.reload();
    await visitor.reads(tools, [TEXT, TEXT]);
    assert.equal(await visitor.setting("Until").inputValue(), date);
    await visitor.setting("Until time (optional)").fill("00:00");
    await visitor.sees("Nothing matches");
    await page.getByRole("link", { name: "Clear filters" }).click();
  });

  await check("log: pages neither skip nor repeat a call", async () => {
    await hasRows(3);
    await Promise.all(Array.from({ length: 104 }, () => callTool(key, TEXT)));
    await callTool(key, ERROR);
    await visitor.reads(tools.first(), [ERROR]);
    await hasRows(100);
    await page.getByRole("link", { name: "Older" }).click();
    await visitor.reads(tools, [...Array(7).fill(TEXT), ERROR]);
    await page.getByRole("link", { name: "Newest" }).click();
    await hasRows(100);
  });

  await check("log: a failed call shows its cause", async () => {
    await callTool(key, "fixture__missing");
    // New rows are held back while the pointer is over the table.
    await page.mouse.move(0, 0);
    await page.reload();
    await page.getByRole("link", { name: "fixture__missing" }).click();
    await visitor.dialog.getByRole("alert").getByText("unknown tool: fixture__missing").waitFor();
    await page.keyboard.press("Escape");
  });

  await check("log: a gap is reported", async () => {
    // The Rust tests cause real ones.
    const gaps = [{ from: "2030-01-31T08:00:00Z", to: "2030-01-31T08:05:00Z", lost: 1234 }];
    await page.route("**/api/calls/summary*", (route) => route.fulfill({ json: { gaps } }));
    await page.reload();
    await visitor.sees("1,234 calls could not be recorded");
  });

  await close();
}
