// Calls a tool, a prompt or a resource, and keeps the digits of the numbers in what comes back.

import { open } from "../core/api.js";
import { events } from "../core/events.js";
import { parse } from "../core/json.js";
import { words } from "./words.js";

/** @typedef {{ progress: number, total?: number | null, message?: string | null }} Progress */

/**
 * @param {string} path
 * @param {{ body: unknown, signal: AbortSignal, onProgress?: (progress: Progress) => void }} options
 * @returns {Promise<Record<string, any>>}
 */
export async function call(path, { body, signal, onProgress }) {
  if (!onProgress) return parse(await (await open("POST", path, { body, signal })).text());
  for await (const data of events("POST", path, { body, signal })) {
    const event = JSON.parse(data);
    if (event.progress) onProgress(event.progress);
    else if (event.result) return parse(data).result;
    else throw new Error(event.error);
  }
  throw new Error(words.unreachable);
}
