// A client on the TypeScript SDK 1.x, which knows the handshake era alone.

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { SSEClientTransport } from "@modelcontextprotocol/sdk/client/sse.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { takeResult } from "@modelcontextprotocol/sdk/shared/responseMessage.js";
import * as types from "@modelcontextprotocol/sdk/types.js";
import { capabilities, clientInfo, httpOptions, obey, setup, updatedUris } from "./remote-control.js";

const client = new Client(clientInfo, { capabilities });
client.setRequestHandler(types.ElicitRequestSchema, () => setup.answers.elicitation);
client.setRequestHandler(types.CreateMessageRequestSchema, () => setup.answers.sampling);
client.setRequestHandler(types.ListRootsRequestSchema, () => setup.answers.roots);
client.setNotificationHandler(types.ResourceUpdatedNotificationSchema, ({ params }) => {
  updatedUris.push(params.uri);
});

/** @type {import("@modelcontextprotocol/sdk/shared/transport.js").Transport} */
const transport = {
  stdio: () => new StdioClientTransport(setup.launch),
  http: () => new StreamableHTTPClientTransport(new URL(setup.url), httpOptions),
  sse: () => new SSEClientTransport(new URL(setup.url), httpOptions),
}[setup.transport]();

// This SDK tells the negotiated revision to its transport and to nobody else.
/** @type {string | undefined} */
let revision;
const setProtocolVersion = transport.setProtocolVersion?.bind(transport);
transport.setProtocolVersion = (version) => {
  revision = version;
  setProtocolVersion?.(version);
};

await client.connect(transport);
await obey(client, (params, options) => client.callTool(params, undefined, options), {
  revision: () => revision,
  subscribe: (params) => client.subscribeResource(params),
  callAsTask: (params) => takeResult(client.experimental.tasks.callToolStream(params, undefined, { task: {} })),
});
