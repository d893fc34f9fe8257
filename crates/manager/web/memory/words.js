// What the Memory page says, in English and Simplified Chinese.

import { number } from "../core/format.js";
import { translated } from "../core/language.js";
import { words as common } from "../core/words.js";

const own = translated(
  {
    intro: "What models have saved for you, from one conversation to the next.",
    searchMemory: "Search keys and values",
    nothingSaved: "Nothing is saved yet. Ask a model to remember something, or add it here.",
    addValue: "Add a value",
    editValue: "Edit the value",
    changedMeanwhile: "This value was changed elsewhere while you were editing. Save again to replace it with yours.",
    key: "Key",
    value: "Value",
    /** @type {(key: string) => string} */
    editNamed: (key) => `Edit ${key}`,
    /** @type {(key: string) => string} */
    forgetNamed: (key) => `Delete ${key}`,
    /** @type {(key: string) => string} */
    keyTaken: (key) => `${key} already has a value. Edit that, or choose another key.`,
    deleteConsequence: "The value is gone for good.",
    /** @type {(shown: number, all: number) => string} */
    bestOf: (shown, all) => `The best ${number(shown)} of ${number(all)} matches. More words narrow them down.`,
  },
  {
    intro: "模型为你保存的信息，在不同对话之间通用。",
    searchMemory: "搜索键和值",
    nothingSaved: "还没有保存任何内容。可以让模型记住一些事，也可以在这里添加。",
    addValue: "添加记忆",
    editValue: "编辑记忆",
    changedMeanwhile: "你编辑期间，这个值已在别处被修改。再次保存会用你的内容替换它。",
    key: "键",
    value: "值",
    editNamed: (key) => `编辑 ${key}`,
    forgetNamed: (key) => `删除 ${key}`,
    keyTaken: (key) => `${key} 已存在。请编辑原有内容，或换一个键。`,
    deleteConsequence: "删除后无法恢复。",
    bestOf: (shown, all) => `共 ${number(all)} 条匹配，显示最相关的 ${number(shown)} 条。多输入几个词可缩小范围。`,
  },
);

export const words = { ...common, ...own };
