//! Ways in which one provider wants a request that another rejects. Each is learned from the first complaint about it.

use serde_json::json;
use toolbay_wire::{Json, Object};

const REASONING: [&str; 4] = ["reasoning_content", "reasoning", "reasoning_details", "extra_content"];

const WORDS_FOR_A_FIELD: [&str; 5] = ["field", "property", "parameter", "argument", "key"];

#[derive(Clone, Copy, Default)]
pub struct Quirks {
    rejects_stream_options: bool,
    /// Recent models of OpenAI take tools on this API only with their reasoning off.
    needs_no_effort: bool,
    /// DeepSeek wants the field on every message of the model's, even one that it did not write.
    needs_reasoning: bool,
    /// The conversation began with another provider, or this one does not take back what it gave.
    rejects_reasoning: bool,
}

impl Quirks {
    /// Says whether the complaint taught anything new.
    pub fn learn(&mut self, complaint: &str) -> bool {
        let quirk = match complaint {
            _ if complaint.contains("stream_options") => &mut self.rejects_stream_options,
            _ if complaint.contains("reasoning_effort") && complaint.contains("none") => &mut self.needs_no_effort,
            _ if complaint.contains("reasoning_content")
                && ["passed back", "issing"].iter().any(|clue| complaint.contains(clue)) =>
            {
                &mut self.needs_reasoning
            }
            _ if REASONING.iter().any(|field| names_field(complaint, field)) => &mut self.rejects_reasoning,
            _ => return false,
        };
        !std::mem::replace(quirk, true)
    }

    /// Adds the messages to a request, and whatever else depends on the provider.
    pub fn complete(&self, mut request: Object, messages: &[Json]) -> Object {
        if !self.rejects_stream_options {
            request.set("stream_options", json!({ "include_usage": true }));
        }
        if self.needs_no_effort {
            request.set("reasoning_effort", "none");
        }
        request.with(
            "messages",
            Json::array(messages.iter().map(|message| self.adapt(message).unwrap_or_else(|| message.clone()))),
        )
    }

    fn adapt(&self, message: &Json) -> Option<Json> {
        let mut message = (self.needs_reasoning || self.rejects_reasoning).then(|| message.as_object())??;
        if self.rejects_reasoning {
            message.retain(|key, _| !REASONING.contains(&key));
        } else if message.get("role")?.is_str("assistant") && !message.contains(REASONING[0]) {
            message.set(REASONING[0], "(none)");
        }
        Some(message.into())
    }
}

/// A name that is also a plain word counts only in quotes, at the end of a path, or where it is called a field.
fn names_field(complaint: &str, field: &str) -> bool {
    complaint.match_indices(field).any(|(start, _)| {
        let (before, after) = (&complaint[..start], &complaint[start + field.len()..]);
        let is_marked = before.ends_with(['\'', '"', '`', '.']) && !after.starts_with(' ');
        let is_announced = WORDS_FOR_A_FIELD.iter().any(|word| before.trim_end_matches([' ', ':']).ends_with(word));
        let is_whole = !after.starts_with(|next: char| next.is_ascii_alphanumeric() || next == '_');
        is_whole && (field.contains('_') || is_marked || is_announced)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reasoning_is_held_back_only_for_a_complaint_about_the_field() {
        for (complaint, is_about_the_field) in [
            ("temperature is not supported with reasoning models", false),
            ("Unsupported parameter: 'reasoning_effort'", false),
            ("property 'reasoning' is unsupported", true),
            ("messages.2.reasoning: Extra inputs are not permitted", true),
            ("unknown field: reasoning", true),
            ("reasoning_content is not allowed", true),
        ] {
            assert_eq!(Quirks::default().learn(complaint), is_about_the_field, "{complaint}");
        }
    }
}
