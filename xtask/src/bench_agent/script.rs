//! What the scripted model says at each step, and what it must have been sent by then.

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

pub const MODEL: &str = "scripted";
pub const TASK: &str = "Echo each text that you think of, then say so.";
pub const ANSWER: &str = "Every text came back.";

/// `steps` calls of `echo`, one a turn, and then the answer.
#[derive(Clone, Copy)]
pub struct Script {
    pub tools: usize,
    pub steps: usize,
}

impl Script {
    pub fn requests(self) -> usize {
        self.steps + 1
    }

    /// The events of a response, in the pieces in which OpenAI streams one.
    pub fn events(self, step: usize) -> String {
        let (opening, content, finish_reason) = if step < self.steps {
            let function = json!({ "name": "rig__echo", "arguments": "" });
            let call = json!({ "index": 0, "id": call_id(step), "type": "function", "function": function });
            let arguments = json!({ "arguments": json!({ "text": text(step) }).to_string() });
            let rest = json!({ "tool_calls": [{ "index": 0, "function": arguments }] });
            (json!({ "role": "assistant", "content": null, "tool_calls": [call] }), rest, "tool_calls")
        } else {
            (json!({ "role": "assistant", "content": "" }), json!({ "content": ANSWER }), "stop")
        };
        let chunk = |choices: Value, usage: Value| {
            let chunk = json!({
                "id": format!("chatcmpl-{step}"), "object": "chat.completion.chunk", "created": 0, "model": MODEL,
                "choices": choices, "usage": usage,
            });
            format!("data: {chunk}\n\n")
        };
        let delta = |delta: Value, finish_reason: Option<&str>| {
            chunk(json!([{ "index": 0, "delta": delta, "finish_reason": finish_reason }]), Value::Null)
        };
        let usage = json!({ "prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 120 });
        let deltas = [delta(opening, None), delta(content, None), delta(json!({}), Some(finish_reason))];
        deltas.concat() + &chunk(json!([]), usage) + "data: [DONE]\n\n"
    }

    /// A request has to ask for a stream, list every tool, and hold the result of every call so far.
    pub fn check(self, step: usize, request: &[u8]) -> Result<()> {
        let request: Value = serde_json::from_slice(request)?;
        ensure!(
            request["stream"] == true && request["stream_options"]["include_usage"] == true,
            "no stream with usage"
        );
        let tools = request["tools"].as_array().map_or(0, Vec::len);
        ensure!(tools == self.tools, "{tools} tools, not {}", self.tools);

        let messages = request["messages"].as_array().context("no messages")?;
        let turns: Vec<_> = messages.windows(2).filter(|pair| pair[1]["role"] == "tool").collect();
        ensure!(turns.len() == step, "{} results, not {step}", turns.len());
        for (earlier, turn) in turns.into_iter().enumerate() {
            let (id, call, result) = (call_id(earlier), &turn[0]["tool_calls"][0], &turn[1]);
            // A result is a string or a list of blocks.
            let content = result["content"].get(0).map_or(&result["content"], |block| &block["text"]);
            ensure!(
                call["id"] == id && result["tool_call_id"] == id && *content == text(earlier),
                "{call} got {result}"
            );
        }
        Ok(())
    }
}

fn call_id(step: usize) -> String {
    format!("call_{step}")
}

fn text(step: usize) -> String {
    format!("This is the text of step {step}.")
}
