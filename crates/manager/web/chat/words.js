// What the Chat page says, in English and Simplified Chinese.

import { number } from "../core/format.js";
import { translated } from "../core/language.js";
import { words as common } from "../core/words.js";

const own = translated(
  {
    intro: "A model works with a profile's tools, under its rules.",
    welcome: "Give it a task, such as “What is using the disk?” Commands wait for your approval.",
    ask: "Describe a task",
    message: "Message",
    keys: "Enter sends, Shift+Enter starts a line",
    send: "Send",
    stop: "Stop",
    newChat: "New chat",
    working: "Working…",
    thinking: "Thinking…",
    usingTools: "Using tools…",
    compacting: "Summarizing the older messages…",
    /** @type {(tools: number) => string} */
    searchMode: (tools) => `${number(tools)} tools would not fit, so the model now searches for the ones it needs.`,
    /** @type {(cause: string, seconds: number) => string} */
    retrying: (cause, seconds) => `Trying again in ${seconds} s: ${cause}`,
    stopped: "Stopped",
    cutOff: "The turn ended before this call did.",
    callSucceeded: "Done",
    callFailed: "Failed",
    chatGone: "toolbay no longer has this chat. Your next message starts a new one, without what was said above.",
    /** @type {(input: number, output: number) => string} */
    usage: (input, output) => `${number(input)} tokens in, ${number(output)} out`,
    /** @type {(count: number) => string} */
    chatTokens: (count) => `${number(count)} tokens in this chat`,

    /** @type {(tool: string) => string} */
    asks: (tool) => `${tool} asks`,
    yourAnswer: "Your answer",
    answer: "Answer",
    decline: "Decline",
    answers: { accept: "Answered.", decline: "Declined.", none: "Not answered." },

    model: "Model",
    needsModel: "Set up a model to start chatting.",
    keyAnew: "The saved key is not sent to a new address. Type the key again, or clear it.",
    captions: {
      baseUrl: {
        label: "Base URL",
        hint: "Any OpenAI-compatible API: MiniMax, OpenAI, DeepSeek, Gemini, Ollama, vLLM or llama.cpp. The next message goes there, with the chat so far.",
      },
      model: { label: "Model name" },
      apiKey: { label: "API key", hint: "Or ${NAME} for a variable. A local model needs none." },
      temperature: { label: "Temperature" },
      contextWindow: { label: "Context window in tokens" },
      instructions: { label: "Instructions", hint: "Added to the system prompt." },
    },
  },
  {
    intro: "模型在配置方案的规则约束下使用其中的工具。",
    welcome: "交给它一个任务，比如“磁盘空间被什么占用了？”执行命令前会先请你审批。",
    ask: "描述一个任务",
    message: "消息",
    keys: "Enter 发送，Shift+Enter 换行",
    send: "发送",
    stop: "停止",
    newChat: "新对话",
    working: "处理中…",
    thinking: "思考中…",
    usingTools: "正在调用工具…",
    compacting: "正在总结较早的消息…",
    searchMode: (tools) => `${number(tools)} 个工具无法全部放入上下文，模型将改为按需搜索。`,
    retrying: (cause, seconds) => `${seconds} 秒后重试：${cause}`,
    stopped: "已停止",
    cutOff: "此调用尚未完成，本轮对话就已结束。",
    callSucceeded: "完成",
    callFailed: "失败",
    chatGone: "toolbay 已不再保留此对话。下一条消息会开启新对话，不包含以上内容。",
    usage: (input, output) => `输入 ${number(input)} token，输出 ${number(output)} token`,
    chatTokens: (count) => `本次对话共 ${number(count)} token`,

    asks: (tool) => `${tool} 向你提问`,
    yourAnswer: "你的回答",
    answer: "回答",
    decline: "拒绝回答",
    answers: { accept: "已回答。", decline: "已拒绝回答。", none: "未回答。" },

    model: "模型",
    needsModel: "设置好模型后即可开始对话。",
    keyAnew: "已保存的密钥不会发往新地址。请重新输入密钥，或将其清空。",
    captions: {
      baseUrl: {
        label: "接口地址",
        hint: "任何兼容 OpenAI 的接口均可：MiniMax、OpenAI、DeepSeek、Gemini、Ollama、vLLM 或 llama.cpp。下一条消息会连同此前的对话一起发往该地址。",
      },
      model: { label: "模型名称" },
      apiKey: { label: "API 密钥", hint: "也可写 ${NAME} 引用环境变量。本地模型无需填写。" },
      temperature: { label: "温度" },
      contextWindow: { label: "上下文长度（token）" },
      instructions: { label: "附加指令", hint: "会追加到系统提示词中。" },
    },
  },
);

export const words = { ...common, ...own };
