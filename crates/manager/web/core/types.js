// The shapes of the API's answers, as far as the pages use them. docs/api.md describes them.

/**
 * @typedef {object} About
 * @property {string} version
 * @property {string} user
 * @property {string[]} profiles
 * @property {string} program
 * @property {boolean} isProgramInCache
 * @property {string} configFile
 * @property {boolean} isConfigNamed
 * @property {boolean} isConfigInDatabase
 * @property {string | null} home `TOOLBAY_HOME`, if that is set.
 * @property {string | null} publicUrl
 * @property {boolean} alone
 */

/**
 * @typedef {object} State
 * @property {number} config
 * @property {number} catalog
 * @property {number | null} toolChanges
 * @property {string | null} problem
 * @property {string[]} warnings
 * @property {string[]} notices
 */

/** @typedef {Record<string, any>} Entry A part of the config, with its secrets masked. */
/** @typedef {{ entry: Entry, version: string }} Versioned */
/** @typedef {Versioned & { name: string }} Profile */
/** @typedef {Versioned & { problem: string | null }} Model */

/**
 * @typedef {object} ServerStatus
 * @property {string} name
 * @property {"config" | "metatool"} source
 * @property {"ready" | "idle" | "starting" | "failed" | "needsLogin" | "disabled"} state
 * @property {{ signedIn: boolean, issuer: string | null, lack: string | null } | null} login
 * @property {string | null} error
 * @property {string[]} lastWords
 * @property {string | null} errorLine The one of `lastWords` that states the error.
 * @property {string | null} revision
 * @property {number} tools
 * @property {number} prompts
 * @property {number} resources
 */
/** @typedef {Versioned & ServerStatus} Server */

/** @typedef {"allow" | "ask" | "deny"} Rule */

/**
 * @typedef {object} ToolEntry
 * @property {string} name
 * @property {string} key Its name but for `rename`.
 * @property {string} server
 * @property {string} original
 * @property {string | null} title
 * @property {string | null} summary
 * @property {number} tokens
 * @property {Rule} rule
 * @property {string | null} ruledBy
 * @property {boolean} always Whether search mode lists it too.
 */

/** @typedef {{ tools: ToolEntry[], searchTokens?: number }} Catalog The second is there in search mode. */

/**
 * @typedef {object} ToolChange
 * @property {string} server
 * @property {string} tool
 * @property {string} fingerprint
 * @property {string} seenAt
 * @property {"new" | "changed"} kind
 * @property {boolean} pinned
 * @property {boolean} listed
 * @property {string[]} difference
 */

/**
 * @typedef {object} Key
 * @property {string} id
 * @property {string} name
 * @property {string} user
 * @property {string[] | null} profiles
 * @property {string[]} deletedProfiles
 * @property {string[]} servers
 * @property {boolean} admin
 * @property {boolean} readConfig
 * @property {number | null} requestsPerMinute
 * @property {number | null} requestsAtOnce
 * @property {string} created
 * @property {string | null} expires
 * @property {"valid" | "expired" | "invalid" | "revoked"} state
 */

/**
 * @typedef {object} Call
 * @property {number} id
 * @property {string} time
 * @property {string} user
 * @property {string | null} key
 * @property {string} caller
 * @property {string} profile
 * @property {"tool" | "prompt" | "resource"} kind
 * @property {string | null} server
 * @property {string} tool
 * @property {number} ms
 * @property {number} requestBytes
 * @property {number} resultBytes
 * @property {"ok" | "error" | "failed" | "denied" | "refused" | "cancelled" | "asking"} outcome
 * @property {string | null} cause
 * @property {string | null} approver
 */

/** @typedef {{ calls: number, errors: number, meanMs: number | null, maxMs: number | null }} Figures */

/**
 * @typedef {object} Summary
 * @property {Figures} total
 * @property {(Figures & { time: string })[]} buckets
 * @property {(Figures & { name: string })[]} servers
 * @property {{ from: string, to: string, lost: number }[]} gaps
 */

export {};
