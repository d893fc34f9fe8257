// What the form for arguments says, in English and Simplified Chinese.

import { translated } from "../core/language.js";
import { words as common } from "../core/words.js";

const own = translated(
  {
    form: "Form",
    noArguments: "There are no arguments to give.",
    required: "required",
    notSet: "Not set",
    choose: "Choose…",
    /** @type {(value: string) => string} */
    byDefault: (value) => `Default: ${value}`,
    severalLines: "Several lines (Shift+Enter)",
    addItem: "Add item",
    addFields: "Add fields",
    /** @type {(name: string) => string} */
    remove: (name) => `Remove ${name}`,
    notANumber: "Enter a number, such as 2.5.",
    notAnInteger: "Enter a whole number.",
    notJson: "This is not valid JSON. Text needs double quotes.",
    notAnObject: "The arguments must be a JSON object.",
  },
  {
    form: "表单",
    noArguments: "无需填写参数。",
    required: "必填",
    notSet: "不设置",
    choose: "请选择…",
    byDefault: (value) => `默认：${value}`,
    severalLines: "多行输入（Shift+Enter）",
    addItem: "添加一项",
    addFields: "填写字段",
    remove: (name) => `移除 ${name}`,
    notANumber: "请输入数字，例如 2.5。",
    notAnInteger: "请输入整数。",
    notJson: "这不是有效的 JSON。文本需要加双引号。",
    notAnObject: "参数必须是 JSON 对象。",
  },
);

export const words = { ...common, ...own };
