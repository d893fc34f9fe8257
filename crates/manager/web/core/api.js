// Requests to toolbay's JSON API, and the session that signs them.

import { words } from "./words.js";

// Not a cookie, which the browser would also send to every other port of this host.
const SESSION = "toolbay.session";

/** @typedef {{ body?: unknown, signal?: AbortSignal, accept?: string }} Options */

export class ApiError extends Error {
  /**
   * @param {number} status
   * @param {string} message
   */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

const sessionChanges = new EventTarget();
addEventListener("storage", () => sessionChanges.dispatchEvent(new Event("change")));

export const hasSession = () => localStorage.getItem(SESSION) !== null;

/**
 * Hears of signing in and out, in this tab or another.
 * @param {() => void} listener
 */
export const onSessionChange = (listener) => sessionChanges.addEventListener("change", listener);

/** @param {string} token A sign-in link's token or an admin key. Neither is kept. */
export async function signIn(token) {
  const response = await send("POST", "session", null, { body: { token } });
  keepSession((await response.json()).token);
}

export async function signOut() {
  // This browser forgets the session even when toolbay cannot be told.
  await request("DELETE", "session").catch(() => {});
  keepSession(null);
}

/**
 * @param {string} method
 * @param {string} path What follows `/api/`.
 * @param {Options} [options]
 * @returns {Promise<any>} The reply's JSON, if it has any.
 */
export async function request(method, path, options) {
  const text = await (await open(method, path, options)).text();
  return text ? JSON.parse(text) : undefined;
}

/**
 * Like `request`, but leaves the body unread.
 * @param {string} method
 * @param {string} path
 * @param {Options} [options]
 */
export async function open(method, path, options = {}) {
  const session = localStorage.getItem(SESSION);
  try {
    return await send(method, path, session, options);
  } catch (error) {
    // A newer session may have been stored since this request left.
    const ended = error instanceof ApiError && error.status === 401 && session === localStorage.getItem(SESSION);
    if (ended) keepSession(null);
    throw error;
  }
}

/**
 * @param {string} method
 * @param {string} path
 * @param {string | null} session
 * @param {Options} options
 */
async function send(method, path, session, { body, signal, accept = "application/json" }) {
  const headers = new Headers({ Accept: accept });
  if (session) headers.set("Authorization", `Bearer ${session}`);
  if (body !== undefined) headers.set("Content-Type", "application/json");
  const init = { method, headers, body: JSON.stringify(body), signal };
  const response = await fetch(`/api/${path}`, init).catch((cause) => {
    throw new Error(words.unreachable, { cause });
  });
  if (response.ok) return response;
  // A proxy in between has error pages of its own.
  const reply = await response.json().catch(() => null);
  throw new ApiError(response.status, typeof reply?.error === "string" ? reply.error : `HTTP ${response.status}`);
}

/** @param {string | null} session */
function keepSession(session) {
  if (session) localStorage.setItem(SESSION, session);
  else localStorage.removeItem(SESSION);
  sessionChanges.dispatchEvent(new Event("change"));
}
