// Keeps the list of waiting approvals current, from toolbay's event stream.

import { events } from "../core/events.js";

const SHARED = "toolbay.approvals";
const FIRST_PAUSE_MS = 500;
const LONGEST_PAUSE_MS = 10_000;

/** @typedef {"once" | "session" | "no"} Verdict */

/**
 * @typedef {object} Approval
 * @property {string} id
 * @property {string} expiresAt
 * @property {string} user
 * @property {string} caller
 * @property {string} tool
 * @property {"command" | "file" | "call"} kind
 * @property {string} shownSubject With invisible characters escaped.
 * @property {string | null} shownFolder
 * @property {string | null} options
 * @property {boolean} mayExtend
 * @property {{ verdict: Verdict, by: string, reason: string | null, at: string } | null} decision
 */

/** Fires `change` when `waiting` or `lost` may have changed. */
export class ApprovalFeed extends EventTarget {
  /** @type {Approval[]} Oldest first. */
  waiting = [];
  lost = false;
  #tabs = new BroadcastChannel(SHARED);
  #watching = false;
  #pause = FIRST_PAUSE_MS;

  /** @param {AbortSignal} signal */
  constructor(signal) {
    super();
    this.#tabs.onmessage = ({ data }) => {
      if (data !== "joined") this.#take(data);
      else if (this.#watching) this.#publish(this.waiting, this.lost);
    };
    this.#tabs.postMessage("joined");
    signal.addEventListener("abort", () => this.#tabs.close());
    void this.#follow(signal);
  }

  /** @param {AbortSignal} signal */
  async #follow(signal) {
    const watch = () => this.#watch(signal);
    while (!signal.aborted) {
      // A browser allows six connections to a host, so six tabs with a stream each could make no call. One tab
      // watches for all, except over plain HTTP to another machine, where browsers offer no locks.
      await (isSecureContext ? navigator.locks.request(SHARED, watch) : watch());
      await new Promise((resolve) => setTimeout(resolve, this.#pause));
      this.#pause = Math.min(2 * this.#pause, LONGEST_PAUSE_MS);
    }
  }

  /** @param {AbortSignal} signal */
  async #watch(signal) {
    try {
      for await (const data of events("GET", "approvals/watch", { signal })) {
        this.#watching = true;
        this.#pause = FIRST_PAUSE_MS;
        this.#publish(JSON.parse(data).approvals, false);
      }
    } catch {
      // However the stream ended, the remedy is to open it again.
    }
    this.#watching = false;
    if (!signal.aborted) this.#publish(this.waiting, true);
  }

  /**
   * @param {Approval[]} waiting
   * @param {boolean} lost
   */
  #publish(waiting, lost) {
    this.#tabs.postMessage({ waiting, lost });
    this.#take({ waiting, lost });
  }

  /** @param {{ waiting: Approval[], lost: boolean }} state */
  #take({ waiting, lost }) {
    this.waiting = waiting;
    this.lost = lost;
    this.dispatchEvent(new Event("change"));
  }
}
