//! Takes a server's secrets out of what it prints. Servers print their settings, above all when they fail.

use std::{path::Path, sync::LazyLock};

use serde_json::Value;
use toolbay_config::{self as config, MASK};
use toolbay_gateway::Conceal;

use crate::{resolve::expand, variables};

/// Shorter values, such as `info` and `8080`, are ordinary words too.
pub const SHORTEST_SECRET: usize = 6;

/// For a server's entry. The secrets are worked out when there is first something to hide them in.
pub fn concealer(entry: Value) -> Conceal {
    let secrets = LazyLock::new(move || secrets_of(&entry));
    Box::new(move |text| secrets.iter().fold(text.into(), |text: String, secret| text.replace(secret, MASK)))
}

/// The longest first.
fn secrets_of(entry: &Value) -> Vec<String> {
    // An error for a missing command has to show where it was looked for.
    let written = config::conceal(entry).secrets.into_iter().filter(|secret| entry["env"]["PATH"] != *secret);
    let written = written.filter_map(|secret| expand(&secret).ok());
    let mut secrets: Vec<_> = written
        .chain(variables_in(entry))
        .filter(|secret| !config::is_location(secret))
        .flat_map(|secret| forms_of(&secret))
        .collect();
    secrets.retain(|secret| secret.len() >= SHORTEST_SECRET && !config::is_location(secret));
    secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
    secrets
}

/// Their values, wherever they are used, but for paths such as `HOME`.
fn variables_in(entry: &Value) -> Vec<String> {
    let values = variables::named_in(entry).into_iter().filter_map(|name| variables::value_of(&name));
    values.filter(|value| !Path::new(value).is_absolute()).collect()
}

/// A secret may be printed a line at a time, by its telling part alone, or inside JSON.
fn forms_of(secret: &str) -> Vec<String> {
    let in_json = match serde_json::from_str(secret) {
        Ok(Value::Object(members)) => members.values().filter_map(Value::as_str).flat_map(forms_of).collect(),
        _ => Vec::new(),
    };
    let parts = secret.lines().flat_map(|line| [line.trim(), password_in(line.trim())]);
    let escaped = |part: &str| Value::from(part).to_string().trim_matches('"').to_owned();
    parts.flat_map(|part| [part.to_owned(), escaped(part)]).chain(in_json).collect()
}

/// Of `user:password`, alone or in a URL; or the token of a header.
fn password_in(secret: &str) -> &str {
    let credentials = secret.rsplit_once('@').map_or(secret, |(credentials, _)| credentials);
    credentials.rsplit([':', ' ']).next().filter(|last| !last.starts_with("//")).unwrap_or_default()
}
