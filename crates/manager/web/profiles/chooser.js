// A choice among the profiles in reach, which follows the config. It is hidden while there is only one.

import { h, uniqueId } from "../core/dom.js";
import { words } from "../core/words.js";
import { setOptions } from "../ui/controls.js";

/**
 * @param {import("../shell/pages.js").App} app
 * @param {() => unknown} onchange Also called when the chosen profile is deleted.
 */
export function profileChooser(app, onchange) {
  const select = h("select", { id: uniqueId(), onchange });
  const element = h("div", { class: "chooser" }, h("label", { class: "hint", for: select.id }, words.profile), select);

  /** @param {string} name */
  function choose(name) {
    setOptions(
      select,
      app.about.profiles.map((profile) => [profile]),
      name,
    );
    element.hidden = select.length < 2;
  }

  app.store.about.watch(() => {
    const before = select.value;
    choose(before);
    if (select.value !== before) onchange();
  });
  choose("default");
  return { element, choose, value: () => select.value };
}
