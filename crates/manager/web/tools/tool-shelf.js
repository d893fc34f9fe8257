// A profile's tools, with what each costs and its rule.

import { h } from "../core/dom.js";
import { number } from "../core/format.js";
import { href } from "../core/routes.js";
import { kept } from "../core/source.js";
import { linkButton } from "../ui/controls.js";
import { badge, emptyState } from "../ui/notices.js";
import { cost, tokensInWords } from "./cost.js";
import { SEARCH_ROW, searchPanel, searchRow } from "./search-panel.js";
import { toolPanel } from "./tool-panel.js";
import { words } from "./words.js";

/** @import { ToolEntry } from "../core/types.js" */

/**
 * @param {import("../shell/pages.js").App} app
 * @param {string} profile
 * @returns {import("./page.js").Shelf}
 */
export function toolShelf(app, profile) {
  const source = app.store.catalog(profile);
  const panel = kept((/** @type {string} */ key) =>
    key === SEARCH_ROW ? searchPanel(app, profile) : toolPanel(app, profile, key),
  );
  const remedy = () => !app.about.alone && linkButton("", href("servers"), words.seeServers);
  return {
    source,
    listing({ server, rule, order }) {
      const { tools: all, searchTokens } = source.value ?? {};
      const searches = searchTokens !== undefined;
      /** @param {ToolEntry} tool */
      const passes = (tool) => (!server || tool.server === server) && (!rule || tool.rule === rule);
      const ordered = order === "cost" ? all?.toSorted((a, b) => b.tokens - a.tokens) : all;
      const rows = ordered?.map((tool) => ({ ...row(tool, searches, profile), isLeftOut: !passes(tool) }));
      if (searches) rows?.unshift({ ...searchRow(searchTokens, profile), isLeftOut: !!(server || rule) });
      return {
        rows,
        error: source.error,
        summary: source.value ? summarize(source.value, passes) : "",
        panel,
        empty: () =>
          all?.length ? emptyState("search", words.nothingMatches) : emptyState("toolbox", words.noTools, remedy()),
      };
    },
  };
}

/**
 * @param {import("../core/types.js").Catalog} catalog
 * @param {(tool: ToolEntry) => boolean} passes
 */
function summarize(catalog, passes) {
  const [shown, whole] = [cost({ tools: catalog.tools.filter(passes) }), cost(catalog)];
  const isShare = whole.inFull === undefined && shown.tokens !== whole.tokens;
  return `${words.toolTally(shown)} · ${isShare ? words.tokenShare(shown.tokens, whole.tokens) : tokensInWords(whole)}`;
}

/**
 * @param {ToolEntry} tool
 * @param {boolean} searches Whether the profile is in search mode.
 * @param {string} profile
 * @returns {import("../ui/picker.js").Row}
 */
function row({ name, key, server, original, title, summary, tokens, rule, ruledBy, always }, searches, profile) {
  const isWithheld = rule === "deny" && ruledBy === "pin";
  return {
    id: key,
    name,
    text: [server, original, title, summary].join(" "),
    href: href("tools", key, { profile }),
    draw: () => ({
      title: name === key ? original : name,
      marks: [
        searches && always && rule !== "deny" && badge("good", words.listed),
        isWithheld
          ? badge("caution", words.withheld)
          : rule !== "allow" && badge(rule === "ask" ? "caution" : "bad", words.rules[rule]),
        h("span", { class: "figure", title: words.tokenCount(tokens) }, `${number(tokens)} tok`),
      ],
      details: [h("b", {}, server), summary],
    }),
  };
}
