// What the Profiles page says, in English and Simplified Chinese.

import { counted, number } from "../core/format.js";
import { translated } from "../core/language.js";
import { words as common } from "../core/words.js";

const own = translated(
  {
    intro: "A profile is a set of servers and rules, served at an address of its own.",
    filter: "Filter profiles",
    newProfile: "New profile",
    nameHint: "It becomes part of the address.",
    /** @type {(count: number) => string} */
    profileCount: (count) => counted(count, "profile"),
    /** @type {(count: number) => string} */
    ruleCount: (count) => counted(count, "rule"),
    deleteConsequence: "Clients that use its address stop working. Keys bound to it lose it permanently.",
    everyServer: "All servers, including those added later (not for other users)",
    allOfMetaTool: "All from MetaTool",
    findServer: "Find a server",
    isLarge: "A client sends this whole list with every request. Search mode, below, takes a few hundred tokens.",
    mode: {
      label: "What clients list",
      hint: "In search mode a model looks tools up when it needs them. Rules still apply.",
    },
    modes: { "": "All tools", search: "Search mode: search_tools and call_tool" },
    always: { label: "Listed in search mode too", hint: "One name or pattern a line, for the tools used most." },
    searchMode: "Search mode",
    ruleList: { label: "Rules", hint: "In a pattern, * matches anything. When several match, the strictest wins." },
    pattern: "Tool or pattern",
    rule: "Rule",
    only: { label: "Keep only these tools", hint: "One name or pattern a line. Leave it empty to keep all." },
    rename: { label: "Renamed tools" },
    newName: "New name",
    describe: { label: "Rewritten descriptions" },
    newDescription: "New description",
    logPayloads: { label: "Keep arguments and results in the call log", hint: "They may hold private data." },
  },
  {
    intro: "配置方案是一组服务器和规则，拥有独立的访问地址。",
    filter: "筛选方案",
    newProfile: "新建方案",
    nameHint: "名称会成为访问地址的一部分。",
    profileCount: (count) => `${number(count)} 个方案`,
    ruleCount: (count) => `${number(count)} 条规则`,
    deleteConsequence: "使用该地址的客户端将无法使用，绑定了该方案的密钥将永久失去对它的访问权限。",
    everyServer: "全部服务器（包括以后添加的；不适用于其他用户）",
    allOfMetaTool: "MetaTool 的全部服务器",
    findServer: "查找服务器",
    isLarge: "客户端每次请求都会带上整个工具列表。改用下方的搜索模式，只需几百 token。",
    mode: { label: "客户端看到的工具", hint: "在搜索模式下，模型按需查找工具，规则照常生效。" },
    modes: { "": "全部工具", search: "搜索模式：search_tools 和 call_tool" },
    always: { label: "搜索模式下仍然列出", hint: "每行一个工具名或通配符，适合最常用的工具。" },
    searchMode: "搜索模式",
    ruleList: { label: "规则", hint: "可用 * 匹配任意内容。多条规则同时匹配时，以最严格的为准。" },
    pattern: "工具名或通配符",
    rule: "规则",
    only: { label: "只保留这些工具", hint: "每行一个工具名或通配符。留空则全部保留。" },
    rename: { label: "重命名工具" },
    newName: "新名称",
    describe: { label: "改写工具描述" },
    newDescription: "新描述",
    logPayloads: { label: "在调用日志中保存参数和结果", hint: "其中可能包含隐私数据。" },
  },
);

export const words = { ...common, ...own };
