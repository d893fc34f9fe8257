// The pages, in the order of the navigation.

import { approvalsPage } from "../approvals/page.js";
import { callsPage } from "../calls/page.js";
import { chatPage } from "../chat/page.js";
import { documentsPage } from "../documents/page.js";
import { keysPage } from "../keys/page.js";
import { memoryPage } from "../memory/page.js";
import { overviewPage } from "../overview/page.js";
import { profilesPage } from "../profiles/page.js";
import { serversPage } from "../servers/page.js";
import { toolsPage } from "../tools/page.js";

/**
 * @typedef {object} App What the shell gives each page.
 * @property {import("../core/types.js").About} about
 * @property {import("../core/store.js").Store} store
 * @property {AbortSignal} signal Aborted on signing out.
 * @property {import("../approvals/feed.js").ApprovalFeed} feed
 * @property {ReturnType<typeof import("../approvals/dock.js").approvalDock>} dock
 */

/**
 * @typedef {object} Page Made on its first visit and then kept, so that leaving it loses no input and no running call.
 * @property {HTMLElement} element
 * @property {(route: import("../core/routes.js").Route) => void} [show]
 * @property {() => unknown} [poll] Called on showing, after a change, and about once a second while it is in sight.
 * @property {() => void} [hide]
 */

/**
 * @typedef {object} Place
 * @property {keyof typeof import("../core/words.js").words.pages} name
 * @property {import("../ui/icons.js").IconName} symbol
 * @property {(app: App) => Page} create
 * @property {true | string} [alone] Whether it applies to a built-in that is served by itself: to any, or to this one.
 */

/** @type {Place[]} */
const PLACES = [
  { name: "overview", symbol: "gauge", create: overviewPage },
  { name: "servers", symbol: "server", create: serversPage },
  { name: "tools", symbol: "toolbox", create: toolsPage, alone: true },
  { name: "profiles", symbol: "layers", create: profilesPage },
  { name: "keys", symbol: "key", create: keysPage, alone: true },
  { name: "calls", symbol: "pulse", create: callsPage, alone: true },
  { name: "approvals", symbol: "shield", create: approvalsPage, alone: true },
  { name: "memory", symbol: "bookmark", create: memoryPage, alone: "memory" },
  { name: "documents", symbol: "file", create: documentsPage, alone: "docs" },
  { name: "chat", symbol: "chat", create: chatPage },
];

/**
 * The first is where a visit lands.
 * @param {App} app
 */
export function placesFor({ about, store }) {
  const served = store.servers.value?.servers[0]?.entry?.builtin;
  return PLACES.filter(({ alone }) => !about.alone || (alone && [true, served].includes(alone)));
}
