// Serves a web-standard request handler on a loopback port.

import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";

/**
 * @param {number} port
 * @param {(request: Request) => Promise<Response>} handle
 */
export function serveFetch(port, handle) {
  createServer(async (incoming, outgoing) => {
    // In the stateless era, hanging up is how a client cancels.
    const hangUp = new AbortController();
    outgoing.on("close", () => hangUp.abort());
    const response = await handle(
      new Request(`http://127.0.0.1:${port}${incoming.url}`, {
        method: incoming.method,
        headers: /** @type {Record<string, string>} */ (incoming.headers),
        body: incoming.method === "POST" ? await buffer(incoming) : null,
        signal: hangUp.signal,
      }),
    );
    outgoing.writeHead(response.status, Object.fromEntries(response.headers)).flushHeaders();
    await pipeline(response.body ?? [], outgoing).catch((error) => {
      if (!hangUp.signal.aborted) throw error;
    });
  }).listen(port, "127.0.0.1");
}
