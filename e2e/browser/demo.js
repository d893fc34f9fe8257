// The demo, in each language: a command is entered on the page and answered in the terminal.

import assert from "node:assert/strict";
import { stripVTControlCharacters } from "node:util";
import { check } from "./harness.js";
import { KNOWN_FILE, Toolbay } from "./toolbay.js";
import { Visitor } from "./visitor.js";

const RED = "\x1b[31m";

const LANGUAGES = [
  {
    locale: "en-US",
    run: "Run",
    waiting: "Waiting for approval",
    warning: /[A-Za-z].*: ls -la$/m,
    question: /^[ -~]+\[y\/n\]$/,
  },
  {
    locale: "zh-CN",
    run: "运行",
    waiting: "等待审批",
    warning: /^\[⚠️ 拦截报警\] Agent 试图执行敏感命令: ls -la$/m,
    question: /^允许执行该命令吗\?\[y\/n\]$/,
  },
];

export async function checkDemo() {
  for (const language of LANGUAGES) await demo(language);
}

/** @param {(typeof LANGUAGES)[number]} language */
async function demo({ locale, run, waiting, warning, question }) {
  const toolbay = new Toolbay(`demo-${locale}`, `${locale.replace("-", "_")}.UTF-8`);
  await toolbay.start("devops", "--transport", "sse");
  const visitor = await Visitor.open(await toolbay.openedUrl(), locale);

  async function ask() {
    await visitor.field("command").fill("ls -la");
    await visitor.press(run);
    return toolbay.shows(/\[y\/n\]/);
  }

  await check(`demo ${locale}: the browser opens signed in, on the form for a command`, async () => {
    await visitor.field("command").waitFor();
    assert.doesNotMatch(visitor.page.url(), /signin/);
  });

  await check(`demo ${locale}: the terminal warns in red and asks`, async () => {
    const shown = await ask();
    const inRed = shown
      .split(RED)
      .slice(1)
      .map((rest) => rest.split("\x1b")[0]);
    assert.match(inRed.join("\n"), warning);
    assert.match(String(stripVTControlCharacters(shown).trimEnd().split("\n").at(-1)), question);
  });

  await check(`demo ${locale}: the page waits, with a card and no result`, async () => {
    await visitor.sees(waiting);
    assert.equal(await visitor.card.locator(".subject").innerText(), "ls -la");
    assert.equal(await visitor.result.count(), 0);
  });

  await check(`demo ${locale}: y runs the command`, async () => {
    toolbay.type("y\r");
    const text = await visitor.resultText();
    assert.match(text, /^approved: true$/m);
    assert.ok(text.includes(KNOWN_FILE), text);
    await visitor.card.waitFor({ state: "detached" });
  });

  await check(`demo ${locale}: n refuses it`, async () => {
    await ask();
    toolbay.type("n\r");
    const text = await visitor.resultText();
    assert.match(text, /^approved: false$/m);
    assert.ok(!text.includes(KNOWN_FILE), text);
  });

  await check(`demo ${locale}: the console has no errors`, () => assert.deepEqual(visitor.errors, []));
  await visitor.page.close();
  await check(`demo ${locale}: Ctrl-C stops toolbay`, () => toolbay.stop());
}
