// The toolbay under test, in a pseudo-terminal, with a home and a working folder of its own.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { eventually, setup } from "./harness.js";

export const KNOWN_FILE = "harbour-log.txt";

export class Toolbay {
  /** @type {import("node:child_process").ChildProcessWithoutNullStreams | undefined} */
  #terminal;
  #unread = "";
  #port = 0;

  /**
   * @param {string} name Of its folder.
   * @param {string} locale
   */
  constructor(name, locale = "en_US.UTF-8") {
    this.folder = join(setup.folder, name);
    this.workFolder = join(this.folder, "work");
    mkdirSync(this.workFolder, { recursive: true });
    writeFileSync(join(this.workFolder, KNOWN_FILE), "All quiet.\n");
    this.env = {
      PATH: process.env.PATH,
      HOME: this.folder,
      TERM: "xterm",
      LANG: locale,
      TOOLBAY_HOME: join(this.folder, "home"),
      BROWSER: join(import.meta.dirname, "record-url.sh"),
      OPENED_URLS: join(this.folder, "opened-urls"),
    };
  }

  get origin() {
    return `http://127.0.0.1:${this.#port}`;
  }

  /**
   * Starts a server, and gives the sign-in link that it prints. A second start has the port of the first.
   * @param {string[]} args
   */
  async start(...args) {
    this.#port ||= await freePort();
    const command = [setup.toolbay, ...args, "--host", "127.0.0.1", "--port", String(this.#port)];
    const options = { cwd: this.workFolder, env: this.env };
    this.#terminal = spawn(setup.python, [join(import.meta.dirname, "terminal.py"), ...command], options);
    this.#terminal.stderr.pipe(process.stderr);
    this.#terminal.stdout.setEncoding("utf8").on("data", (text) => {
      this.#unread += text;
      appendFileSync(join(this.folder, "terminal.log"), text);
    });
    const link = /(http:\S+#signin=[\w-]+)[^\w-]/;
    return String(link.exec(await this.shows(link))?.[1]);
  }

  /**
   * Waits until the terminal shows a match, and gives what has appeared since the last wait.
   * @param {RegExp} pattern
   */
  async shows(pattern) {
    await eventually(() => assert.match(this.#unread, pattern));
    const shown = this.#unread;
    this.#unread = "";
    return shown;
  }

  /** @param {string} keys */
  type(keys) {
    this.#terminal?.stdin.write(keys);
  }

  /** The address that it asked the desktop to open. */
  openedUrl() {
    return eventually(() => {
      const opened = readFileSync(this.env.OPENED_URLS, "utf8");
      assert.match(opened, /^.+\n$/);
      return opened.trimEnd();
    });
  }

  /**
   * Runs another command with the same home, and gives what it prints.
   * @param {string[]} args
   */
  run(...args) {
    return execFileSync(setup.toolbay, args, { env: this.env, encoding: "utf8" }).trimEnd();
  }

  /** Presses Ctrl-C, and waits for the end. */
  async stop() {
    this.type("\x03");
    await eventually(() => assert.notEqual(this.#terminal?.exitCode, null, "toolbay is still running"));
  }
}

async function freePort() {
  const listener = createServer().listen(0, "127.0.0.1");
  await once(listener, "listening");
  const { port } = /** @type {import("node:net").AddressInfo} */ (listener.address());
  await once(listener.close(), "close");
  return port;
}
