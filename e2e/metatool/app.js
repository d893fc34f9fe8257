// A MetaTool app that has only custom Python servers, which toolbay as the app never has. Its argument is the port.

import { readFileSync } from "node:fs";
import { createServer } from "node:http";

const code = readFileSync(new URL("adder.py", import.meta.url), "utf8");
const metadata = '# /// script\n# dependencies = ["mcp==1.2.1", "pydantic==2.10.6"]\n# ///\n';

const scripts = Object.entries({ plain: code, declaring: metadata + code }).map(([name, code]) => ({
  uuid: name,
  name: `The ${name} one`,
  status: "ACTIVE",
  code,
  additionalArgs: [name, "sdk_version"],
  env: {},
}));
const replies = new Map([
  ["/api/mcp-servers", []],
  ["/api/custom-mcp-servers", scripts],
]);

createServer((request, response) => {
  const reply = replies.get(request.url ?? "");
  response.writeHead(reply ? 200 : 404, { "content-type": "application/json" }).end(JSON.stringify(reply ?? null));
}).listen(Number(process.argv[2]), "127.0.0.1");
