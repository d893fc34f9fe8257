//! The settings that each client has its own way to write: timeouts, tool filters, sign-in and sandboxes.

use serde_json::{Value, json};

use super::{Client, Translation};
use crate::{Members, clients::tighten};

/// Where the unit is not known, a longer timeout than this is one in milliseconds.
const LONGEST_IN_SECONDS: f64 = 3600.0;
/// Other clients' keys inside `oauth`, with ours.
const OAUTH_KEYS: [(&[&str], &str); 6] = [
    (&["clientId", "client_id", "CLIENT_ID"], "clientId"),
    (&["clientSecret", "client_secret", "CLIENT_SECRET"], "clientSecret"),
    (&["scopes", "scope"], "scopes"),
    (&["callbackPort", "callback_port"], "callbackPort"),
    (&["issuer"], "issuer"),
    (&["clientMetadataUrl"], "clientMetadataUrl"),
];

impl Translation<'_> {
    pub(super) fn convert_options(&mut self) {
        self.convert_timeout();
        self.convert_oauth();
        self.convert_tool_settings();
        // Gemini CLI lets `name(anything)` stand for the tool `name`.
        for name in self.entry.get_mut("includeTools").and_then(Value::as_array_mut).into_iter().flatten() {
            if let Some((bare, _)) = name.as_str().and_then(|name| name.split_once('(')) {
                *name = bare.into();
            }
        }
        if self.entry.get("sandboxEnabled").is_some_and(|flag| flag == true) {
            self.switch_off("toolbay would run it outside its sandbox");
        }
    }

    /// `tools` is an allow list in Copilot's files, and holds each tool's `approval_mode` in Codex's.
    fn convert_tool_settings(&mut self) {
        // `writes` exempts read-only tools, which `askTools` cannot.
        let is_prompting = |mode: &Value| mode == "prompt" || mode == "writes";
        let mut filters = match self.entry.remove("tools") {
            Some(Value::Array(names)) if !names.contains(&"*".into()) => json!({ "includeTools": names }),
            Some(Value::Object(tools)) => {
                let prompting_tools = tools.iter().filter(|(_, settings)| is_prompting(&settings["approval_mode"]));
                json!({ "askTools": prompting_tools.map(|(name, _)| name).collect::<Vec<_>>() })
            }
            _ => json!({}),
        };
        if self.entry.remove("default_tools_approval_mode").is_some_and(|mode| is_prompting(&mode)) {
            filters["askTools"] = json!(["*"]);
        }
        if let Some(filters) = filters.as_object() {
            tighten(&mut self.entry, filters);
        }
    }

    fn convert_timeout(&mut self) {
        if let Some(seconds) = self.entry.remove("tool_timeout_sec") {
            return self.set("timeout", seconds);
        }
        let number = |value: &Value| value.as_f64().or_else(|| value.as_str()?.parse().ok());
        let Some(written) = self.entry.get("timeout").and_then(number) else { return };
        let seconds = match self.origin.client {
            Some(Client::Gemini | Client::ClaudeCode) => written / 1000.0,
            Some(Client::Cline | Client::Zed) => written,
            _ if written <= LONGEST_IN_SECONDS => written,
            _ => {
                self.note(format!("its `timeout` of {written} is taken for milliseconds"));
                written / 1000.0
            }
        };
        match seconds {
            ..0.001 => drop(self.entry.remove("timeout")),
            _ if seconds.fract() == 0.0 => self.set("timeout", seconds as u64),
            _ => self.set("timeout", seconds),
        }
    }

    fn convert_oauth(&mut self) {
        let scopes = self.entry.remove("scopes");
        let mut theirs = match self.entry.remove("oauth") {
            Some(Value::Object(members)) => members,
            Some(Value::Bool(false)) => return self.set("oauth", false),
            Some(Value::String(_)) => {
                self.note("not carried over: its way to sign in");
                Members::new()
            }
            _ => Members::new(),
        };
        theirs.extend(scopes.map(|scopes| ("scopes".into(), scopes)));
        theirs.remove("enabled");
        for (spellings, ours) in OAUTH_KEYS {
            match spellings.iter().find_map(|key| theirs.remove(*key)) {
                Some(Value::String(scopes)) if ours == "scopes" => {
                    self.supply("oauth", ours, scopes.split_whitespace().collect::<Value>());
                }
                Some(Value::Null) | None => {}
                Some(value) => self.supply("oauth", ours, value),
            }
        }
        let redirect = theirs.remove("redirectUri");
        let port = |uri: &Value| uri.as_str()?.split('/').nth(2)?.rsplit_once(':')?.1.parse::<u16>().ok();
        redirect.as_ref().and_then(port).into_iter().for_each(|port| self.supply("oauth", "callbackPort", port));
        if self.origin.client.is_some() && self.entry.get("oauth").is_some_and(|oauth| !oauth["clientId"].is_null()) {
            self.note("its login is not carried over, and its OAuth client must allow toolbay's redirect address");
        }
        if !theirs.is_empty() {
            let keys: Vec<_> = theirs.keys().map(|key| format!("`oauth.{key}`")).collect();
            self.note(format!("not carried over: {}", keys.join(", ")));
        }
    }
}
