// Preloaded (`node --import`) into programs that would listen on every interface, to keep them on loopback.

import dns from "node:dns";
import { Server } from "node:net";

const LOOPBACK = "127.0.0.1";
const { listen } = Server.prototype;
const { lookup } = dns;

/** @type {any} */
const lookUpAtOnce = (/** @type {any[]} */ ...args) => args.at(-1)(null, [{ address: LOOPBACK, family: 4 }]);

/**
 * @this {Server}
 * @param {any[]} args
 */
Server.prototype.listen = function (...args) {
  const port = Number(args[0]);
  if (!Number.isInteger(port)) throw new Error(`cannot confine listen(${JSON.stringify(args[0])}) to loopback`);
  // Given a host, Node binds only after a look-up, but these programs read the port as soon as `listen` returns.
  dns.lookup = lookUpAtOnce;
  try {
    return listen.call(this, { port, host: LOOPBACK }, args.find((arg) => typeof arg === "function"));
  } finally {
    dns.lookup = lookup;
  }
};
