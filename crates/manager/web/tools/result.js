// Shows a result: its content blocks, its structured content, or the whole as JSON.

import { segments } from "../ui/controls.js";
import { badge } from "../ui/notices.js";
import { fill, h } from "../core/dom.js";
import { isObject, pretty } from "../core/json.js";
import { longText } from "../ui/long-text.js";
import { duration } from "../core/format.js";
import { words } from "./words.js";

/** The rest of a result with more blocks is shown as one text of JSON. */
const MOST_BLOCKS = 100;
/** The type of a block that names who speaks next in a prompt. No server can send it. */
const ROLE = Symbol("role");

/**
 * @param {Record<string, any>} result Of a tool, a prompt or a resource, as its server wrote it.
 * @param {number} ms How long the call took.
 */
export function resultView(result, ms) {
  const blocks = blocksOf(result);
  const structured = result.structuredContent !== undefined;
  const body = h("div", { class: "result-body" });
  /** @type {[string, () => void][]} */
  const views = [];
  if (blocks.length || !structured) views.push([words.content, () => fill(body, ...content(blocks))]);
  if (structured) views.push([words.structured, () => fill(body, longText(pretty(result.structuredContent)))]);
  views.push([words.rawJson, () => fill(body, longText(pretty(result)))]);
  views[0][1]();

  const state = result.isError ? badge("bad", words.failed) : badge("good", words.succeeded);
  const summary = h("span", { class: "summary", role: "status" }, state, h("span", { class: "hint" }, duration(ms)));
  return h(
    "section",
    { class: `card result${result.isError ? " failed" : ""}`, "aria-label": words.result },
    h("header", {}, h("h3", {}, words.result), summary, segments(views)),
    body,
  );
}

/**
 * @param {Record<string, any>} result
 * @returns {unknown[]}
 */
function blocksOf({ content, messages, contents }) {
  if (Array.isArray(messages))
    return messages.flatMap((message) => [{ type: ROLE, text: message?.role }, message?.content]);
  if (Array.isArray(contents)) return contents.map((resource) => ({ type: "resource", resource }));
  return Array.isArray(content) ? content : [];
}

/** @param {unknown[]} blocks */
function content(blocks) {
  if (!blocks.length) return [h("p", { class: "block muted" }, words.noContent)];
  const rest = blocks.slice(MOST_BLOCKS);
  return [...blocks.slice(0, MOST_BLOCKS).map(block), rest.length > 0 && longText(pretty(rest))];
}

/** @param {unknown} item */
function block(item) {
  return (isObject(item) && knownBlock(item)) || longText(pretty(item));
}

/** @param {Record<string, any>} item */
function knownBlock({ type, text, mimeType, data, resource, ...link }) {
  if (type === ROLE) return caption(text);
  if (type === "text" && typeof text === "string") return longText(text);
  if (type === "image" || type === "audio") return media(mimeType, data);
  // An address is never made a link: a server could send `javascript:`, or a page that poses as this one.
  if (type === "resource_link") return caption(link.uri, link.title ?? link.name, mimeType, link.description);
  if (type !== "resource" || !isObject(resource)) return false;
  const inside = typeof resource.text === "string" ? longText(resource.text) : media(resource.mimeType, resource.blob);
  return h("div", {}, caption(resource.uri, resource.mimeType), inside);
}

/**
 * @param {unknown} uri
 * @param {unknown[]} details
 */
function caption(uri, ...details) {
  const about = details.filter((detail) => typeof detail === "string").join(" · ");
  return h("p", { class: "block caption" }, h("code", {}, String(uri)), h("span", { class: "hint" }, about));
}

/**
 * @param {unknown} mimeType
 * @param {unknown} base64
 */
function media(mimeType, base64) {
  if (typeof mimeType !== "string" || typeof base64 !== "string") return false;
  const src = `data:${mimeType};base64,${base64}`;
  if (mimeType.startsWith("image/")) return h("div", { class: "block" }, h("img", { src, alt: words.image }));
  return mimeType.startsWith("audio/") && h("div", { class: "block" }, h("audio", { src, controls: true }));
}
