// Shows a model's Markdown as it grows. toolbay parses it, and the elements are built from a fixed set of tags.

import { request } from "../core/api.js";
import { h } from "../core/dom.js";
import { redraw } from "../core/redraw.js";

/** @typedef {string | { tag: string, children?: MarkdownNode[], href?: string, start?: number }} MarkdownNode */

const PAUSE_MS = 120;
const TAGS = /** @type {(keyof HTMLElementTagNameMap)[]} */ (
  "p h1 h2 h3 h4 h5 h6 blockquote pre code ul ol li em strong del hr br table thead tbody tr th td".split(" ")
);

export function markdownView() {
  const element = h("div", { class: "markdown" });
  let [text, shown, isBusy] = ["", "", false];

  async function catchUp() {
    isBusy = true;
    while (shown !== text) {
      shown = text;
      try {
        const { nodes } = await request("POST", "markdown", { body: { text: shown } });
        redraw(element, ...nodes.map(build));
      } catch {
        // The words matter more than their form.
        redraw(element, h("p", { class: "unparsed" }, shown));
      }
      await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
    }
    isBusy = false;
  }

  return {
    element,
    text: () => text,
    /** @param {string} whole */
    set(whole) {
      text = whole;
      if (!isBusy) void catchUp();
    },
  };
}

/**
 * A link to the web or to mail, which opens apart from this page. Anything else stays text.
 * @param {unknown} address
 * @param {import("../core/dom.js").Child[]} children
 */
export function outsideLink(address, ...children) {
  const url = URL.parse(String(address));
  if (!url || !["http:", "https:", "mailto:"].includes(url.protocol)) return h("span", {}, ...children);
  return h(
    "a",
    { class: "link", href: url.href, title: url.href, target: "_blank", rel: "noopener noreferrer" },
    ...children,
  );
}

/**
 * @param {MarkdownNode} node
 * @returns {string | HTMLElement}
 */
function build(node) {
  if (typeof node === "string") return node;
  const children = (node.children ?? []).map(build);
  if (node.tag === "a") return outsideLink(node.href, ...children);
  return h(TAGS.find((tag) => tag === node.tag) ?? "span", { start: node.start }, ...children);
}
