// Lets xtask operate a TypeScript SDK client. `xtask/src/e2e/clients/sdk.rs` describes the operations.

import { createInterface } from "node:readline";

/** @import { Client as Client1 } from "@modelcontextprotocol/sdk/client/index.js" */
/** @import { Client as Client2 } from "@modelcontextprotocol/client" */

/**
 * @typedef {object} Setup
 * @property {"stdio" | "http" | "sse"} transport
 * @property {string} revision
 * @property {{ command: string, args: string[], env: Record<string, string> }} launch
 * @property {string} url
 * @property {string} key
 * @property {{ elicitation: any, sampling: any, roots: any }} answers
 */

/** @typedef {Record<string, (params: any) => unknown>} Operations */
/** @typedef {{ signal?: AbortSignal, onprogress?: (update: { progress: number }) => void }} CallOptions */

/** @type {Setup} */
export const setup = JSON.parse(process.argv[2]);
export const clientInfo = { name: "toolbay-e2e", version: "1.0.0" };
export const capabilities = { elicitation: { form: {} }, sampling: {}, roots: {} };
export const httpOptions = { requestInit: { headers: { Authorization: `Bearer ${setup.key}` } } };

/** @type {string[]} */
export const updatedUris = [];

/**
 * Obeys one line of stdin after another, until it ends.
 * @param {Client1 | Client2} client
 * @param {(params: any, options?: CallOptions) => Promise<unknown>} callTool Its signature differs between the SDKs.
 * @param {Operations} ownOperations
 */
export async function obey(client, callTool, ownOperations) {
  /** @type {Operations} */
  const operations = {
    instructions: () => client.getInstructions(),
    listTools: () => client.listTools(),
    listPrompts: () => client.listPrompts(),
    listResources: () => client.listResources(),
    listTemplates: () => client.listResourceTemplates(),
    getPrompt: (params) => client.getPrompt(params),
    complete: (params) => client.complete(params),
    readResource: (params) => client.readResource(params),
    updatedUris: () => updatedUris,
    callTool: (params) => callTool(params),
    async callForProgress(params) {
      /** @type {number[]} */
      const steps = [];
      await callTool(params, { onprogress: ({ progress }) => steps.push(progress) });
      return steps;
    },
    async callAndCancel(params) {
      const cancellation = new AbortController();
      await callTool(params, { signal: cancellation.signal, onprogress: () => cancellation.abort() }).catch((error) => {
        if (!cancellation.signal.aborted) throw error;
      });
    },
    ...ownOperations,
  };

  for await (const line of createInterface({ input: process.stdin })) {
    const { operation, params } = JSON.parse(line);
    try {
      console.log(JSON.stringify({ Ok: (await operations[operation](params)) ?? null }));
    } catch (error) {
      console.log(JSON.stringify({ Err: String(error) }));
    }
  }
  await client.close();
}
