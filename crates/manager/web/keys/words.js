// What the Keys page says, in English and Simplified Chinese.

import { translated } from "../core/language.js";
import { words as common } from "../core/words.js";

const MAX_LISTED_SERVERS = 12;

/** @type {(names: string[], separator: string) => string} */
const listNames = (names, separator) =>
  names.slice(0, MAX_LISTED_SERVERS).join(separator) +
  (names.length > MAX_LISTED_SERVERS ? ` +${names.length - MAX_LISTED_SERVERS}` : "");

const own = translated(
  {
    intro: "A client needs a key to connect over HTTP. Give each its own, so that you can revoke it alone.",
    noKeys: "No keys yet.",
    newKey: "New key",
    nameHint: "Where it will be used. The call log shows it.",
    created: "Created",
    expires: "Expires",
    lifetimes: { "": "Never", "1d": "In a day", "30d": "In 30 days", "90d": "In 90 days", "365d": "In a year" },
    perMinute: "Requests a minute",
    atOnce: "Requests at once",
    usualLimit: "As in the config",
    allProfiles: "All",
    /** @type {(servers: string[]) => string} */
    reaches: (servers) => (servers.length ? `Reaches ${listNames(servers, ", ")}` : "Reaches no server"),
    reachHint: "Another user reaches only their memory, and the servers that are ticked by name in their profile.",
    profilesHint: "With none ticked, your own key reaches all, and another user's only default.",
    adminFlag: { label: "Admin", hint: "Opens this manager, and so can run commands. No client needs it." },
    readConfigFlag: {
      label: "Reads the config",
      hint: "Fetches the server list, secrets included, to run it on another machine.",
    },
    states: { expired: "Expired", invalid: "Invalid", revoked: "Revoked" },
    /** @type {(name: string) => string} */
    deletedProfile: (name) => `${name} (deleted)`,
    keyId: "ID",
    revoke: "Revoke",
    /** @type {(name: string) => string} */
    revokeNamed: (name) => `Revoke ${name}?`,
    revokeConsequence: "It stops working at once, and its calls are ended. This cannot be undone.",
    yourKey: "Your new key",
    shownOnce: "Copy it now. It is stored only as a hash, and cannot be shown again.",
    done: "Done",
    connect: "Connect a client",
    addTo: "Add this to ",
    runThis: "Run this in a terminal",
    stdioNote: "This client starts toolbay itself, as its owner and with no key, so it must be on the same machine.",
    bridgeNote: "This client can only start commands, so “toolbay stdio --url” connects it with the key.",
    installNote: "Install toolbay on the client's machine, and set “command” to its full path there.",
    cacheNote: "toolbay runs from a cache, so this path will not last. Run “toolbay connect claude-desktop” instead.",
  },
  {
    intro: "客户端通过 HTTP 连接时需要密钥。建议每个客户端单独一个，便于分别吊销。",
    noKeys: "还没有密钥。",
    newKey: "新建密钥",
    nameHint: "写明用在哪里，调用日志中会显示此名称。",
    created: "创建时间",
    expires: "有效期",
    lifetimes: { "": "永久", "1d": "1 天", "30d": "30 天", "90d": "90 天", "365d": "1 年" },
    perMinute: "每分钟请求数",
    atOnce: "并发请求数",
    usualLimit: "沿用配置",
    allProfiles: "全部",
    reaches: (servers) => (servers.length ? `可访问：${listNames(servers, "、")}` : "无法访问任何服务器"),
    reachHint: "其他用户只能使用自己的记忆，以及其方案中逐个勾选的服务器。",
    profilesHint: "都不勾选时，你自己的密钥可访问全部方案，其他用户的只能访问 default。",
    adminFlag: { label: "管理员", hint: "可登录本管理页面，因而能执行命令。客户端不需要此权限。" },
    readConfigFlag: { label: "可读取配置", hint: "可获取服务器列表（含机密信息），以便在其他机器上运行。" },
    states: { expired: "已过期", invalid: "已失效", revoked: "已吊销" },
    deletedProfile: (name) => `${name}（已删除）`,
    keyId: "ID",
    revoke: "吊销",
    revokeNamed: (name) => `吊销 ${name}？`,
    revokeConsequence: "密钥会立即失效，进行中的调用也会中止。此操作无法撤销。",
    yourKey: "新密钥已创建",
    shownOnce: "请立即复制。系统只保存其哈希值，之后无法再次查看。",
    done: "完成",
    connect: "连接客户端",
    addTo: "将以下内容添加到 ",
    runThis: "在终端中运行",
    stdioNote: "此客户端会自行启动 toolbay，以所有者身份运行且不使用密钥，因此必须在同一台机器上。",
    bridgeNote: "此客户端只能启动命令，因此由“toolbay stdio --url”使用密钥代为连接。",
    installNote: "请在客户端所在的机器上安装 toolbay，并把“command”改为它的完整路径。",
    cacheNote: "toolbay 正从缓存目录运行，此路径随时可能失效。请改为运行“toolbay connect claude-desktop”。",
  },
);

export const words = { ...common, ...own };
