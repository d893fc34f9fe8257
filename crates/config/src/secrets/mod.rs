//! An entry of the config as it may be shown: with a mask for each secret, which stands for it when the entry comes back.

mod locations;
mod spans;

use serde_json::Value;

pub use self::locations::is_location;
use self::spans::Finder;
use crate::{Members, as_text, oauth};

pub const MASK: &str = "••••••••";
const MASK_CHARACTER: char = '•';
/// Unlike a single bullet, this is in no ordinary value.
const MASK_FRAGMENT: &str = "••";

/// Whatever is under any other key is a secret whole: `env` and `headers`, but also a key that only some other client knows.
const PLAIN_KEYS: &str = "type builtin disabled prefix protocol timeout scope lazy description cwd roots paths file \
                          includeTools excludeTools askTools \
                          embedding_model model provider temperature instructions context_window max_steps \
                          idleTimeout MCP_APPROVAL_MODE autoApprove alwaysAllow";
/// These are needed to tell what a server is, but may have a secret somewhere inside.
const MIXED_KEYS: &str = "command args url allow base_url embedding hf_endpoint HF_ENDPOINT";

pub struct Concealed {
    pub entry: Value,
    /// What the masks stand for. Variables in them are not expanded.
    pub secrets: Vec<String>,
}

pub fn conceal(entry: &Value) -> Concealed {
    let (mut entry, mut secrets) = (entry.clone(), Vec::new());
    for (key, value) in entry.as_object_mut().into_iter().flatten() {
        conceal_member(key, value, &mut secrets);
    }
    Concealed { entry, secrets }
}

/// Puts the secrets of `entry` in place of the masks in a patch of it.
pub fn reveal(patch: &mut Members, entry: &Value) -> Result<(), String> {
    let shown = conceal(entry).entry;
    for (key, value) in patch {
        if !is_listed(key, PLAIN_KEYS) && has_edited_mask(value, &shown[key]) {
            return Err(format!(
                "`{key}` contains a mask ({MASK}) that was edited or moved: leave it unchanged, or replace it with the \
                 whole secret"
            ));
        }
        let sent = value.clone();
        let is_restored = restore(value, &entry[key], &shown[key]).is_some();
        // Moving a secret to where it is not taken for one would have it shown.
        let mut shown_next = value.clone();
        conceal_member(key, &mut shown_next, &mut Vec::new());
        if !is_restored || !keeps_masks(&sent, &shown_next) {
            return Err(format!("`{key}` has a hidden part, and has changed around it: type that secret again"));
        }
    }
    Ok(())
}

fn is_listed(key: &str, keys: &str) -> bool {
    keys.split_whitespace().any(|known| known == key)
}

/// Returns `true` if a string in `sent` is not in `shown` and contains what remains of a mask.
fn has_edited_mask(sent: &Value, shown: &Value) -> bool {
    match sent {
        Value::Object(members) => members.iter().any(|(key, member)| has_edited_mask(member, &shown[key])),
        Value::Array(items) => {
            let is_new = |item: &&Value| shown.as_array().is_none_or(|shown_items| !shown_items.contains(item));
            items.iter().filter(is_new).any(|item| has_edited_mask(item, shown))
        }
        Value::String(text) if sent != shown => {
            text.contains(MASK_FRAGMENT) || (text.contains(MASK_CHARACTER) && has_mask(shown))
        }
        _ => false,
    }
}

fn conceal_member(key: &str, value: &mut Value, secrets: &mut Vec<String>) {
    if is_listed(key, MIXED_KEYS) {
        conceal_parts(value, &mut Finder::default(), secrets);
    } else if let ("oauth", Value::Object(members)) = (key, &mut *value) {
        let hidden = members.iter_mut().filter(|(key, _)| !oauth::PLAIN_KEYS.contains(&key.as_str()));
        hidden.for_each(|(_, member)| conceal_whole(member, secrets));
    } else if !is_listed(key, PLAIN_KEYS) {
        conceal_whole(value, secrets);
    }
}

fn conceal_whole(value: &mut Value, secrets: &mut Vec<String>) {
    match value {
        Value::Null | Value::Bool(_) => {}
        Value::Array(items) => items.iter_mut().for_each(|item| conceal_whole(item, secrets)),
        Value::Object(members) => {
            let members = members.iter_mut().filter(|(key, _)| *key != "MCP_APPROVAL_MODE");
            members.for_each(|(_, member)| conceal_whole(member, secrets));
        }
        Value::String(_) | Value::Number(_) => {
            let text = as_text(value);
            let credential = spans::without_scheme(&text);
            if !spans::is_only_variables(credential) {
                *value = MASK.into();
            }
            secrets.push(credential.into());
        }
    }
}

fn conceal_parts(value: &mut Value, finder: &mut Finder, secrets: &mut Vec<String>) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| conceal_parts(item, finder, secrets)),
        Value::String(_) | Value::Number(_) => {
            let mut text = as_text(value);
            for span in finder.secrets_in(&text).into_iter().rev() {
                secrets.push(text[span.clone()].into());
                if !spans::is_only_variables(&text[span.clone()]) {
                    text.replace_range(span, MASK);
                    *value = text.clone().into();
                }
            }
        }
        _ => conceal_whole(value, secrets),
    }
}

fn has_mask(value: &Value) -> bool {
    as_text(value).contains(MASK)
}

/// Nothing if a mask matches none of what was shown.
fn restore(sent: &mut Value, own: &Value, shown: &Value) -> Option<()> {
    match sent {
        _ if !has_mask(sent) => {}
        _ if sent == shown => *sent = own.clone(),
        Value::Object(members) => {
            members.iter_mut().try_for_each(|(key, member)| restore(member, &own[key], &shown[key]))?;
        }
        Value::Array(items) => {
            let (before, shown) = (items.clone(), shown.as_array()?);
            for (index, item) in items.iter_mut().enumerate().filter(|(_, item)| has_mask(item)) {
                *item = own[origin(index, &before, shown)?].clone();
            }
        }
        _ => return None,
    }
    Some(())
}

/// Which of the shown items a sent one is. Bare masks are told apart by the flag before them, or else by their order.
fn origin(index: usize, sent: &[Value], shown: &[Value]) -> Option<usize> {
    let mark = |list: &[Value], at: usize| (list[at].clone(), (list[at] == MASK).then(|| list[..at].last().cloned()));
    let alike = |list: &[Value]| (0..list.len()).filter(|at| mark(list, *at) == mark(sent, index)).collect::<Vec<_>>();
    let (among_sent, among_shown) = (alike(sent), alike(shown));
    let rank = among_sent.iter().position(|at| *at == index)?;
    (among_sent.len() == among_shown.len()).then(|| among_shown[rank])
}

fn keeps_masks(sent: &Value, shown_next: &Value) -> bool {
    match sent {
        Value::Array(items) => items.iter().enumerate().all(|(index, item)| keeps_masks(item, &shown_next[index])),
        Value::Object(members) => members.iter().all(|(key, member)| keeps_masks(member, &shown_next[key])),
        _ => !has_mask(sent) || sent == shown_next,
    }
}
