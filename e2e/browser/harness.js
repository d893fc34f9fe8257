// What xtask tells these checks, and how they answer: a line of JSON each.

import { setTimeout as sleep } from "node:timers/promises";

/** @type {{ toolbay: string, python: string, chromium: string, folder: string }} */
export const setup = JSON.parse(process.argv[2]);

/** Only turns a hang into a failure. */
export const PATIENCE_MS = 30_000;

/**
 * @param {string} name
 * @param {() => unknown} body
 */
export async function check(name, body) {
  try {
    await body();
    console.log(JSON.stringify({ name }));
  } catch (error) {
    console.log(JSON.stringify({ name, error: error instanceof Error ? error.stack : String(error) }));
  }
}

/**
 * Tries until `attempt` stops throwing.
 * @template T
 * @param {() => T | Promise<T>} attempt
 * @returns {Promise<T>}
 */
export async function eventually(attempt) {
  const deadline = Date.now() + PATIENCE_MS;
  for (;;) {
    try {
      return await attempt();
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await sleep(20);
    }
  }
}
