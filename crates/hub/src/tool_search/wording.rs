//! The texts that are compared: what a tool is for, and what a query wants done.

use std::path::Path;

use toolbay_gateway::Route;

/// More than a model's window takes.
const MEANING_CHARS: usize = 2000;
const STEP_BREAKS: [&str; 10] = [". ", "? ", "! ", "; ", "。", "？", "；", " and then ", " and ", " then "];
const LEAST_STEP_BYTES: usize = 12;
const MOST_STEPS: usize = 6;
const LAST_LATIN_LETTER: char = '\u{24f}';
const FOREIGN_ONE_IN: usize = 10;

/// What a tool is embedded by. Its server and parameters would only blur that.
pub struct Meaning {
    pub description: String,
    pub name: String,
    pub is_foreign: bool,
}

/// The first is for keywords.
pub fn texts_of(tool: &Route) -> (String, Meaning) {
    let definition = tool.definition();
    let text = |key| definition.text(key).unwrap_or_default();
    let description = Some(text("description")).filter(|text| !text.is_empty()).unwrap_or_else(|| text("title"));
    let name = if tool.exposed == tool.usual { tool.own_name() } else { &tool.exposed };
    let mut words = format!("{} {name} {description}", tool.server_name());
    let parameters =
        definition.object("inputSchema").and_then(|schema| schema.object("properties")).unwrap_or_default();
    for (name, schema) in parameters.iter() {
        let description = schema.member("description");
        words.extend([" ", &name, " ", &description.as_ref().and_then(|text| text.as_str()).unwrap_or_default()]);
    }
    let name = spaced(name);
    let description = format!("{:.MEANING_CHARS$}", if description.trim().is_empty() { &*name } else { &description });
    (words, Meaning { is_foreign: is_foreign(&description), description, name })
}

pub fn is_name_of(tool: &Route, query: &str) -> bool {
    tool.exposed.eq_ignore_ascii_case(query) || tool.own_name().eq_ignore_ascii_case(query)
}

/// The query with each path and URL put as its kind. They are arguments, whose words say nothing of the tool.
pub fn intent(query: &str) -> String {
    let put = |word: &str| {
        let (bare, marks) = word.split_at(word.trim_end_matches(['.', ',', '?', '!', ';']).len());
        kind_of(bare.trim_matches(['"', '\'', '`', '(', ')'])).map_or_else(|| word.into(), |kind| kind + marks)
    };
    query.split_whitespace().map(put).collect::<Vec<String>>().join(" ")
}

/// The parts of a task that has several, each of which may need another tool.
pub fn steps(task: &str) -> Vec<&str> {
    let parts = STEP_BREAKS.iter().fold(vec![task], |parts, at| parts.iter().flat_map(|part| part.split(at)).collect());
    let steps: Vec<_> = parts.into_iter().filter(|part| part.len() >= LEAST_STEP_BYTES).take(MOST_STEPS).collect();
    if steps.len() > 1 { steps } else { Vec::new() }
}

/// Whether much of it is in a script that the English model cannot read.
pub fn is_foreign(text: &str) -> bool {
    let letters = || text.chars().filter(|character| character.is_alphabetic());
    letters().filter(|letter| *letter > LAST_LATIN_LETTER).count() * FOREIGN_ONE_IN > letters().count()
}

fn kind_of(word: &str) -> Option<String> {
    let is_path = word.len() > 1 && ["/", "~/", "./", "../"].iter().any(|start| word.starts_with(start));
    match ["https://", "http://"].iter().find_map(|scheme| word.strip_prefix(scheme)) {
        // Chinese goes on without a space, so there the word may be half of the query.
        _ if !word.is_ascii() => None,
        Some(address) => Some(format!("URL {}", address.split('/').next()?)),
        None if is_path => {
            Some(Path::new(word).extension().map_or("path".into(), |kind| format!("{} file", kind.display())))
        }
        None => None,
    }
}

/// A name as the words that it is made of.
fn spaced(name: &str) -> String {
    let (mut words, mut is_after_lowercase) = (String::new(), false);
    for character in name.chars() {
        if is_after_lowercase && character.is_uppercase() {
            words.push(' ');
        }
        words.push(if "_-./".contains(character) { ' ' } else { character });
        is_after_lowercase = character.is_lowercase();
    }
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_and_urls_become_their_kinds() {
        assert_eq!(
            intent("save https://example.com/a/b to `~/notes/tides.md`, and list /var/log and/or /tmp/日志"),
            "save URL example.com to md file, and list path and/or /tmp/日志"
        );
    }

    #[test]
    fn only_a_task_of_several_steps_is_split() {
        assert_eq!(
            steps("Hi! Find cheap flights and then book a hotel room"),
            ["Find cheap flights", "book a hotel room"]
        );
        assert!(steps("drag and drop an element").is_empty());
    }

    #[test]
    fn names_are_split_and_accents_are_not_foreign() {
        assert_eq!(spaced("getUser_byID.v2"), "get User by ID v2");
        assert!(is_foreign("查天气") && is_foreign("weather in 北京") && !is_foreign("find a café"));
    }
}
