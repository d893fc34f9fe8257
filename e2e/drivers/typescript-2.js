// A client on the TypeScript SDK 2.x, in either era.

import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { capabilities, clientInfo, httpOptions, obey, setup, updatedUris } from "./remote-control.js";

const stateless = setup.revision === "2026-07-28";

// Left to choose, the SDK falls back to the handshake without a word; the check of the revision catches that.
const client = new Client(clientInfo, { capabilities, versionNegotiation: { mode: stateless ? "auto" : "legacy" } });
client.setRequestHandler("elicitation/create", () => setup.answers.elicitation);
client.setRequestHandler("sampling/createMessage", () => setup.answers.sampling);
client.setRequestHandler("roots/list", () => setup.answers.roots);
client.setNotificationHandler("notifications/resources/updated", ({ params }) => {
  updatedUris.push(params.uri);
});

await client.connect(
  setup.transport === "stdio"
    ? new StdioClientTransport(setup.launch)
    : new StreamableHTTPClientTransport(new URL(setup.url), httpOptions),
);
await obey(client, (params, options) => client.callTool(params, options), {
  revision: () => client.getNegotiatedProtocolVersion(),
  async subscribe({ uri }) {
    await (stateless ? client.listen({ resourceSubscriptions: [uri] }) : client.subscribeResource({ uri }));
  },
});
