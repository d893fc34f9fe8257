// The fields of a server's entry, by its kind.

import { h } from "../core/dom.js";
import { isObject } from "../core/json.js";
import { fieldSet, fieldsOf, labelled } from "../settings/fields.js";
import { VERBATIM } from "../ui/controls.js";
import { joinWords, splitWords } from "./command-line.js";
import { kindOf } from "./status.js";
import { words } from "./words.js";

/** @import { Entry } from "../core/types.js" */
/** @import { Field } from "../settings/fields.js" */

/**
 * Those that say how to start or reach it.
 * @param {Entry} entry
 * @param {ReturnType<typeof kindOf>} kind
 * @returns {Field[]}
 */
export function launchFields(entry, kind = kindOf(entry)) {
  const { text, lines, pairs } = fieldsOf(entry);
  const { captions } = words;
  if (kind === "command") return [commandField(entry), pairs("env", captions.env, {})];
  if (kind === "url") {
    // Other clients' spellings are read too, and stay as they are.
    const key = ["serverUrl", "httpUrl"].find((spelling) => spelling in entry) ?? "url";
    const url = text(key, captions.url, { required: true, placeholder: "https://example.com/mcp" });
    return [url, pairs("headers", captions.headers, {})];
  }
  if (entry.builtin === "docs") return [lines("paths", captions.paths), text("embedding", captions.embedding)];
  if (entry.builtin === "memory") return [text("file", captions.file)];
  return [lines("roots", captions.roots), lines("allow", captions.allow), pairs("env", captions.env, {})];
}

/**
 * Those that few servers need.
 * @param {Entry} entry
 */
export function furtherFields(entry) {
  const { text, number, choice, flag, lines, kept } = fieldsOf(entry);
  const { captions } = words;
  const kind = kindOf(entry);
  return [
    (kind === "command" || entry.builtin === "devops") && text("cwd", short(captions.cwd)),
    kind === "url" && choice("type", short(captions.type), words.transports),
    text("prefix", short(captions.prefix), { placeholder: entry.prefix === "" ? words.noPrefix : undefined }),
    kind !== "builtin" && number("timeout", short(captions.timeout), { placeholder: 300 }),
    kind !== "builtin" && choice("scope", short(captions.scope), words.scopes),
    text("description", captions.description),
    kind !== "builtin" && flag("lazy", captions.lazy),
    kind !== "builtin" && number("idleTimeout", short(captions.idleTimeout), { placeholder: 600 }),
    kind === "url" && oauthFields(entry),
    kept("includeTools", captions.includeTools, { placeholder: "read_*" }),
    lines("excludeTools", captions.excludeTools, { placeholder: "delete_*" }),
    lines("askTools", captions.askTools, { placeholder: "write_*" }),
    flag("pin", captions.pin),
  ];
}

/** @param {{ label: string, hint?: string }} caption */
const short = (caption) => ({ ...caption, isShort: true });

/**
 * @param {Entry} entry
 * @returns {Field}
 */
function oauthFields({ oauth }) {
  const { text, number, lines } = fieldsOf(isObject(oauth) ? oauth : {});
  const { title, ...captions } = words.oauth;
  const { element, read } = fieldSet(
    text("clientId", short(captions.clientId)),
    text("clientSecret", short(captions.clientSecret)),
    text("issuer", short(captions.issuer)),
    number("callbackPort", short(captions.callbackPort), { min: 1, max: 65535, step: 1 }),
    lines("scopes", captions.scopes),
  );
  return {
    element: h("details", { class: "setting oauth", open: isObject(oauth) }, h("summary", {}, title), element),
    read: () => ({ oauth: Object.values(read()).some((value) => value !== undefined) ? read() : undefined }),
  };
}

/**
 * @param {Entry} entry
 * @returns {Field}
 */
function commandField({ command, args }) {
  const attributes = { name: "command", rows: 1, required: true, placeholder: "npx -y @playwright/mcp", ...VERBATIM };
  const box = h("textarea", attributes, command && joinWords([command, ...(args ?? [])]));
  box.addEventListener("input", () => box.setCustomValidity(splitWords(box.value) ? "" : words.openQuote));
  return {
    element: labelled(words.captions.command, box),
    read() {
      const [command, ...args] = splitWords(box.value) ?? [];
      return { command, args: args.length ? args : undefined };
    },
  };
}
