// What the Tools page says, in English and Simplified Chinese.

import { counted, number } from "../core/format.js";
import { translated } from "../core/language.js";
import { words as common } from "../core/words.js";

const own = translated(
  {
    kinds: { tools: "Tools", prompts: "Prompts", resources: "Resources" },
    filter: "Filter by name or description",
    rule: "Rule",
    anyRule: "Any rule",
    order: "Order",
    orders: { listed: "As listed", cost: "Costliest" },
    /** @type {(cost: import("./cost.js").Cost) => string} */
    toolTally: ({ tools, denied }) => `${counted(tools, "tool")}${denied ? `, ${number(denied)} denied` : ""}`,
    /** @type {(part: number, whole: number) => string} */
    tokenShare: (part, whole) => `${number(part)} of ${counted(whole, "token")}`,
    /** @type {(tokens: number, inFull: number, saving: number) => string} */
    searchCost: (tokens, inFull, saving) =>
      `${counted(tokens, "token")} in search mode, ${saving ? `${saving}% less than` : "against"} ${number(inFull)} in full`,
    suggestSearch: "Search mode would take a few hundred tokens",
    trySearch: "Try a search as a model would",
    searchIntro: "A model finds this profile's tools with search_tools, and runs them with call_tool.",
    whatToDo: "What to do, such as: create a pull request",
    listed: "Listed",
    withheld: "Withheld",
    counts: {
      prompts: (/** @type {number} */ count) => counted(count, "prompt"),
      resources: (/** @type {number} */ count) => counted(count, "resource"),
    },
    none: {
      prompts: "No server in this profile offers prompts.",
      resources: "No server in this profile offers resources.",
    },
    /** @type {(profile: string) => string} */
    noSuchProfile: (profile) => `There is no profile named ${profile}.`,
    /** @type {(profile: string) => string} */
    openProfile: (profile) => `Show the tools of ${profile}`,
    noTools: "No tools here yet.",
    seeServers: "See how the servers are doing",
    readOnly: "Read-only",
    destructive: "Destructive",
    idempotent: "Idempotent",
    openWorld: "Reaches outside",
    definition: "Definition",

    deniedHere: "Clients of this profile can neither list nor call the tool.",
    stillWins: "Saved, but a stricter rule still wins. ",
    /** @type {(pattern: string, rule: string) => string} */
    ruledBy: (pattern, rule) => `The pattern ${pattern} sets this tool to “${rule}”. `,
    leftOut: "The profile keeps only certain tools, and this is not one of them. ",
    inactiveInMetaTool: "This tool is switched off in MetaTool.",
    editProfile: "Edit the profile",
    byServer: {
      pin: { why: "Its server is pinned, and this tool is new or has changed. ", link: "Review the change" },
      includeTools: {
        why: "Its server offers only certain tools, and this is not one of them. ",
        link: "Edit the server",
      },
      excludeTools: { why: "Its server is set never to offer this tool. ", link: "Edit the server" },
      askTools: { why: "Its server requires approval for this tool. ", link: "Edit the server" },
    },
    reword: "Rename or describe",
    /** @type {(profile: string) => string} */
    rewordIn: (profile) => `How clients of ${profile} see this tool`,
    description: "Description",
    renameHint: "Letters, digits, _ and -. Leave it empty for the usual name.",
    describeHint: "A shorter one saves tokens in every request. Leave it empty for the server's own.",

    run: "Run",
    running: "Running…",
    awaitingApproval: "Waiting for approval. Answer in the terminal, or on the card below.",
    cancelled: "Cancelled.",
    succeeded: "Done",
    failed: "Error",
    content: "Content",
    structured: "Structured",
    rawJson: "Raw JSON",
    noContent: "No content came back.",
    image: "An image from the server",
  },
  {
    kinds: { tools: "工具", prompts: "提示词", resources: "资源" },
    filter: "按名称或描述筛选",
    rule: "规则",
    anyRule: "全部规则",
    order: "排序",
    orders: { listed: "默认顺序", cost: "开销最大" },
    toolTally: ({ tools, denied }) => `${number(tools)} 个工具${denied ? `，另有 ${number(denied)} 个被禁止` : ""}`,
    tokenShare: (part, whole) => `${number(part)} / ${number(whole)} token`,
    searchCost: (tokens, inFull, saving) =>
      `搜索模式 ${number(tokens)} token，全部列出需 ${number(inFull)}${saving ? `，节省 ${saving}%` : ""}`,
    suggestSearch: "改用搜索模式只需几百 token",
    trySearch: "像模型一样试着搜索",
    searchIntro: "模型通过 search_tools 查找此方案中的工具，再用 call_tool 调用。",
    whatToDo: "要做什么，例如：创建拉取请求",
    listed: "始终列出",
    withheld: "已暂扣",
    counts: { prompts: (count) => `${number(count)} 个提示词`, resources: (count) => `${number(count)} 个资源` },
    none: { prompts: "此方案中的服务器都没有提供提示词。", resources: "此方案中的服务器都没有提供资源。" },
    noSuchProfile: (profile) => `没有名为 ${profile} 的配置方案。`,
    openProfile: (profile) => `查看 ${profile} 方案的工具`,
    noTools: "暂无工具。",
    seeServers: "查看服务器状态",
    readOnly: "只读",
    destructive: "有破坏性",
    idempotent: "幂等",
    openWorld: "访问外部",
    definition: "完整定义",

    deniedHere: "此方案的客户端既看不到也无法调用该工具。",
    stillWins: "已保存，但仍以更严格的规则为准。",
    ruledBy: (pattern, rule) => `规则 ${pattern} 将此工具设为“${rule}”。`,
    leftOut: "此方案只保留指定的工具，该工具不在其中。",
    inactiveInMetaTool: "此工具已在 MetaTool 中停用。",
    editProfile: "编辑配置方案",
    byServer: {
      pin: { why: "所属服务器已锁定，而此工具是新增的或有变更。", link: "审核变更" },
      includeTools: { why: "所属服务器只提供指定的工具，该工具不在其中。", link: "编辑服务器" },
      excludeTools: { why: "所属服务器已设置为不提供此工具。", link: "编辑服务器" },
      askTools: { why: "所属服务器要求此工具的调用经过审批。", link: "编辑服务器" },
    },
    reword: "修改名称或描述",
    rewordIn: (profile) => `此工具在 ${profile} 方案中的名称和描述`,
    description: "描述",
    renameHint: "可用字母、数字、_ 和 -。留空则恢复原名。",
    describeHint: "描述越短，每次请求越省 token。留空则使用服务器自带的描述。",

    run: "运行",
    running: "运行中…",
    awaitingApproval: "等待审批。请在终端或下方卡片中答复。",
    cancelled: "已取消。",
    succeeded: "完成",
    failed: "出错",
    content: "内容",
    structured: "结构化",
    rawJson: "原始 JSON",
    noContent: "没有返回任何内容。",
    image: "服务器返回的图片",
  },
);

export const words = { ...common, ...own };
