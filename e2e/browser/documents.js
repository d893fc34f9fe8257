// The Documents page, searching by keyword so that no model is fetched.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { check } from "./harness.js";
import { MARKUP, openScene } from "./scene.js";

const RUNBOOK = `# Moorings\n\n${"Check the lines at dusk. ".repeat(30)}\n\n# Bilge pump\n\nIf it fails, bail. \`${MARKUP}\`\n${"Then call the yard. ".repeat(30)}`;

export async function checkDocuments() {
  const docs = { builtin: "docs", embedding: "none", disabled: true };
  const { toolbay, visitor, page, read, close } = await openScene("documents", { mcpServers: { docs } });
  writeFileSync(join(toolbay.workFolder, "runbook.md"), RUNBOOK);
  writeFileSync(join(toolbay.workFolder, "torn.pdf"), "%PDF-1.4 torn");
  const hit = page.locator(".hit").first();
  await visitor.goTo("Documents");

  await check("documents: the page leads from a server that is off to a folder", async () => {
    await visitor.press("Switch it on");
    await visitor.sees("No folder is set yet");
    await visitor.setting("Folders or files to index").fill(toolbay.workFolder);
    await visitor.press("Save");
    await visitor.sees(/^Saved$/);
    assert.deepEqual(read().mcpServers.docs.paths, [toolbay.workFolder]);
  });

  await check("documents: a refresh reports the files, and why one was not read", async () => {
    await visitor.press("Refresh and report");
    await visitor.sees("1 file could not be read");
    assert.match(await page.locator(".unread li").innerText(), /torn\.pdf.*truncated/s);
    await visitor.reads(page.locator(".fact-grid dd").first(), ["2"]);
  });

  await check("documents: a search shows the passage as text, and then what is around it", async () => {
    await page.getByRole("searchbox").fill("bilge pump");
    await page.keyboard.press("Enter");
    assert.ok((await hit.innerText()).includes(MARKUP));
    assert.doesNotMatch(await hit.innerText(), /at dusk/);
    await hit.getByRole("button", { name: "Show the text around it" }).click();
    await hit.getByText("at dusk").waitFor();
  });

  /** @param {string} query */
  async function search(query) {
    await page.getByRole("searchbox").fill(query);
    await page.keyboard.press("Enter");
  }

  /** @param {string} text */
  async function expandHitAfterEdit(text) {
    await search("bilge pump");
    const button = hit.getByRole("button", { name: "Show the text around it" });
    await button.waitFor();
    writeFileSync(join(toolbay.workFolder, "runbook.md"), text);
    await visitor.press("Refresh and report");
    await visitor.sees("1 file could not be read");
    await button.click();
  }

  await check("documents: a hit is found again after text is inserted above it", async () => {
    await expandHitAfterEdit("# Tides\n\nSee the table.\n\n".repeat(9) + RUNBOOK);
    await hit.getByText("at dusk").waitFor();
    assert.match(await hit.innerText(), /If it fails, bail/);
  });

  await check("documents: a hit whose passage was removed says so", async () => {
    await expandHitAfterEdit("# Tides\n\nSee the table.\n\n".repeat(20));
    await hit.getByText("changed or been removed").waitFor();
    assert.doesNotMatch(await hit.innerText(), /See the table/);
  });

  await check("documents: a search names a directory that cannot be read", async () => {
    await visitor.setting("Folders or files to index").fill(join(toolbay.workFolder, "runboks"));
    await visitor.press("Save");
    await visitor.sees("Refresh it to see what it holds");
    await search("tides");
    await visitor.sees(/Cannot read .*runboks: No such file/);
  });

  await close();
}
