// What forms for settings say, in English and Simplified Chinese.

import { translated } from "../core/language.js";
import { words as common } from "../core/words.js";

const own = translated(
  {
    value: "Value",
    listedTwice: "This is already in the list.",
    keepsNone: "The config has an empty list here, so no tool is kept. Write * to keep all.",
    discard: "Discard changes",
    unsaved: "Not saved yet",
    saved: "Saved",
    /** @type {(pattern: string) => string} */
    unmatchedPattern: (pattern) => `“${pattern}” matches none of the tools that are listed now.`,
    /** @type {(name: string, newName: string) => string} */
    nameCollision: (name, newName) => `“${name}” is the name of another tool, which would become “${newName}”.`,
    saveAnyway: "Not saved. Correct it, or save again to keep it as it is.",
    conflict:
      "This was changed elsewhere while you were editing. Save again to apply your changes on top, or discard them to see the new settings.",
  },
  {
    value: "值",
    listedTwice: "列表中已有此项。",
    keepsNone: "配置中此项为空列表，因此不保留任何工具。填写 * 可全部保留。",
    discard: "放弃修改",
    unsaved: "尚未保存",
    saved: "已保存",
    unmatchedPattern: (pattern) => `“${pattern}”不匹配当前列出的任何工具。`,
    nameCollision: (name, newName) => `“${name}”已是另一个工具的名称，那个工具将被改名为“${newName}”。`,
    saveAnyway: "尚未保存。请修改，或再次保存以保留当前内容。",
    conflict: "你编辑期间，这些设置已在别处被修改。再次保存会在其基础上应用你的修改；放弃修改则可查看最新设置。",
  },
);

export const words = { ...common, ...own };
