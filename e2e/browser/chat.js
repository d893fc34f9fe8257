// Chatting with a scripted model.

import assert from "node:assert/strict";
import { EventEmitter, once } from "node:events";
import { check, eventually } from "./harness.js";
import { Model } from "./model.js";
import { FIXTURE, MARKUP, openScene } from "./scene.js";

const API_KEY = "sk-0123456789abcdef";

export async function checkChat() {
  const model = new Model();
  const baseUrl = await model.start();
  const { visitor, page, close } = await openScene("chat", {
    mcpServers: { fixture: FIXTURE, devops: { builtin: "devops" } },
  });
  const box = visitor.setting("Message");
  const reply = page.locator(".reply").last();
  const cue = new EventEmitter();
  const lastRequest = () => model.requests[model.requests.length - 1];
  await visitor.goTo("Chat");

  /** @type {(message: string, ...replies: import("./model.js").Piece[][]) => Promise<void>} */
  async function say(message, ...replies) {
    model.replies = replies;
    await box.fill(message);
    await visitor.press("Send");
  }

  await check("chat: with no model, a form sets one", async () => {
    await visitor.sees("Set up a model");
    await visitor.setting("Base URL").fill(baseUrl);
    await visitor.setting("Model name").fill("scripted");
    await visitor.setting("API key").fill(API_KEY);
    await visitor.press("Save");
    await box.waitFor();
  });

  await check("chat: the Enter that ends a composition does not send", async () => {
    await box.fill("你好");
    await box.dispatchEvent("keydown", { key: "Enter", isComposing: true });
    assert.equal(await box.inputValue(), "你好");
  });

  await check("chat: text shows as it comes, and the turn goes on behind another page", async () => {
    model.replies = [["**Ahoy** there", once(cue, "go on"), ", sailor."]];
    await box.press("Enter");
    await visitor.reads(reply.locator("strong"), ["Ahoy"]);
    await visitor.goTo("Keys");
    cue.emit("go on");
    await eventually(() => assert.ok(!lastRequest().isOpen));
    await visitor.goTo("Chat");
    await visitor.sees("there, sailor.");
    await visitor.sees("1,200 tokens in, 34 out");
    assert.equal(lastRequest().authorization, `Bearer ${API_KEY}`);
  });

  await check("chat: markup stays text, and only a web link is a link", async () => {
    await say("Links?", [
      `See ${MARKUP} ![picture](/logo) [bad](javascript:alert(1)) [here](/api) [good](https://example.com/)`,
    ]);
    await visitor.reads(reply.getByRole("link"), ["good"]);
    assert.equal(await reply.getByRole("link").getAttribute("rel"), "noopener noreferrer");
    assert.ok((await reply.innerText()).includes(MARKUP));
    assert.equal(await reply.locator("img").count(), 0);
  });

  await check("chat: a command is approved in place, and its line opens to the result", async () => {
    await say("Run it", [{ tool: "devops__run_shell_command", arguments: { command: "echo $((6*7))" } }], ["It ran."]);
    await visitor.press("Allow");
    await visitor.sees("It ran.");
    await reply.locator("summary").click();
    await reply.getByText(/stdout:\s+42/).waitFor();
  });

  await check("chat: a server's question is a form", async () => {
    await say(
      "Sign up",
      [{ tool: "fixture__test_elicitation", arguments: { message: "Who are you?" } }],
      ["Signed up."],
    );
    await visitor.field("username").fill("ada");
    await visitor.field("email").fill("ada@example.com");
    // The response to the answer is delayed until the turn has ended.
    const delayResponse = async (/** @type {import("playwright-core").Route} */ route) => {
      const response = await route.fetch();
      await reply.getByText("tokens in").waitFor();
      await route.fulfill({ response });
    };
    await page.route(/\/answer$/, delayResponse, { times: 1 });
    await visitor.press("Answer");
    await visitor.sees("Signed up.");
    await visitor.reads(reply.locator(".question > .hint"), ["Answered."]);
    await visitor.waitForFocus(".question");
    assert.match(String(lastRequest().messages.at(-1)?.content), /ada@example\.com/);
  });

  await check("chat: Stop ends the model's request, and the conversation goes on", async () => {
    await say("Go on for ever", ["Once upon a time", once(cue, "never")]);
    await visitor.sees("Once upon a time");
    await visitor.press("Stop");
    await eventually(() => assert.ok(!lastRequest().isOpen));
    await say("Still there?", ["Still here."]);
    await visitor.sees("Still here.");
    assert.ok(lastRequest().messages.some(({ content }) => content === "你好"));
  });

  await check("chat: a key that is saved during the chat is used by the next turn", async () => {
    await visitor.press("Model");
    await visitor.setting("API key").fill("sk-second");
    await visitor.press("Save");
    await visitor.waitForFocus(".composer");
    await say("And now?", ["Changed."]);
    await visitor.sees("Changed.");
    assert.equal(lastRequest().authorization, "Bearer sk-second");
  });

  await check("chat: a new chat starts from nothing", async () => {
    await visitor.press("New chat");
    await say("Hello", ["Fresh."]);
    await visitor.reads(page.locator(".markdown"), ["Fresh."]);
    assert.deepEqual(
      lastRequest().messages.map(({ role }) => role),
      ["system", "user"],
    );
  });

  // A message may come before toolbay has noticed Stop.
  await close(409);
  model.stop();
}
