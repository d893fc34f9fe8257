//! Compares two entries in our own format.

use serde_json::Value;

use super::{glob, program::words_of};
use crate::{Members, as_text, expand::find_placeholder};

pub const FILTER_KEYS: [&str; 3] = ["includeTools", "excludeTools", "askTools"];
/// Beside the command line, what makes a server itself. The other keys only say how it is offered.
const IDENTITY_KEYS: [&str; 8] = ["env", "cwd", "url", "headers", "builtin", "paths", "roots", "file"];

/// A placeholder, such as what VS Code asks a person for, may have been filled in, in `ours`.
pub fn is_same_server(theirs: &Members, ours: &Members) -> bool {
    let (theirs, ours) = (identity(theirs), identity(ours));
    let is_asked = |text: &str| find_placeholder(text).is_some();
    let agrees = |((key, one), (our_key, our)): (&(String, String), &(String, String))| {
        key == our_key && (one == our || (is_asked(one) && !is_asked(our)))
    };
    theirs.len() == ours.len() && theirs.iter().zip(&ours).all(agrees)
}

pub fn is_off(entry: &Members) -> bool {
    entry.get("disabled").is_some_and(|flag| flag == true)
}

/// Whether `entry` lets a call through that `other` denies or asks about.
pub fn offers_more(entry: &Members, other: &Members) -> bool {
    let (ours, theirs) = (Filters::read(entry), Filters::read(other));
    let may_offer = |tools: &str| {
        let overlaps = |included: &Vec<&str>| included.iter().any(|glob| glob::may_overlap(glob, tools));
        !covers(&ours.excluded, tools) && ours.included.as_ref().is_none_or(overlaps)
    };
    let exceeds = |allowed: &Vec<&str>| {
        ours.included.as_deref().unwrap_or(&["*"]).iter().any(|tools| may_offer(tools) && !covers(allowed, tools))
    };
    theirs.excluded.iter().any(|tools| may_offer(tools))
        || theirs.included.as_ref().is_some_and(exceeds)
        || theirs.asked.iter().any(|tools| may_offer(tools) && !covers(&ours.asked, tools))
}

/// Whether each picks tools of its own, so that [`tighten`] would leave none.
pub fn share_no_tool(entry: &Members, other: &Members) -> bool {
    let picked = |entry| Filters::read(entry).included.filter(|tools| !tools.is_empty());
    picked(entry).zip(picked(other)).is_some_and(|(ours, theirs)| intersect_globs(&ours, &theirs).is_empty())
}

pub fn denies_all_tools(entry: &Members) -> bool {
    let filters = Filters::read(entry);
    filters.included.as_deref().unwrap_or(&["*"]).iter().all(|tools| covers(&filters.excluded, tools))
}

/// Has `entry` deny, and ask about, whatever `other` does too.
pub fn tighten(entry: &mut Members, other: &Members) {
    let (ours, theirs) = (Filters::read(entry), Filters::read(other));
    let included = match (ours.included, theirs.included) {
        (Some(ours), Some(theirs)) => Some(intersect_globs(&ours, &theirs)),
        (None, theirs) => theirs,
        (Some(_), None) => None,
    };
    let changes = [included, unite_globs(ours.excluded, &theirs.excluded), unite_globs(ours.asked, &theirs.asked)];
    let changes = changes.map(|globs| globs.map(Value::from));
    entry.extend(FILTER_KEYS.into_iter().zip(changes).filter_map(|(key, globs)| Some((key.into(), globs?))));
}

/// The globs under each of [`FILTER_KEYS`].
struct Filters<'a> {
    included: Option<Vec<&'a str>>,
    excluded: Vec<&'a str>,
    asked: Vec<&'a str>,
}

impl<'a> Filters<'a> {
    fn read(entry: &'a Members) -> Self {
        let [included, excluded, asked] =
            FILTER_KEYS.map(|key| Some(entry.get(key)?.as_array()?.iter().filter_map(Value::as_str).collect()));
        Self { included, excluded: excluded.unwrap_or_default(), asked: asked.unwrap_or_default() }
    }
}

/// Whether one of `globs` matches every tool that the glob `tools` does.
fn covers(globs: &[&str], tools: &str) -> bool {
    globs.iter().any(|glob| glob::matches(glob, tools))
}

/// Never matches more than both lists do, and matches less if two globs overlap in part.
fn intersect_globs<'a>(first: &[&'a str], second: &[&'a str]) -> Vec<&'a str> {
    let covered: Vec<_> = first.iter().copied().filter(|tools| covers(second, tools)).collect();
    let additions: Vec<_> = second.iter().copied().filter(|tools| covers(first, tools)).collect();
    unite_globs(covered.clone(), &additions).unwrap_or(covered)
}

/// Returns `None` if `globs` already covers all of `additions`.
fn unite_globs<'a>(mut globs: Vec<&'a str>, additions: &[&'a str]) -> Option<Vec<&'a str>> {
    let original_count = globs.len();
    for addition in additions {
        if !covers(&globs, addition) {
            globs.push(addition);
        }
    }
    (globs.len() > original_count).then_some(globs)
}

/// Each value with where it stands, without the differences of spelling.
fn identity(entry: &Members) -> Vec<(String, String)> {
    let mut words = words_of(entry);
    if words.get(1).is_some_and(|word| words[0] == "npx" && (word == "-y" || word == "--yes")) {
        words.remove(1);
    }
    let mut facts: Vec<_> = words.into_iter().enumerate().map(|(index, word)| (index.to_string(), word)).collect();
    for (key, value) in IDENTITY_KEYS.iter().filter_map(|&key| Some((key, entry.get(key)?))) {
        let named = |name: &str| format!("{key}.{}", if key == "headers" { name.to_lowercase() } else { name.into() });
        match value {
            Value::Null => {}
            Value::Object(all) => facts
                .extend(all.iter().filter(|(_, one)| !one.is_null()).map(|(name, one)| (named(name), as_text(one)))),
            Value::Array(all) => facts.extend(all.iter().map(|one| (key.into(), as_text(one)))),
            _ => facts.push((key.into(), as_text(value))),
        }
    }
    facts.iter_mut().for_each(|(_, text)| *text = text.replace("${env:", "${").replace(":-}", "}"));
    facts.sort();
    facts
}
