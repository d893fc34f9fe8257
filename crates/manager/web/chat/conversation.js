// One chat with the agent: its turns, and what they came to.

import { ApiError, request } from "../core/api.js";
import { h } from "../core/dom.js";
import { events } from "../core/events.js";
import { path } from "../core/routes.js";
import { replyView } from "./reply.js";
import { words } from "./words.js";

/** toolbay may take a moment to notice that the turn before was stopped. */
const BUSY = { tries: 10, pauseMs: 200 };

export class Conversation {
  element = h("div", { class: "turns" });
  tokens = 0;
  /** @type {string | undefined} Its address in the API, once it has begun. */
  #address;
  /** @type {AbortController | undefined} */
  #turn;
  #profile;
  #signal;

  /**
   * @param {string} profile
   * @param {AbortSignal} signal
   */
  constructor(profile, signal) {
    this.#profile = profile;
    this.#signal = signal;
  }

  get isRunning() {
    return this.#turn !== undefined;
  }

  /** Closing the stream is what stops a turn. */
  stop() {
    this.#turn?.abort();
  }

  /** @param {string} message */
  async send(message) {
    this.#turn = new AbortController();
    const signal = AbortSignal.any([this.#turn.signal, this.#signal]);
    const reply = replyView();
    this.element.append(h("p", { class: "said" }, message), reply.element);
    try {
      await this.#run(message, reply, signal);
      reply.end({});
    } catch (error) {
      const isGone = error instanceof ApiError && error.status === 404 && this.#address !== undefined;
      if (isGone) this.#address = undefined;
      reply.end(signal.aborted ? { isStopped: true } : { error: isGone ? words.chatGone : error });
    }
    this.tokens += reply.usage.input + reply.usage.output;
    this.#turn = undefined;
  }

  /** @type {(message: string, reply: ReturnType<typeof replyView>, signal: AbortSignal) => Promise<void>} */
  #run = async (message, reply, signal) => {
    const begin = () => request("POST", path("chats", undefined, { profile: this.#profile }), { signal });
    const chat = (this.#address ??= path("chats", (await begin()).id));
    for (let tries = 1; ; tries++) {
      try {
        let isOver = false;
        for await (const data of events("POST", `${chat}/turns`, { body: { message }, signal }))
          isOver = reply.take(data, chat);
        if (isOver) return;
        throw new Error(words.unreachable);
      } catch (error) {
        if (!(error instanceof ApiError && error.status === 409) || tries === BUSY.tries) throw error;
        await new Promise((resolve) => setTimeout(resolve, BUSY.pauseMs));
      }
    }
  };
}
