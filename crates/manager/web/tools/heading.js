// What a tool, a prompt or a resource says of itself.

import { fill, h } from "../core/dom.js";
import { pretty } from "../core/json.js";
import { longText } from "../ui/long-text.js";
import { badge } from "../ui/notices.js";
import { words } from "./words.js";

/** @param {Record<string, any>} definition As its server wrote it. */
export function heading({ name, title, description, annotations }) {
  const { readOnlyHint, destructiveHint, idempotentHint, openWorldHint, title: olderTitle } = Object(annotations);
  const label = title ?? olderTitle;
  return h(
    "header",
    {},
    h(
      "div",
      { class: "panel-name" },
      h("h2", {}, name),
      readOnlyHint === true && badge("good", words.readOnly),
      readOnlyHint !== true && destructiveHint === true && badge("bad", words.destructive),
      readOnlyHint !== true && idempotentHint === true && badge("plain", words.idempotent),
      openWorldHint === true && badge("plain", words.openWorld),
    ),
    typeof label === "string" && h("p", { class: "tool-title" }, label),
    typeof description === "string" && h("p", { class: "description" }, description.trim()),
  );
}

/** @param {() => unknown} current */
export function definitionView(current) {
  const body = h("div", { class: "card" });
  const ontoggle = () => fill(body, longText(pretty(current() ?? null)));
  return h("details", { ontoggle }, h("summary", {}, words.definition), body);
}
