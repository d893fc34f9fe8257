// Shows the agent's side of one turn, event by event.

import { h } from "../core/dom.js";
import { redraw } from "../core/redraw.js";
import { failure, notice, spinner } from "../ui/notices.js";
import { markdownView } from "./markdown.js";
import { questionCard } from "./question.js";
import { toolLine } from "./tool-line.js";
import { words } from "./words.js";

export function replyView() {
  const parts = h("div", { class: "stack tight" });
  const status = h("p", { class: "actions hint", role: "status" });
  /** @type {Map<string, ReturnType<typeof toolLine>>} */
  const calls = new Map();
  /** @type {ReturnType<typeof questionCard>[]} */
  const questions = [];
  const usage = { input: 0, output: 0 };
  /** @type {ReturnType<typeof markdownView> | undefined} What the model says in this step. */
  let said;

  /** @param {string} text */
  const doing = (text) => redraw(status, spinner(), text);

  /** @param {string} whole */
  function say(whole) {
    if (!said) parts.append((said = markdownView()).element);
    said.set(whole);
  }

  function unsay() {
    said?.element.remove();
    said = undefined;
  }

  /** @type {Record<string, (event: any, data: string, chat: string) => void>} docs/agent.md describes the events. */
  const handlers = {
    step() {
      said = undefined;
      doing(words.working);
    },
    thinking: () => doing(words.thinking),
    text({ text }) {
      say((said?.text() ?? "") + text);
      doing(words.working);
    },
    void: unsay,
    tool_call({ id }, data) {
      const line = toolLine(data);
      calls.set(id, line);
      parts.append(line.element);
      doing(words.usingTools);
    },
    tool_result: (event) => calls.get(event.id)?.finish(event),
    question(event, _, chat) {
      const card = questionCard(chat, event);
      questions.push(card);
      parts.append(card.element);
    },
    retry({ cause, seconds }) {
      unsay();
      doing(words.retrying(cause, Math.ceil(seconds)));
    },
    compacting: () => doing(words.compacting),
    search_mode: ({ tools }) => parts.append(notice("plain", words.searchMode(tools))),
    warning: ({ message }) => parts.append(notice("caution", message)),
    usage(event) {
      usage.input += event.input_tokens;
      usage.output += event.output_tokens;
    },
    answer: ({ text }) => say(text),
    error: ({ message }) => parts.append(failure(message)),
  };

  doing(words.working);
  return {
    element: h("div", { class: "reply stack tight" }, parts, status),
    usage,
    /**
     * Tells whether that was the turn's last event.
     * @param {string} data
     * @param {string} chat Its address in the API.
     */
    take(data, chat) {
      const event = JSON.parse(data);
      handlers[event.type]?.(event, data, chat);
      return event.type === "answer" || event.type === "error";
    },
    /** @param {{ error?: unknown, isStopped?: boolean }} ending */
    end({ error, isStopped }) {
      if (error) parts.append(failure(error));
      for (const line of calls.values()) line.finish({ text: words.cutOff, is_error: true });
      for (const card of questions) void card.lapse();
      const counts = usage.input + usage.output > 0 && words.usage(usage.input, usage.output);
      redraw(status, [isStopped && words.stopped, counts].filter(Boolean).join(" · "));
    },
  };
}
