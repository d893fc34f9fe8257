// What each MCP client needs in its settings to reach toolbay.

import { pretty } from "../core/json.js";

/** @import { About } from "../core/types.js" */

/**
 * @typedef {object} Access
 * @property {string} url
 * @property {{ Authorization: string }} headers
 * @property {{ command: string, args: string[], env?: object }} launch
 * @property {boolean} isLoopback Whether `url` is reachable only from the gateway's machine.
 * @property {boolean} isKeyless Whether `launch` starts a gateway of its own instead of connecting to `url`.
 */

const KEY_PLACEHOLDER = "YOUR_KEY";
const LOOPBACK_HOST = /^(localhost|127\.[\d.]+|\[::1\])$/;

/** @param {string} name Also loses the marks that a URL allows but a shell would act on. */
const encoded = (name) => encodeURIComponent(name).replace(/[!'()*]/g, (mark) => `%${mark.charCodeAt(0).toString(16)}`);

/**
 * @param {string | null | undefined} publicUrl
 * @param {string} profile
 */
export const endpoint = (publicUrl, profile) =>
  `${publicUrl ?? location.origin}/mcp${profile === "default" ? "" : `/${encoded(profile)}`}`;

/**
 * @param {About} about
 * @param {string} profile
 * @param {string} [key] A new key, which every client must then authenticate with. Without it, a placeholder is used.
 * @returns {Access}
 */
export function accessTo(about, profile, key) {
  const url = endpoint(about.publicUrl, profile);
  const token = key ?? KEY_PLACEHOLDER;
  const isLoopback = LOOPBACK_HOST.test(new URL(url).hostname);
  // Plain `toolbay stdio` runs as the owner, and serves the whole config rather than a built-in that is served alone.
  const isKeyless = key === undefined && isLoopback && !about.alone;
  const command = isLoopback ? about.program : "toolbay";
  const launch = isKeyless
    ? buildKeylessLaunch(about, profile)
    : { command, args: ["stdio", "--url", url], env: { TOOLBAY_KEY: token } };
  return { url, headers: { Authorization: `Bearer ${token}` }, launch, isLoopback, isKeyless };
}

/**
 * @param {About} about
 * @param {string} profile
 */
function buildKeylessLaunch({ program, configFile, isConfigNamed, home }, profile) {
  const args = ["stdio"];
  if (profile !== "default") args.push("--profile", profile);
  if (isConfigNamed) args.push("--config", configFile);
  return { command: program, args, env: home ? { TOOLBAY_HOME: home } : undefined };
}

/** @type {(root: string, entry: object) => string} */
const under = (root, entry) => pretty({ [root]: { toolbay: entry } });

/** @type {{ name: string, file?: string, isStdio?: boolean, snippet: (access: Access) => string }[]} */
export const CLIENTS = [
  {
    name: "Claude Code",
    snippet: ({ url, headers }) =>
      `claude mcp add --transport http --scope user toolbay ${url} --header "Authorization: ${headers.Authorization}"`,
  },
  {
    name: "Claude Desktop",
    file: "claude_desktop_config.json",
    isStdio: true,
    snippet: ({ launch }) => under("mcpServers", launch),
  },
  { name: "Cursor", file: "~/.cursor/mcp.json", snippet: ({ url, headers }) => under("mcpServers", { url, headers }) },
  {
    name: "VS Code",
    file: ".vscode/mcp.json",
    snippet: ({ url, headers }) => under("servers", { type: "http", url, headers }),
  },
  {
    name: "Windsurf",
    file: "~/.codeium/windsurf/mcp_config.json",
    snippet: ({ url, headers }) => under("mcpServers", { serverUrl: url, headers }),
  },
  {
    name: "Cline",
    file: "cline_mcp_settings.json",
    snippet: ({ url, headers }) => under("mcpServers", { type: "streamableHttp", url, headers }),
  },
  {
    name: "Zed",
    file: "~/.config/zed/settings.json",
    snippet: ({ url, headers }) => under("context_servers", { url, headers }),
  },
  {
    name: "Codex",
    file: "~/.codex/config.toml",
    snippet: ({ url, headers }) =>
      `[mcp_servers.toolbay]\nurl = "${url}"\nhttp_headers = { Authorization = "${headers.Authorization}" }`,
  },
  {
    name: "Gemini CLI",
    file: "~/.gemini/settings.json",
    snippet: ({ url, headers }) => under("mcpServers", { httpUrl: url, headers }),
  },
];
