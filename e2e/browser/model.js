// A scripted model behind an OpenAI-compatible API.

import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

/**
 * Text, a tool call, or something to wait for before the stream goes on.
 * @typedef {string | { tool: string, arguments: object } | Promise<unknown>} Piece
 */

export class Model {
  /** @type {Piece[][]} One for each request to come. */
  replies = [];
  /** @type {{ authorization?: string, messages: { role: string, content: string }[], isOpen: boolean }[]} */
  requests = [];
  #server = createServer((request, response) => void this.#answer(request, response));

  /** Gives its base URL. */
  async start() {
    await once(this.#server.listen(0, "127.0.0.1"), "listening");
    return `http://127.0.0.1:${/** @type {import("node:net").AddressInfo} */ (this.#server.address()).port}/v1`;
  }

  stop() {
    this.#server.close().closeAllConnections();
  }

  /**
   * @param {import("node:http").IncomingMessage} request
   * @param {import("node:http").ServerResponse} response
   */
  async #answer(request, response) {
    if (!request.url?.endsWith("/chat/completions")) return void response.writeHead(404).end();
    const { messages } = /** @type {any} */ (await json(request));
    const record = { authorization: request.headers.authorization, messages, isOpen: true };
    const id = `call-${this.requests.push(record)}`;
    response.on("close", () => (record.isOpen = false)).writeHead(200, { "Content-Type": "text/event-stream" });
    /** @param {object} chunk */
    const send = (chunk) => response.write(`data: ${JSON.stringify(chunk)}\n\n`);
    for (const [index, piece] of (this.replies.shift() ?? ["The script has ended."]).entries()) {
      if (piece instanceof Promise) await piece;
      else send({ choices: [{ delta: typeof piece === "string" ? { content: piece } : callDelta(piece, index, id) }] });
    }
    send({ choices: [{ delta: {}, finish_reason: "stop" }], usage: { prompt_tokens: 1200, completion_tokens: 34 } });
    response.end("data: [DONE]\n\n");
  }
}

/**
 * @param {{ tool: string, arguments: object }} call
 * @param {number} index
 * @param {string} id
 */
function callDelta({ tool, arguments: values }, index, id) {
  const called = { name: tool, arguments: JSON.stringify(values) };
  return { tool_calls: [{ index, id: `${id}-${index}`, type: "function", function: called }] };
}
