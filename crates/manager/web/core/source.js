// A copy of one answer of the API, which is fetched again only when it may be out of date.

import { open } from "./api.js";

/** @template Value */
export class Source {
  /** @type {Value | undefined} The last good answer. */
  value;
  /** @type {unknown} Why the last request failed, if it did. */
  error;
  /** @type {Set<() => void>} */
  #listeners = new Set();
  #text = "";
  /** @type {{ stamp: string, expires: number, done: Promise<void> } | undefined} */
  #latest;
  #sent = 0;
  #taken = 0;
  #options;

  /**
   * @param {string} path
   * @param {object} options
   * @param {() => string} options.stamp Changes when the answer may have.
   * @param {number} [options.maxAgeMs] For an answer that also changes with no sign.
   * @param {(text: string) => Value} [options.parse]
   */
  constructor(path, { stamp, maxAgeMs = Infinity, parse = JSON.parse }) {
    this.#options = { path, stamp, maxAgeMs, parse };
  }

  /** @param {() => void} listener Hears of each change of `value` or `error`. */
  watch(listener) {
    this.#listeners.add(listener);
    return this;
  }

  /** Cheap while the copy is fresh or on its way, so a page calls it at every beat. It never fails. */
  update() {
    const stamp = this.#options.stamp();
    if (this.#latest?.stamp === stamp && performance.now() < this.#latest.expires) return this.#latest.done;
    const latest = { stamp, expires: Infinity, done: this.#fetch() };
    void latest.done.then(() => (latest.expires = this.error ? 0 : performance.now() + this.#options.maxAgeMs));
    return (this.#latest = latest).done;
  }

  async #fetch() {
    const turn = ++this.#sent;
    let [text, error] = [this.#text, /** @type {unknown} */ (undefined)];
    try {
      text = await (await open("GET", this.#options.path)).text();
    } catch (cause) {
      error = cause;
    }
    if (turn < this.#taken) return;
    this.#taken = turn;
    if (text === this.#text && String(error) === String(this.error)) return;
    if (text !== this.#text) this.value = this.#options.parse(text);
    [this.#text, this.error] = [text, error];
    for (const listener of this.#listeners) listener();
  }
}

/**
 * Makes each thing when it is first asked for, and keeps it.
 * @template Key, Thing
 * @param {(key: Key) => Thing} make
 * @returns {(key: Key) => Thing}
 */
export function kept(make) {
  const things = new Map();
  return (key) => {
    if (!things.has(key)) things.set(key, make(key));
    return things.get(key);
  };
}
