//! Finds what looks like a secret in a command line or a URL.

use std::ops::Range;

use super::locations::{is_launcher_operand, is_path, is_port_mapping};

/// Parts of the names under which secrets are given.
const HINTS: [&str; 12] =
    ["key", "token", "secret", "pass", "pwd", "auth", "cred", "bearer", "dsn", "cookie", "header", "connection"];
const SCHEMES: [&str; 3] = ["Bearer ", "Basic ", "token "];
/// Some programs take a secret after these, and others a script, a package or a port.
const AMBIGUOUS_FLAGS: [&str; 6] = ["-H", "-k", "-p", "-a", "-u", "--user"];
/// A run of letters and digits this long is no word.
const RANDOM_LENGTH: usize = 12;
const UUID_PARTS: [usize; 5] = [8, 4, 4, 4, 12];

/// Reads the arguments of one command in turn.
#[derive(Default)]
pub struct Finder {
    /// The last word, if it announced a secret, as `--token` does.
    announcement: Option<String>,
}

impl Finder {
    /// In order, and apart.
    pub fn secrets_in(&mut self, text: &str) -> Vec<Range<usize>> {
        let mut found = Vec::new();
        let is_value = self.announcement.take().is_some_and(|flag| is_secret_after(&flag, text));
        let is_json = text.split('{').skip(1).any(|rest| rest.trim_start().starts_with(['"', '\'']));
        let is_connection_string = text.contains(';')
            && text.split(';').filter_map(|pair| pair.split_once('=')).any(|(name, _)| has_hint(name));
        if is_value || is_json || is_connection_string {
            found.push(text);
        }
        for word in text.split_whitespace() {
            let is_announcement = announces_a_secret(word);
            let previous = std::mem::replace(&mut self.announcement, is_announcement.then(|| word.into()));
            if !is_announcement && previous.is_some_and(|flag| is_secret_after(&flag, word)) {
                found.push(word);
            }
            if !is_path(word) && !is_location_assignment(word) {
                found.extend(user_and_password(word).into_iter().chain(assigned_values(word)).chain(random_runs(word)));
            }
        }
        // A quoted value goes on past a space, and where it ends takes a shell to tell.
        let start_of = |part: &str| part.as_ptr().addr() - text.as_ptr().addr();
        let end_of = |part: &str| if part.starts_with(['"', '\'']) { text.len() } else { start_of(part) + part.len() };
        merged(found.into_iter().filter(|part| !part.is_empty()).map(|part| start_of(part)..end_of(part)).collect())
    }
}

pub fn without_scheme(text: &str) -> &str {
    SCHEMES.iter().find_map(|scheme| text.strip_prefix(scheme)).unwrap_or(text)
}

/// Such a value names its secret, and does not hold it.
pub fn is_only_variables(text: &str) -> bool {
    let is_variable = |part: &str| {
        let name = part.strip_circumfix("${", '}');
        name.is_some_and(|name| !name.contains(":-"))
    };
    text.split_inclusive('}').all(is_variable)
}

fn has_hint(name: &str) -> bool {
    let name = name.to_lowercase();
    HINTS.iter().any(|hint| name.contains(hint)) || name.ends_with("-pat") || name.ends_with("_pat")
}

fn announces_a_secret(word: &str) -> bool {
    let is_flag = word.starts_with('-') && !word.contains('=') && (has_hint(word) || AMBIGUOUS_FLAGS.contains(&word));
    is_flag || (word.ends_with(':') && has_hint(word)) || word.ends_with("Bearer") || word.ends_with("Basic")
}

fn is_secret_after(flag: &str, value: &str) -> bool {
    let is_operand = AMBIGUOUS_FLAGS.contains(&flag) && is_launcher_operand(value);
    !(value.starts_with("--") || is_operand || is_location_value(flag, value))
}

/// Returns `true` for `PORT=8080` or `--key-file=/etc/key.pem`.
fn is_location_assignment(word: &str) -> bool {
    let is_name = |name: &str| name.chars().all(|one| one.is_ascii_alphanumeric() || "-_".contains(one));
    word.split_once('=').is_some_and(|(name, value)| is_name(name) && is_location_value(name, value))
}

fn is_location_value(name: &str, value: &str) -> bool {
    let is_port_name = name == "-p" || name.to_lowercase().ends_with("port");
    is_path(value) || (is_port_name && is_port_mapping(value))
}

fn user_and_password(word: &str) -> Option<&str> {
    let Some((_, rest)) = word.split_once("://") else { return bare_credentials(word) };
    let (credentials, _) = rest.rsplit_once('@')?;
    // A path may have an `@` too, as in `/@scope/name`.
    let first = credentials.split('/').next()?;
    let has_port = first.rsplit_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_ok());
    (first == credentials || (first.contains(':') && !has_port)).then_some(credentials)
}

/// As in MySQL's `root:pw@tcp(db)` and `-pPASSWORD`, and Oracle's `scott/pw@db:1521`, but not in a package's name.
fn bare_credentials(word: &str) -> Option<&str> {
    let Some((credentials, host)) = word.rsplit_once('@') else {
        return word.strip_prefix("-p").filter(|_| !["-port", "-path"].contains(&word));
    };
    let is_oracles = credentials.contains('/') && host.contains(':') && !host.starts_with("sha256");
    (is_oracles || (credentials.contains(':') && !credentials.contains('/'))).then_some(credentials)
}

/// Of `NAME=VALUE`: any in a URL's query, that of a variable, and that of a name with a hint.
fn assigned_values(word: &str) -> impl Iterator<Item = &str> {
    let (head, query) = word.split_once('?').filter(|(head, _)| head.contains("://")).unwrap_or((word, ""));
    let is_secret = |name: &str| {
        has_hint(name) || (!name.is_empty() && name.chars().all(|one| one.is_ascii_alphanumeric() || one == '_'))
    };
    let name_before = |at: usize| head[..at].rsplit(['=', ';', ',', '/']).next().unwrap_or_default();
    let named = head.match_indices('=').find(|(at, _)| is_secret(name_before(*at))).map(|(at, _)| &word[at + 1..]);
    named.into_iter().chain(query.split('&').map(|pair| pair.split_once('=').map_or(pair, |(_, value)| value)))
}

fn random_runs(word: &str) -> impl Iterator<Item = &str> {
    let is_random = |part: &str| {
        let capitals = part.bytes().filter(u8::is_ascii_uppercase).count();
        let digits = part.bytes().filter(u8::is_ascii_digit).count();
        part.len() >= RANDOM_LENGTH && (digits >= 2 || (capitals * 4 >= part.len() && capitals + digits < part.len()))
    };
    let runs = word.split(|one: char| !one.is_ascii_alphanumeric() && !"-_+".contains(one));
    runs.filter(move |run| run.split(['-', '_']).any(is_random) || run.split('-').map(str::len).eq(UUID_PARTS))
}

fn merged(mut spans: Vec<Range<usize>>) -> Vec<Range<usize>> {
    spans.sort_by_key(|span| span.start);
    spans.dedup_by(|next, kept| {
        let overlaps = next.start <= kept.end;
        kept.end = if overlaps { kept.end.max(next.end) } else { kept.end };
        overlaps
    });
    spans
}
