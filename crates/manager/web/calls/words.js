// What the call log says, in English and Simplified Chinese.

import { counted, number } from "../core/format.js";
import { translated } from "../core/language.js";
import { words as common } from "../core/words.js";

const own = translated(
  {
    intro: "Every call, from every client and every toolbay process.",
    noCalls: "No calls yet. They appear here as they happen.",
    filters: {
      server: "Server",
      tool: "Tool",
      outcome: "Outcome",
      key: "Key",
      user: "User",
      since: "From",
      until: "Until",
    },
    any: "Any",
    exactName: "Exact name",
    toolName: "Prefix optional",
    timeLabels: { since: "From time (optional)", until: "Until time (optional)" },
    clearFilters: "Clear filters",
    live: "Live",
    showNew: "Show new calls",
    newest: "Newest",
    older: "Older",
    time: "Time",
    caller: "Caller",
    duration: "Duration",
    cause: "Cause",
    approver: "Approved by",
    sizes: "Request / result",
    kinds: { tool: "Tool", prompt: "Prompt", resource: "Resource" },
    outcomes: {
      ok: "OK",
      error: "Error",
      failed: "Failed",
      denied: "Denied",
      refused: "Refused",
      cancelled: "Cancelled",
      asking: "Asking",
    },
    /** @type {(id: string) => string} */
    callNumber: (id) => `Call ${id}`,
    noPayload: "Arguments and results are kept only where a profile's settings ask for it.",
    /** @type {(lost: number) => string} */
    gaps: (lost) => `The log has gaps: ${counted(lost, "call")} could not be recorded.`,
    /** @type {(from: string, to: string, lost: number) => string} */
    gap: (from, to, lost) => `${from} to ${to}: ${counted(lost, "call")}`,
  },
  {
    intro: "来自所有客户端、所有 toolbay 进程的每一次调用。",
    noCalls: "还没有调用记录。新的调用会实时显示在这里。",
    filters: {
      server: "服务器",
      tool: "工具",
      outcome: "状态",
      key: "密钥",
      user: "用户",
      since: "开始日期",
      until: "结束日期",
    },
    any: "全部",
    exactName: "完整名称",
    toolName: "名称，可省略前缀",
    timeLabels: { since: "开始时间（可选）", until: "结束时间（可选）" },
    clearFilters: "清除筛选",
    live: "实时更新",
    showNew: "显示新的调用",
    newest: "回到最新",
    older: "更早的记录",
    time: "时间",
    caller: "调用方",
    duration: "耗时",
    cause: "原因",
    approver: "审批人",
    sizes: "请求 / 结果大小",
    kinds: { tool: "工具", prompt: "提示词", resource: "资源" },
    outcomes: {
      ok: "成功",
      error: "报错",
      failed: "失败",
      denied: "被禁止",
      refused: "被拒绝",
      cancelled: "已取消",
      asking: "需补充",
    },
    callNumber: (id) => `调用 ${id}`,
    noPayload: "只有在配置方案中开启后，才会保存参数和结果。",
    gaps: (lost) => `日志有缺失：${number(lost)} 次调用未能记录。`,
    gap: (from, to, lost) => `${from} 至 ${to}：${number(lost)} 次调用`,
  },
);

export const words = { ...common, ...own };
