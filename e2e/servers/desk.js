// A server on the official 2.x SDK that asks for input and records cancellations.
// It serves stdio in either era; with PORT set it serves HTTP, in the stateless era alone.

import { once } from "node:events";
import { McpServer, acceptedContent, createMcpHandler, inputRequired } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";
import { serveFetch } from "./serve-fetch.js";

/** @type {string[]} */
const cancelledLabels = [];

/** @param {string} text */
const textResult = (text) => ({ content: [{ type: /** @type {const} */ ("text"), text }] });

/** @param {{ era: string }} connection */
function createDesk({ era }) {
  const server = new McpServer({ name: "desk", version: "1.0.0" });

  server.registerTool("sign_in", { description: "Asks for the visitor's name" }, ({ mcpReq }) => {
    const requestedSchema = z.object({ name: z.string() });
    const visitor = acceptedContent(mcpReq.inputResponses, "visitor", requestedSchema);
    if (visitor) return textResult(`${visitor.name} signed in, in the ${era} era`);
    return inputRequired({ inputRequests: { visitor: inputRequired.elicit({ message: "Who?", requestedSchema }) } });
  });

  server.registerTool(
    "wait",
    { description: "Reports progress once, then waits to be cancelled", inputSchema: z.object({ label: z.string() }) },
    async ({ label }, { mcpReq }) => {
      const cancelled = once(mcpReq.signal, "abort");
      const progressToken = mcpReq._meta?.progressToken;
      if (progressToken !== undefined) {
        await mcpReq.notify({ method: "notifications/progress", params: { progressToken, progress: 1 } });
      }
      await cancelled;
      cancelledLabels.push(label);
      return textResult("Cancelled");
    },
  );

  server.registerTool("cancelled", { description: "Lists the labels of cancelled waits" }, () =>
    textResult(JSON.stringify(cancelledLabels)),
  );

  return server;
}

if (process.env.PORT) serveFetch(Number(process.env.PORT), createMcpHandler(createDesk, { legacy: "reject" }).fetch);
else serveStdio(createDesk);
