// A person at the page, in a browser profile of their own.

import assert from "node:assert/strict";
import { chromium } from "playwright-core";
import { PATIENCE_MS, eventually, setup } from "./harness.js";

export const browser = await chromium.launch({ executablePath: setup.chromium, args: ["--disable-gpu"] });

export class Visitor {
  /** @type {string[]} Exceptions and console errors, which include breaches of the content security policy. */
  errors = [];

  /** @param {import("playwright-core").Page} page */
  constructor(page) {
    this.page = page;
    this.card = page.locator(".approval");
    this.result = page.locator(".result");
    this.dialog = page.getByRole("dialog");
    this.rows = page.locator(".picker-rows a");
    page.on("pageerror", (error) => this.errors.push(String(error)));
    page.on("console", (message) => message.type() === "error" && this.errors.push(message.text()));
  }

  /** @param {string} url */
  static async open(url, locale = "en-US") {
    const context = await browser.newContext({ locale });
    context.setDefaultTimeout(PATIENCE_MS);
    const visitor = new Visitor(await context.newPage());
    await visitor.page.goto(url);
    return visitor;
  }

  /** @param {string} name */
  field(name) {
    return this.page.locator(`.arguments [name="${name}"]`);
  }

  /** @param {string} name */
  press(name) {
    return this.page.getByRole("button", { name, exact: true }).click();
  }

  /** @param {string} name Of a page in the navigation. */
  async goTo(name) {
    await this.page.getByRole("navigation").getByRole("link", { name }).click();
    await this.page.getByRole("heading", { name, level: 1 }).waitFor();
  }

  /**
   * Presses a button of the dialog, and waits until that has gone.
   * @param {string} name
   */
  async confirm(name) {
    const dialog = await this.dialog.elementHandle();
    await this.dialog.getByRole("button", { name, exact: true }).click();
    await dialog?.waitForElementState("hidden");
  }

  /** @param {string} label */
  setting(label) {
    return this.page.getByLabel(label, { exact: true });
  }

  /** @param {string} name */
  async chooseTool(name) {
    await this.page.getByRole("searchbox").fill(name);
    await this.page.locator(`a[data-name="${name}"]`).click();
    await this.page.getByRole("heading", { name, exact: true }).waitFor();
  }

  /** @param {string} command */
  async enterCommand(command) {
    await this.field("command").fill(command);
    await this.field("command").press("Enter");
  }

  /** Running a tool removes its last result at once, so this is always the newest. */
  resultText() {
    return this.result.locator(".result-body").innerText();
  }

  /** @param {string | RegExp} text */
  sees(text) {
    return this.page.getByText(text).first().waitFor();
  }

  /**
   * Waits until the elements have just these texts.
   * @param {import("playwright-core").Locator} elements
   * @param {string[]} texts
   */
  reads(elements, texts) {
    return eventually(async () => assert.deepEqual(await elements.allInnerTexts(), texts));
  }

  /**
   * Waits until the keyboard focus is on or inside a match of `selector`.
   * @param {string} selector
   */
  waitForFocus(selector) {
    return this.page.locator(`:is(${selector}):focus-within`).first().waitFor();
  }

  /** @param {string} title */
  seesTitle(title) {
    return eventually(async () => assert.equal(await this.page.title(), title));
  }
}
