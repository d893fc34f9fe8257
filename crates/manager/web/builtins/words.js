// What a page says when its built-in server is not at hand, in English and Simplified Chinese.

import { translated } from "../core/language.js";
import { words as common } from "../core/words.js";

const own = translated(
  {
    absent: {
      memory:
        "The memory server lets models keep values from one conversation to the next. It is built in, but not in your config.",
      docs: "The docs server lets models search your runbooks, notes and logs. It is built in, but not in your config.",
    },
    addIt: "Add it",
    /** @type {(name: string) => string} */
    isOff: (name) => `The server ${name} is switched off.`,
    switchOn: "Switch it on",
    /** @type {(name: string) => string} */
    outOfReach: (name) => `This page uses your usual profile, which offers no tool of ${name}.`,
    /** @type {(tool: string) => string} */
    toolDenied: (tool) => `This needs the tool ${tool}, which your usual profile does not offer.`,
  },
  {
    absent: {
      memory: "memory 服务器能让模型跨对话记住信息。它是内置的，但还没有加入你的配置。",
      docs: "docs 服务器能让模型搜索你的运维手册、笔记和日志。它是内置的，但还没有加入你的配置。",
    },
    addIt: "立即添加",
    isOff: (name) => `服务器 ${name} 已停用。`,
    switchOn: "启用",
    outOfReach: (name) => `本页使用你的默认方案，但该方案没有提供 ${name} 的任何工具。`,
    toolDenied: (tool) => `此操作需要工具 ${tool}，但你的默认方案没有提供。`,
  },
);

export const words = { ...common, ...own };
