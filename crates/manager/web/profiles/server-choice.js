// The field that picks a profile's servers.

import { h } from "../core/dom.js";
import { alphabetically } from "../core/format.js";
import { checkLabel, labelled } from "../settings/fields.js";
import { searchBox } from "../ui/controls.js";
import { words } from "./words.js";

/** With more than this, the list gets a search box. */
const FEW = 12;
const ALL_OF_METATOOL = "metatool:*";

/**
 * @param {string[] | undefined} chosen All of them when absent.
 * @param {import("../core/types.js").Server[]} servers
 * @returns {import("../settings/fields.js").Field}
 */
export function serverChoice(chosen, servers) {
  // The chosen come first and in their own order, so that the list reads back as it was written.
  const others = servers.map(({ name, source }) => (source === "metatool" ? `metatool:${name}` : name));
  if (servers.some(({ source }) => source === "metatool")) others.push(ALL_OF_METATOOL);
  others.sort(alphabetically);
  const rows = [...new Set([...(chosen ?? []), ...others])].map((name) => {
    const box = h("input", { type: "checkbox", checked: chosen?.includes(name) });
    return { name, box, label: checkLabel(box, name === ALL_OF_METATOOL ? words.allOfMetaTool : name) };
  });
  const search = searchBox(words.findServer, {
    oninput() {
      for (const { name, label } of rows) label.hidden = !name.toLowerCase().includes(search.input.value.toLowerCase());
    },
    // Enter would submit the form around it.
    onkeydown: (event) => event.key === "Enter" && event.preventDefault(),
  });
  const boxes = h("div", { class: "check-grid" }, ...rows.map(({ label }) => label));
  const list = h("div", { class: "stack tight", hidden: !chosen }, rows.length > FEW && search.element, boxes);
  const all = h("input", { type: "checkbox", checked: !chosen });
  all.addEventListener("change", () => (list.hidden = all.checked));
  return {
    element: labelled(
      { label: words.pages.servers },
      h("div", { class: "stack tight" }, checkLabel(all, words.everyServer), list),
    ),
    read: () => ({ servers: all.checked ? undefined : rows.filter(({ box }) => box.checked).map(({ name }) => name) }),
  };
}
