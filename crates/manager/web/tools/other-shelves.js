// A profile's prompts and resources, each with a form to try it.

import { fill, h } from "../core/dom.js";
import { href, path } from "../core/routes.js";
import { kept } from "../core/source.js";
import { createProfileLabel } from "../profiles/label.js";
import { emptyState } from "../ui/notices.js";
import { definitionView, heading } from "./heading.js";
import { trial } from "./trial.js";
import { expand, variablesOf } from "./uri-template.js";
import { words } from "./words.js";

/** @import { App } from "../shell/pages.js" */
/** @import { Shelf } from "./page.js" */

/**
 * @typedef {object} Item
 * @property {string} id
 * @property {Record<string, any>} definition
 * @property {{ name: string, description?: string, required?: boolean }[]} parameters
 * @property {(values: any) => unknown} body Of the request that tries it.
 */

/** @type {(app: App, profile: string) => Shelf} */
export const promptShelf = (app, profile) =>
  shelf(app, profile, "prompts", "prompts/get", ({ prompts }) =>
    prompts.map((definition) => ({
      id: definition.name,
      definition,
      parameters: Array.isArray(definition.arguments) ? definition.arguments.map(Object) : [],
      body: (values) => ({ name: definition.name, arguments: values }),
    })),
  );

/** @type {(app: App, profile: string) => Shelf} */
export const resourceShelf = (app, profile) =>
  shelf(app, profile, "resources", "resources/read", ({ resources, resourceTemplates }) => [
    ...resources.map((definition) => ({
      id: definition.uri,
      definition,
      parameters: [],
      body: () => ({ uri: definition.uri }),
    })),
    ...resourceTemplates.map((definition) => ({
      id: definition.uriTemplate,
      definition,
      parameters: variablesOf(definition.uriTemplate),
      body: (/** @type {Record<string, string>} */ values) => ({ uri: expand(definition.uriTemplate, values) }),
    })),
  ]);

/**
 * @param {App} app
 * @param {string} profile
 * @param {"prompts" | "resources"} kind
 * @param {string} action Where in the API to try one.
 * @param {(answer: Record<string, Record<string, any>[]>) => Item[]} itemsOf
 * @returns {Shelf}
 */
function shelf(app, profile, kind, action, itemsOf) {
  const source = app.store.source(path(kind, undefined, { profile }));
  /** @type {Item[] | undefined} */
  let items;
  const panel = kept((/** @type {string} */ id) =>
    itemPanel(app, profile, path(action, undefined, { profile }), () => items?.find((item) => item.id === id)),
  );
  return {
    source,
    listing() {
      items = source.value && itemsOf(source.value);
      const rows = items?.map(({ id, definition: { name, title, description } }) => {
        const text = [title ?? (name !== id && name), description]
          .filter((part) => typeof part === "string")
          .join(" · ");
        return {
          id,
          name: id,
          text,
          href: href("tools", id, { kind, profile }),
          draw: () => ({ title: id, marks: [], details: [text] }),
        };
      });
      const summary = rows ? words.counts[kind](rows.length) : "";
      return { rows, error: source.error, summary, panel, empty: () => emptyState("file", words.none[kind]) };
    },
  };
}

/**
 * @param {App} app
 * @param {string} profile
 * @param {string} action
 * @param {() => Item | undefined} current
 * @returns {import("../ui/split.js").Panel}
 */
function itemPanel(app, profile, action, current) {
  const element = h("article", { class: "panel" });
  let drawn = "";
  return {
    element,
    draw() {
      const item = current();
      if (!item || JSON.stringify(item.definition) === drawn) return;
      const { id, definition, parameters, body } = item;
      drawn = JSON.stringify(definition);
      const schema = {
        properties: Object.fromEntries(
          parameters.map(({ name, description }) => [name, { type: "string", description }]),
        ),
        required: parameters.filter(({ required }) => required).map(({ name }) => name),
      };
      const form = trial(app, { schema, path: action, name: () => id, body });
      fill(
        element,
        createProfileLabel(app, profile),
        heading({ ...definition, name: id }),
        form,
        definitionView(() => definition),
      );
    },
  };
}
