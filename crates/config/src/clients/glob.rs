//! Operations on globs, in which `*` matches any text and nothing else is special.

use std::collections::BTreeSet;

/// The globs for what may follow `prefix` in a text that `glob` matches. `mcp__*__drop` after `mcp__db__` leaves `drop`
/// among others. An empty glob means that `prefix` itself matches.
pub fn strip_prefix<'a>(glob: &'a str, prefix: &str) -> Vec<&'a str> {
    let skip_wildcards = |rest: &'a str| [rest, rest.trim_start_matches('*')];
    let consume =
        |rest: &'a str, character| if rest.starts_with('*') { Some(rest) } else { rest.strip_prefix(character) };
    let remainders = prefix.chars().fold(BTreeSet::from([glob]), |remainders, character| {
        remainders.into_iter().flat_map(skip_wildcards).filter_map(|rest| consume(rest, character)).collect()
    });
    remainders.into_iter().collect()
}

/// If `text` is a glob too, returns `true` only if `glob` matches all that `text` does.
pub fn matches(glob: &str, text: &str) -> bool {
    strip_prefix(glob, text).iter().any(|rest| rest.trim_start_matches('*').is_empty())
}

/// Returns `false` only if no text matches both.
pub fn may_overlap(first: &str, second: &str) -> bool {
    matches(first, second) || matches(second, first) || (first.contains('*') && second.contains('*'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn remainders_match_exactly_the_suffixes_that_the_glob_matches() {
        let globs = ["*", "mcp__*", "mcp__*__drop", "mcp__d*__*p", "*drop*", "mcp__db__drop", "mcp__dbx__*", "**_x"];
        for (glob, expected_tools) in globs.into_iter().zip([
            "drop undrop a__drop x",
            "drop undrop a__drop x",
            "drop a__drop",
            "drop undrop a__drop",
            "drop undrop a__drop",
            "drop",
            "",
            "x",
        ]) {
            let remainders = strip_prefix(glob, "mcp__db__");
            let is_matched = |tool: &&str| remainders.iter().any(|rest| matches(rest, tool));
            let tools: Vec<_> = ["drop", "undrop", "a__drop", "x"].into_iter().filter(is_matched).collect();
            assert_eq!(tools.join(" "), expected_tools, "{glob}");
        }
    }
}
