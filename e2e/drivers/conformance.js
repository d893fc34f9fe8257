// The command that the conformance suite runs as its client. It works through `toolbay stdio`, whose only server
// is the scenario's, so that what the scenario sees and judges is toolbay.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const { TOOLBAY, TOOLBAY_HOME, MCP_CONFORMANCE_SCENARIO, MCP_CONFORMANCE_CONTEXT } = process.env;
if (!TOOLBAY || !TOOLBAY_HOME || !MCP_CONFORMANCE_SCENARIO) throw new Error("run this through `cargo xtask e2e`");

const capabilities = { elicitation: { form: { applyDefaults: true } }, sampling: {}, roots: {} };
const client = new Client({ name: "toolbay-e2e", version: "1.0.0" }, { capabilities });

/**
 * Plain requests, here and below: the SDK's helpers check tools and could hide toolbay's choices from the scenario.
 * @param {string} name
 * @param {Record<string, unknown>} args
 */
const call = (name, args = {}) => client.request({ method: "tools/call", params: { name, arguments: args } });

const listTools = async () => (await client.request({ method: "tools/list" })).tools;

async function callEveryTool(args = {}) {
  for (const { name } of await listTools()) await call(name, args);
}

/** @type {Record<string, () => Promise<unknown>>} */
const scenarios = {
  initialize: listTools,
  "request-metadata": listTools,
  "json-schema-ref-no-deref": listTools,
  tools_call: () => callEveryTool({ a: 2, b: 3 }),
  "sse-retry": callEveryTool,
  "elicitation-sep1034-client-defaults": callEveryTool,
  "http-invalid-tool-headers": () => callEveryTool({ region: "north" }),

  async "sep-2322-client-request-state"() {
    // The unrelated call has to fall between two rounds of another.
    client.setRequestHandler("elicitation/create", async () => {
      await call("test_mrtr_unrelated");
      return { action: "accept", content: { confirmed: true } };
    });
    await callEveryTool();
  },

  async "http-standard-headers"() {
    await callEveryTool();
    for (const { uri } of (await client.listResources()).resources) await client.readResource({ uri });
    for (const { name } of (await client.listPrompts()).prompts) await client.getPrompt({ name });
  },

  async "http-custom-headers"() {
    for (const given of JSON.parse(MCP_CONFORMANCE_CONTEXT ?? "{}").toolCalls) await call(given.name, given.arguments);
  },

  async "json-schema-2020-12-preservation"() {
    const tool = (await listTools()).find(({ name }) => name === "json_schema_2020_12_tool");
    await call("json_schema_echo", { schema: tool?.inputSchema });
  },
};

const config = join(TOOLBAY_HOME, "config.json");
writeFileSync(config, JSON.stringify({ mcpServers: { scenario: { url: process.argv.at(-1), prefix: "" } } }));

// Filling in a form's defaults is the job of whoever shows the form; toolbay's is to let them through.
client.setRequestHandler("elicitation/create", () => ({ action: "accept", content: {} }));
await client.connect(
  new StdioClientTransport({ command: TOOLBAY, args: ["--config", config, "stdio"], env: { TOOLBAY_HOME } }),
);
try {
  await scenarios[MCP_CONFORMANCE_SCENARIO]();
} finally {
  await client.close();
}
