// How a server's state and origin are shown, here and on the Overview.

import { h } from "../core/dom.js";
import { alphabetically } from "../core/format.js";
import { joinWords } from "./command-line.js";
import { words } from "./words.js";

/** @import { Entry, Server } from "../core/types.js" */

/** @type {Record<Server["state"], import("../ui/notices.js").Tone>} */
export const TONES = {
  failed: "bad",
  needsLogin: "caution",
  starting: "caution",
  ready: "good",
  idle: "plain",
  disabled: "plain",
};
/** Starting and resting keep a server's place, so that the list does not jump about. */
const RANKS = { failed: 0, needsLogin: 0, starting: 1, ready: 1, idle: 1, disabled: 2 };

// eslint-disable-next-line no-control-regex -- Servers colour their output for a terminal.
export const COLOURS = /\x1b\[[\d;]*m/g;

/** @param {Server[]} servers */
export const failedFirst = (servers) =>
  servers.toSorted((a, b) => RANKS[a.state] - RANKS[b.state] || alphabetically(a.name, b.name));

/** @param {Server} server */
export const stateMark = ({ state }) => h("span", { class: `state ${TONES[state]}` }, words.states[state]);

/** @param {Entry} entry */
export const kindOf = (entry) => (entry.builtin ? "builtin" : entry.command ? "command" : "url");

/** @param {Entry} entry */
export function originOf({ builtin, command, args = [], url, serverUrl, httpUrl }) {
  if (builtin) return `${words.kinds.builtin}: ${builtin}`;
  return command ? joinWords([command, ...(args ?? [])]) : String(url ?? serverUrl ?? httpUrl ?? "");
}

/**
 * The error that a process printed says more than its exit code. For a remote server, `error` has the HTTP status.
 * @param {Server} server
 */
export const briefCause = ({ entry, error, errorLine }) => (entry.command && errorLine) || error || "";
