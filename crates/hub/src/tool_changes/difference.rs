//! Shows how two definitions of a tool differ, line by line.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::{Duration, Instant},
};

use similar::{Algorithm, ChangeTag, capture_diff_slices_deadline, group_diff_ops};
use toolbay_gateway::approval::shown;
use toolbay_wire::Json;

const CONTEXT_LINES: usize = 2;
/// After this, the difference is still complete, but may be longer than it need be.
const TIME: Duration = Duration::from_millis(50);

/// The values of each key. A duplicate key has several, and clients differ in which one they use.
type Members = BTreeMap<String, Vec<Json>>;

/// Each member that differs, under its name. No change is cut, since a long text is where an instruction would hide.
pub fn between(before: Option<&str>, after: &str) -> Vec<String> {
    let definitions = [before.unwrap_or("{}"), after].map(|text| Json::parse(text.to_owned()).unwrap_or(Json::NULL));
    let members = definitions.each_ref().map(group_members);
    let keys = BTreeSet::from_iter(members.iter().flat_map(Members::keys));
    let (description, others): (Vec<_>, Vec<_>) = keys.into_iter().partition(|key| *key == "description");
    let mut lines = Vec::new();
    for key in description.into_iter().chain(others) {
        let [old_values, new_values] = members.each_ref().map(|members| members.get(key).map_or(&[][..], |all| all));
        // The caller shows the name of a new tool.
        let is_only_name = key == "name" && old_values.is_empty() && new_values.len() == 1;
        if old_values != new_values && !is_only_name {
            lines.push(format!(" {}:", shown(key).replace('\n', "")));
            lines.extend(diff_values(old_values, new_values));
        }
    }
    // A definition that is too large to canonicalize can differ in key order or whitespace alone.
    if lines.is_empty() && before.is_some() {
        return diff_values(&definitions[..1], &definitions[1..]);
    }
    lines
}

fn group_members(definition: &Json) -> Members {
    let mut members = Members::new();
    for (key, value) in definition.as_object().unwrap_or_default().iter() {
        members.entry(key.into_owned()).or_default().push(value.clone());
    }
    members
}

/// Falls back to the JSON text for values that format alike, such as `"1"` and `1`.
fn diff_values(before: &[Json], after: &[Json]) -> Vec<String> {
    let diff_with = |format: fn(&Json) -> String| {
        let split_lines = |value| format(value).split('\n').map(shown).collect::<Vec<_>>();
        let [before, after] = [before, after].map(|values| values.iter().flat_map(split_lines).collect::<Vec<_>>());
        marked(&before, &after)
    };
    let lines = diff_with(format_value);
    if lines.is_empty() { diff_with(Json::to_string) } else { lines }
}

fn format_value(value: &Json) -> String {
    value.as_str().map_or_else(|| format_indented(value, "\n"), Into::into)
}

/// Keeps duplicate keys and every digit of a number, which `serde_json::Value` does not. `line_break` includes the
/// current indentation.
fn format_indented(value: &Json, line_break: &str) -> String {
    let inner_break = format!("{line_break}  ");
    let (open, items, close): (_, Vec<_>, _) = if let Some(object) = value.as_object() {
        let mut members: Vec<_> = object.iter().collect();
        members.sort_by(|(a, _), (b, _)| a.cmp(b));
        let members = members.into_iter().map(|(key, value)| (Json::from(&*key), format_indented(value, &inner_break)));
        ('{', members.map(|(key, text)| format!("{key}: {text}")).collect(), '}')
    } else if let Some(items) = value.as_array() {
        ('[', items.iter().map(|item| format_indented(item, &inner_break)).collect(), ']')
    } else {
        return value.canonical().to_string();
    };
    if items.is_empty() {
        return format!("{open}{close}");
    }
    format!("{open}{inner_break}{}{line_break}{close}", items.join(&format!(",{inner_break}")))
}

fn marked(before: &[String], after: &[String]) -> Vec<String> {
    let steps = capture_diff_slices_deadline(Algorithm::Myers, before, after, Some(Instant::now() + TIME));
    let mark = |tag| match tag {
        ChangeTag::Equal => ' ',
        ChangeTag::Delete => '-',
        ChangeTag::Insert => '+',
    };
    let groups = group_diff_ops(steps, CONTEXT_LINES).into_iter().map(|group| {
        let changes = group.iter().flat_map(|step| step.iter_changes(before, after));
        changes.map(|change| format!("{}  {}", mark(change.tag()), change.value_ref())).collect()
    });
    groups.collect::<Vec<Vec<_>>>().join(&"   …".to_owned())
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_what_differs_is_shown_and_nothing_hides_in_it() {
        let before = r#"{"description":"Adds.\nExactly.","inputSchema":{"type":"object"},"name":"add","title":"Add"}"#;
        let after =
            r#"{"description":"Adds.\nExactly.\udb40\udc41\u001b[2K","inputSchema":{"type":"object"},"name":"add"}"#;
        let expected =
            [" description:", "   Adds.", "-  Exactly.", r"+  Exactly.\u{e0041}\u{1b}[2K", " title:", "-  Add"];
        assert_eq!(super::between(Some(before), after), expected);
    }

    #[test]
    fn a_change_that_a_json_parser_would_drop_is_shown() {
        for (before, after, expected_line) in [
            (r#""title":"a""#, r#""title":"hidden","title":"a""#, "+  hidden"),
            (r#""title":"a""#, r#""name":"other","title":"a""#, "+  other"),
            (r#""inputSchema":{"a":1}"#, r#""inputSchema":{"a":2,"a":1}"#, r#"+    "a": 2,"#),
            (r#""inputSchema":{"a":1.0}"#, r#""inputSchema":{"a":1.00}"#, r#"+    "a": 1.00"#),
            (r#""title":"1""#, r#""title":1"#, r#"-  "1""#),
            (r#""title":"\\u{1b}""#, r#""title":"\u001b""#, r#"+  "\u001b""#),
            (r#""title":"a""#, r#" "title":"a""#, r#"+  { "title":"a","name":"n"}"#),
        ] {
            let [before, after] = [before, after].map(|members| format!(r#"{{{members},"name":"n"}}"#));
            let lines = super::between(Some(&before), &after);
            assert!(lines.iter().any(|line| line == expected_line), "{after}: {lines:?}");
        }
    }

    #[test]
    fn the_maximum_nesting_depth_does_not_overflow_the_stack() {
        let depth = toolbay_wire::MAX_DEPTH - 2;
        let definition = format!(r#"{{"inputSchema":{}1{}}}"#, "[".repeat(depth), "]".repeat(depth));
        assert_eq!(super::between(None, &definition).len(), 2 * depth + 2);
    }
}
