//! What happens in a turn, in the order in which it happens.

use std::time::Duration;

use serde_json::json;
use tokio::sync::{mpsc, oneshot};
use toolbay_reply::{Shown, Usage};
use toolbay_wire::{Json, Object};

pub enum Event {
    /// The model is being asked. Any text so far is complete.
    Step(u32),
    /// The model is reasoning, which is kept from the answer.
    Thinking,
    Text(String),
    /// The text of this step so far was reasoning, or the reply to a truncated prompt, and is no part of the answer.
    Void,
    ToolCall {
        id: String,
        name: String,
        arguments: Json,
    },
    /// `text` is what the model gets.
    ToolResult {
        id: String,
        name: String,
        text: String,
        is_error: bool,
        duration: Duration,
    },
    Question(Question),
    /// The text of this step so far is void.
    Retry {
        cause: String,
        pause: Duration,
    },
    /// Old messages are being replaced by a summary.
    Compacting {
        messages: usize,
    },
    /// So many tools would not fit, so from now on the model searches for them.
    SearchMode {
        tools: usize,
    },
    /// Something went wrong that the turn can do without.
    Warning(String),
    Usage(Usage),
    End(Outcome),
}

/// A server's question for the user. Dropping it cancels the question.
pub struct Question {
    pub tool: String,
    /// The params of `elicitation/create`.
    pub params: Object,
    /// Takes its result.
    pub answer: oneshot::Sender<Object>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    Answered(String),
    /// The provider would not take the key.
    KeyRejected(String),
    Failed(String),
    Interrupted,
}

impl Outcome {
    /// Why the task was not finished.
    pub fn problem(&self) -> Option<&str> {
        match self {
            Self::Answered(_) => None,
            Self::KeyRejected(cause) | Self::Failed(cause) => Some(cause),
            Self::Interrupted => Some("interrupted"),
        }
    }
}

impl Event {
    /// As `--json` prints it.
    pub fn to_json(&self) -> Json {
        let (kind, members) = match self {
            Self::Step(number) => ("step", json!({ "step": number })),
            Self::Thinking => ("thinking", json!({})),
            Self::Text(text) => ("text", json!({ "text": text })),
            Self::Void => ("void", json!({})),
            Self::ToolCall { id, name, .. } => ("tool_call", json!({ "id": id, "name": name })),
            Self::ToolResult { id, name, text, is_error, duration } => {
                let ms = duration.as_micros() as f64 / 1000.0;
                ("tool_result", json!({ "id": id, "name": name, "text": text, "is_error": is_error, "ms": ms }))
            }
            Self::Question(question) => {
                ("question", json!({ "name": question.tool, "message": question.params.text("message") }))
            }
            Self::Retry { cause, pause } => ("retry", json!({ "cause": cause, "seconds": pause.as_secs_f64() })),
            Self::Compacting { messages } => ("compacting", json!({ "messages": messages })),
            Self::SearchMode { tools } => ("search_mode", json!({ "tools": tools })),
            Self::Warning(message) => ("warning", json!({ "message": message })),
            Self::Usage(usage) => ("usage", json!({ "input_tokens": usage.input, "output_tokens": usage.output })),
            Self::End(Outcome::Answered(answer)) => ("answer", json!({ "text": answer })),
            Self::End(outcome) => ("error", json!({ "message": outcome.problem() })),
        };
        let mut event = Object::new().with("type", kind);
        members.as_object().into_iter().flatten().for_each(|(key, value)| event.set_named(key, value.clone()));
        if let Self::ToolCall { arguments, .. } = self {
            event.set("arguments", arguments.clone());
        }
        event.into()
    }
}

impl From<Shown> for Event {
    fn from(shown: Shown) -> Self {
        match shown {
            Shown::Thinking => Self::Thinking,
            Shown::Text(text) => Self::Text(text),
            Shown::Void => Self::Void,
        }
    }
}

/// Where events go, if anywhere. Whoever listens sets the pace.
#[derive(Clone, Copy)]
pub(crate) struct Events<'a>(pub Option<&'a mpsc::Sender<Event>>);

impl Events<'_> {
    pub async fn emit(self, event: Event) {
        if let Some(sender) = self.0 {
            let _nobody_listens = sender.send(event).await;
        }
    }

    pub async fn emit_all(self, events: impl IntoIterator<Item = Event>) {
        for event in events {
            self.emit(event).await;
        }
    }
}
