// How calls are shown: as a table, and one at a time with its arguments and result.

import { request } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { bytes, duration, moment, toTheSecond } from "../core/format.js";
import { parse, pretty } from "../core/json.js";
import { href, path } from "../core/routes.js";
import { openDialog } from "../ui/dialog.js";
import { factList, table, titledCard } from "../ui/layout.js";
import { longText } from "../ui/long-text.js";
import { awaited, badge, failure, notice } from "../ui/notices.js";
import { words } from "./words.js";

/** @import { Store } from "../core/store.js" */
/** @import { Call } from "../core/types.js" */

/** @type {Record<Call["outcome"], import("../ui/notices.js").Tone>} */
const TONES = {
  ok: "good",
  error: "bad",
  failed: "bad",
  denied: "caution",
  refused: "caution",
  cancelled: "plain",
  asking: "plain",
};

/** @param {Call} call */
const outcomeBadge = ({ outcome }) => badge(TONES[outcome], words.outcomes[outcome]);

/** @type {(store: Store, call: Call) => string | undefined} */
const keyName = (store, { key }) => store.keys.value?.keys.find(({ id }) => id === key)?.name ?? key ?? undefined;

/**
 * @param {Store} store
 * @param {Call[]} calls
 * @param {Record<string, string>} query Stays in the address while a call is open.
 */
export function callTable(store, calls, query) {
  /** @param {Call} call */
  const link = ({ id, tool }) =>
    h("a", { class: "row-link", href: href("calls", String(id), query), title: tool }, tool);
  /** @param {Call} call */
  const who = (call) =>
    (keyName(store, call) ?? call.caller) + (call.user === store.about.value?.user ? "" : ` (${call.user})`);
  return table(
    [
      { title: words.time, style: "time", cell: ({ time }) => h("time", { datetime: time }, toTheSecond(time)) },
      { title: words.tool, style: "subject-cell", cell: link },
      { title: words.server, style: "wide", cell: ({ server }) => server },
      { title: words.caller, style: "wide", cell: who },
      { title: words.duration, style: "wide figure", cell: ({ ms }) => duration(ms) },
      { title: words.result, style: "wide figure", cell: ({ resultBytes }) => bytes(resultBytes) },
      { title: words.filters.outcome, style: "outcome-cell", cell: outcomeBadge },
    ],
    calls,
    ({ id }) => id,
  );
}

/**
 * @param {Store} store
 * @param {string} id
 */
export function callDialog(store, id) {
  const body = h("div", { class: "stack" }, awaited({}));
  request("GET", path("calls", id)).then(
    (call) => fill(body, ...details(store, call)),
    (error) => fill(body, failure(error)),
  );
  return openDialog(words.callNumber(id), body);
}

/**
 * @param {Store} store
 * @param {Call & { arguments: string | null, result: string | null }} call
 */
function details(store, call) {
  const facts = factList("fact-grid", [
    [words.time, moment(call.time)],
    [words.duration, duration(call.ms)],
    [words.server, call.server],
    [words.profile, call.profile],
    [words.user, call.user],
    [words.filters.key, keyName(store, call)],
    [words.caller, call.caller],
    [words.approver, call.approver],
    [words.sizes, `${bytes(call.requestBytes)} / ${bytes(call.resultBytes)}`],
  ]);
  return [
    h(
      "div",
      { class: "panel-name" },
      h("h2", {}, call.tool),
      badge("plain", words.kinds[call.kind]),
      outcomeBadge(call),
    ),
    call.cause !== null && notice(TONES[call.outcome], h("strong", {}, words.cause), h("p", {}, call.cause)),
    facts,
    call.arguments !== null && titledCard(words.arguments, payload(call.arguments)),
    call.result !== null && titledCard(words.result, payload(call.result)),
    call.arguments === null && call.result === null && notice("plain", words.noPayload),
  ];
}

/** @param {string} text */
function payload(text) {
  try {
    return longText(pretty(parse(text)));
  } catch {
    // A payload that was cut short is no longer JSON.
    return longText(text);
  }
}
