// What is around every page: the banner, the menu on a phone, the theme and the language.

import assert from "node:assert/strict";
import { check } from "./harness.js";
import { MARKUP, UNRULY, openScene } from "./scene.js";

const CONFIG = { mcpServers: { [MARKUP]: UNRULY, memory: { builtin: "memory" } } };
const IN_CHINESE = ["概览", "服务器", "工具", "配置方案", "密钥", "调用日志", "审批", "记忆", "文档", "对话"];

export async function checkFrame() {
  const { visitor, page, write, close } = await openScene("frame", CONFIG);

  await check("banner: a broken config is reported with its line, until it is mended", async () => {
    await visitor.goTo("Keys");
    write('{\n  "mcpServers": {\n    oops\n}');
    assert.match(await page.locator(".banners").getByRole("alert").innerText(), /config\.json:3|line 3/);
    write(CONFIG);
    await page.locator(".banners .notice").waitFor({ state: "detached" });
  });

  await check("theme: the choice is remembered", async () => {
    const background = () => page.locator("body").evaluate((body) => getComputedStyle(body).backgroundColor);
    const light = await background();
    await visitor.press("Light or dark");
    await page.reload();
    await visitor.seesTitle("Keys · toolbay");
    assert.notEqual(await background(), light);
  });

  await check("phone: the menu reaches every page in Chinese, and none is wider than the screen", async () => {
    await visitor.press("中文");
    await visitor.seesTitle("密钥 · toolbay");
    await page.setViewportSize({ width: 360, height: 740 });
    for (const name of IN_CHINESE) {
      await visitor.press("菜单");
      await visitor.goTo(name);
      await page.locator(".awaited:visible").waitFor({ state: "detached" });
      assert.ok(await page.locator("main").evaluate((main) => main.scrollWidth <= main.clientWidth), name);
      assert.equal(await page.locator("main img").count(), 0);
    }
  });

  await check("phone: an item takes the place of its list, until Back", async () => {
    await visitor.press("菜单");
    await visitor.goTo("服务器");
    await visitor.rows.getByText("memory", { exact: true }).click();
    await visitor.rows.first().waitFor({ state: "hidden" });
    await page.getByRole("link", { name: "返回" }).click();
    await visitor.rows.first().waitFor();
  });

  await close();
}
