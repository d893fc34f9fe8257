// What approvals say, in English and Simplified Chinese.

import { counted, number } from "../core/format.js";
import { translated } from "../core/language.js";
import { words as common } from "../core/words.js";

const own = translated(
  {
    approvalsIntro: "Commands and sensitive calls wait here until a person answers. No answer means no.",
    /** @type {(count: number) => string} */
    waitingCount: (count) => `${counted(count, "call")} waiting for your approval`,
    waiting: "Waiting",
    nothingWaiting: "Nothing is waiting.",
    recentDecisions: "Recent decisions",
    noDecisions: "No decisions yet.",
    kinds: { command: "Run this command?", file: "Read this file?", call: "Make this call?" },
    askedBy: "Asked by",
    folder: "Folder",
    options: "With",
    /** @type {(time: string) => string} */
    timeLeft: (time) => `${time} left`,
    /** @type {(lines: number, characters: number) => string} */
    textSize: (lines, characters) => `${counted(lines, "line")}, ${counted(characters, "character")}`,
    allow: "Allow",
    allowForSession: "Allow for this session",
    refuse: "Refuse",
    reason: "Reason for refusing (optional)",
    verdicts: { once: "Allowed", session: "Allowed for the session", no: "Refused" },
    decidedBy: "Decided by",
    reasonGiven: "Reason",
  },
  {
    approvalsIntro: "命令和敏感调用会在此等待人工答复，超时未答复即视为拒绝。",
    waitingCount: (count) => `${number(count)} 个调用等待你的审批`,
    waiting: "待审批",
    nothingWaiting: "没有待审批的调用。",
    recentDecisions: "最近的决定",
    noDecisions: "暂无记录。",
    kinds: { command: "允许执行该命令吗？", file: "允许读取该文件吗？", call: "允许该调用吗？" },
    askedBy: "请求方",
    folder: "目录",
    options: "参数",
    timeLeft: (time) => `剩余 ${time}`,
    textSize: (lines, characters) => `共 ${number(lines)} 行，${number(characters)} 个字符`,
    allow: "允许",
    allowForSession: "本次会话内允许",
    refuse: "拒绝",
    reason: "拒绝理由（可选）",
    verdicts: { once: "已允许", session: "本次会话内已允许", no: "已拒绝" },
    decidedBy: "决定人",
    reasonGiven: "理由",
  },
);

export const words = { ...common, ...own };
