// The form for the agent's model.

import { h, uniqueId } from "../core/dom.js";
import { entryEditor } from "../settings/entry-editor.js";
import { fieldSet, fieldsOf } from "../settings/fields.js";
import { MASK } from "../settings/mask.js";
import { words } from "./words.js";

/** @import { Entry } from "../core/types.js" */

const PROVIDERS = {
  MiniMax: "https://api.minimax.io/v1",
  "MiniMax 中国": "https://api.minimaxi.com/v1",
  OpenAI: "https://api.openai.com/v1",
  DeepSeek: "https://api.deepseek.com/v1",
  Gemini: "https://generativelanguage.googleapis.com/v1beta/openai",
  Ollama: "http://localhost:11434/v1",
  vLLM: "http://localhost:8000/v1",
  "llama.cpp": "http://localhost:8080/v1",
};

/**
 * @param {import("../core/store.js").Store} store
 * @param {() => void} onSaved
 */
export const modelForm = (store, onSaved) =>
  entryEditor(store, { title: words.model, path: "model", build, amend, onSaved });

/** @param {Entry} entry */
function build(entry) {
  const { text, number, prose } = fieldsOf(entry);
  const { captions } = words;
  const providers = h(
    "datalist",
    { id: uniqueId() },
    ...Object.entries(PROVIDERS).map(([name, value]) => h("option", { value }, name)),
  );
  const fields = fieldSet(
    text("base_url", captions.baseUrl, { list: providers.id, placeholder: PROVIDERS.MiniMax }),
    text("model", { ...captions.model, isShort: true }),
    text("api_key", { ...captions.apiKey, isShort: true }, { class: "secret" }),
    number("temperature", { ...captions.temperature, isShort: true }),
    number("context_window", { ...captions.contextWindow, isShort: true }, { step: 1 }),
    prose("instructions", captions.instructions),
  );
  fields.element.append(providers);
  return fields;
}

/**
 * toolbay sends a key to a new address only if it comes with that address. One that is masked must be typed again.
 * @type {(patch: Entry, entries: { typed: Entry }) => Entry}
 */
function amend(patch, { typed: { api_key: key = null } }) {
  if (!("base_url" in patch)) return patch;
  if (key?.includes(MASK)) throw new Error(words.keyAnew);
  return { ...patch, api_key: key };
}
