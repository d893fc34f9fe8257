// What the Documents page says, in English and Simplified Chinese.

import { counted, number } from "../core/format.js";
import { translated } from "../core/language.js";
import { words as common } from "../core/words.js";

const own = translated(
  {
    intro: "Runbooks, notes and logs that models can search, by keyword and by meaning.",
    searchDocuments: "Ask a question, or paste an error",
    modes: { hybrid: "By keyword and meaning", keyword: "Keywords only" },
    showAround: "Show the text around it",
    passageGone: "This passage has changed or been removed since the search. Search again to see the current text.",
    incomplete: "The results may be incomplete",
    /** @type {(first: number, last: number) => string} */
    lines: (first, last) => `lines ${first}–${last}`,
    /** @type {(page: number) => string} */
    page: (page) => `page ${page}`,
    index: "Index",
    refresh: "Refresh and report",
    notRefreshed:
      "The index follows changes by itself. Refresh it to see what it holds and which files could not be read. The first run may download a model of 90 MB or more.",
    indexing: "Indexing…",
    files: "Files",
    passages: "Passages",
    embedded: "With vectors",
    model: "Model",
    /** @type {(count: number) => string} */
    unreadCount: (count) => `${counted(count, "file")} could not be read`,
    folders: "Folders",
    noFolders: "No folder is set yet. Name one below to make its documents searchable.",
    paths: {
      label: "Folders or files to index",
      hint: "One a line. Whoever may call this server can read all that is in them.",
    },
  },
  {
    intro: "可供模型按关键词和语义搜索的运维手册、笔记和日志。",
    searchDocuments: "输入问题，或粘贴报错信息",
    modes: { hybrid: "关键词 + 语义", keyword: "仅关键词" },
    showAround: "显示上下文",
    passageGone: "搜索之后，这段内容已被修改或删除。请重新搜索以查看最新内容。",
    incomplete: "搜索结果可能不完整",
    lines: (first, last) => `第 ${first}–${last} 行`,
    page: (page) => `第 ${page} 页`,
    index: "索引",
    refresh: "刷新并查看报告",
    notRefreshed:
      "索引会自动跟随文件变化。刷新后可查看索引内容，以及哪些文件无法读取。首次运行可能需要下载 90 MB 以上的模型。",
    indexing: "正在建立索引…",
    files: "文件",
    passages: "段落",
    embedded: "已向量化",
    model: "模型",
    unreadCount: (count) => `${number(count)} 个文件无法读取`,
    folders: "文件夹",
    noFolders: "还没有设置文件夹。在下方填写后，其中的文档就可以搜索了。",
    paths: { label: "要索引的文件夹或文件", hint: "每行一个。能调用此服务器的人都可以读到其中的全部内容。" },
  },
);

export const words = { ...common, ...own };
