// Reads toolbay's event streams. `EventSource` cannot send the session's header, or a body.

import { open } from "./api.js";
import { words } from "./words.js";

/**
 * The data of each event, which toolbay writes on one line.
 * @param {string} method
 * @param {string} path
 * @param {import("./api.js").Options} options
 */
export async function* events(method, path, options) {
  const { body } = await open(method, path, { ...options, accept: "text/event-stream" });
  if (!body) return;
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (;;) {
    const { done, value } = await reader.read().catch((cause) => {
      throw new Error(words.unreachable, { cause });
    });
    if (done) return;
    const lines = value.split("\n");
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop() ?? "";
    for (const line of lines) if (line.startsWith("data:")) yield line.slice("data:".length);
  }
}
