//! An approval as a form, for a client that is the user's own program.

use std::time::Duration;

use serde_json::json;
use toolbay_wire::Object;

use super::{Decision, Language, Request, Verdict, shown};
use crate::client::Client;

/// A faster answer came from the client program itself, which did not show the form.
const MIN_HUMAN_RESPONSE_TIME: Duration = Duration::from_secs(1);
const CHOICES: [(&str, Verdict); 3] = [("yes", Verdict::Once), ("session", Verdict::Session), ("no", Verdict::No)];

/// The params of `elicitation/create`. No field is required, so that accepting is all it takes to say yes, and none
/// has a default, which would go with a person's objection.
pub fn form(request: &Request) -> Object {
    let language = Language::of_locale();
    let offered = CHOICES.into_iter().filter(|(_, verdict)| *verdict != Verdict::Session || request.may_extend);
    let label = |verdict| match verdict {
        Verdict::Once => language.pick("Yes, this once", "允许一次"),
        Verdict::Session => language.pick("Yes, and again in this session", "本次会话内都允许"),
        Verdict::No => language.pick("No", "拒绝"),
    };
    let (names, labels): (Vec<_>, Vec<_>) = offered.map(|(name, verdict)| (name, label(verdict))).unzip();
    let title = request.question(language);
    let fields = json!({
        "decision": { "type": "string", "title": title, "enum": names, "enumNames": labels },
        "reason": { "type": "string", "title": language.pick("If no, why? The model will see it.", "拒绝的原因（模型可见）") },
    });
    let message = request.warning(language) + &request.details(language);
    Object::new().with("message", &*message).with("requestedSchema", json!({ "type": "object", "properties": fields }))
}

pub struct FormAnswer {
    pub decision: Decision,
    /// Whether no person decided: the answer was instant, or the form was dismissed.
    pub is_automatic: bool,
}

/// Whatever is not plainly a yes is a no.
pub fn parse_answer(answer: &Object, client: &Client, response_time: Duration) -> FormAnswer {
    let content = answer.object("content").unwrap_or_default();
    let reason = content.text("reason").unwrap_or_default();
    let verdict = match content.get("decision").filter(|choice| !choice.is_null()) {
        _ if !answer.get("action").is_some_and(|action| action.is_str("accept")) => Verdict::No,
        Some(choice) => {
            CHOICES.into_iter().find(|(name, _)| choice.is_str(name)).map_or(Verdict::No, |(_, verdict)| verdict)
        }
        None if reason.trim().is_empty() => Verdict::Once,
        None => Verdict::No,
    };
    let is_automatic =
        response_time < MIN_HUMAN_RESPONSE_TIME || answer.get("action").is_some_and(|action| action.is_str("cancel"));
    let name = client
        .approval_name
        .as_deref()
        .filter(|name| !name.is_empty())
        .map(|name| format!(" {}", shown(name).replace('\n', "")))
        .unwrap_or_default();
    let by = if is_automatic { format!("the client{name}") } else { format!("the user, in their client{name}") };
    FormAnswer { decision: Decision::new(verdict, by).because(&reason), is_automatic }
}
