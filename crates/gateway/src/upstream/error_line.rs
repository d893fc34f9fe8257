//! Finds the line of a failed server's output that states the error. A stack trace or advice usually follows it.

const KEYWORDS: [&str; 20] = [
    "error",
    "exception",
    "fatal",
    "panic",
    "错误",
    "not found",
    "no such",
    "no module named",
    "no matching version",
    "not in this registry",
    "cannot",
    "could not",
    "failed",
    "invalid",
    "unauthorized",
    "forbidden",
    "denied",
    "refused",
    "required",
    "missing",
];
/// npm starts every line of a failure with one of these, its closing advice included.
const NPM_PREFIXES: [&str; 2] = ["npm error", "npm err!"];

/// Returns the last of `lines` that states an error.
pub fn find_error_line(lines: &[String]) -> Option<&String> {
    lines.iter().rfind(|line| !is_stack_frame(line) && has_keyword(line))
}

/// Removes the ANSI sequences that set colors.
pub fn strip_colors(line: &str) -> String {
    let mut parts = line.split("\x1b[");
    let first = parts.next();
    let strip_sequence = |part| str::trim_start_matches(part, |one: char| one.is_ascii_digit() || one == ';');
    first.into_iter().chain(parts.map(strip_sequence).map(|part| part.strip_prefix('m').unwrap_or(part))).collect()
}

fn is_stack_frame(line: &str) -> bool {
    let line = strip_colors(line);
    line.starts_with(char::is_whitespace) && line.trim_start().starts_with("at ")
}

fn has_keyword(line: &str) -> bool {
    let line = strip_colors(line).to_lowercase();
    let message = NPM_PREFIXES.iter().find_map(|prefix| line.strip_prefix(prefix)).unwrap_or(&line);
    KEYWORDS.iter().any(|keyword| message.contains(keyword))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_error_is_found_before_advice_and_stack_frames() {
        // The expected line is marked with `>`.
        for output in [
            "npm error code E404\nnpm error 404 Not Found - GET https://registry.example/x\n\
             >npm error 404  The requested resource 'x@*' could not be found or you do not have permission to access it.\n\
             npm error 404 Note that you can also install from a\n\
             npm error A complete log of this run can be found in: /home/a/.npm/_logs/debug-0.log",
            "  throw err;\n>Error: Cannot find module '/srv/indx.js'\n    at onError (node:internal/x:1:2) {\n  \
             code: 'MODULE_NOT_FOUND',\n}\nNode.js v26.15.1",
            "Traceback (most recent call last):\n    raise KeyError(key) from None\n>KeyError: 'TOKEN'",
            ">/usr/bin/python3: No module named mcp_servr",
            "config not found, using defaults\n>\x1b[1;31mFATAL\x1b[0m bad token\n\x1b[90m    at logError (a.js)\x1b[39m",
            "listening\nbye",
        ] {
            let lines: Vec<_> = output.lines().map(|line| line.trim_start_matches('>').to_owned()).collect();
            let expected = output.lines().find_map(|line| line.strip_prefix('>'));
            assert_eq!(find_error_line(&lines).map(String::as_str), expected);
        }
        assert_eq!(strip_colors("\x1b[1;31mFATAL\x1b[0m bad"), "FATAL bad");
    }
}
