//! Expands `${VAR}`, `${env:VAR}` and `${VAR:-default}`, and rejects other programs' placeholders.

/// How many defaults may be nested, as in `${A:-${B:-c}}`.
const MAX_DEFAULT_DEPTH: usize = 8;
/// What other programs write before a colon, as in `${input:id}`.
const PLACEHOLDER_NAMESPACES: [&str; 7] = ["command", "config", "env", "file", "input", "secret", "user"];

/// The message continues from the name of a server or a setting.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum ExpandError {
    #[error("needs the variable {0}, which is not set")]
    UnsetVariable(String),
    #[error(
        "has the placeholder {0}, which toolbay does not expand: replace it with its value or with ${{VARIABLE}}, or \
         write ${0} to pass it literally"
    )]
    Placeholder(String),
}

enum Token<'a> {
    Literal(&'a str),
    Variable {
        name: &'a str,
        default: Option<&'a str>,
    },
    /// A whole `${…}` that names no variable.
    Unknown(&'a str),
}

/// `$${` gives a plain `${`. A script's own syntax, like a shell's `${1}` or `${x%y}`, stays as it is.
pub fn expand(text: &str, look_up: impl Fn(&str) -> Option<String>) -> Result<String, ExpandError> {
    expand_tokens(text, &look_up, 0)
}

/// For a URL or a header, which no shell reads: every `${…}` that names no variable is an error.
pub fn reject_unknown_references(text: &str) -> Result<(), ExpandError> {
    tokenize(text).into_iter().try_for_each(|token| match token {
        Token::Unknown(reference) => Err(ExpandError::Placeholder(reference.into())),
        _ => Ok(()),
    })
}

/// What [`expand`] turns into this very text.
pub fn escape(text: &str) -> String {
    text.replace("${", "$${")
}

/// The names that [`expand`] may look up.
pub fn variables_in(text: &str) -> Vec<String> {
    let mut names = Vec::new();
    let mut pending = vec![(text, 0)];
    while let Some((text, depth)) = pending.pop() {
        for token in tokenize(text) {
            if let Token::Variable { name, default } = token {
                names.push(name.into());
                pending.extend(default.filter(|_| depth < MAX_DEFAULT_DEPTH).map(|default| (default, depth + 1)));
            }
        }
    }
    names
}

/// The names of the variables that have no default.
pub fn list_required_variables(text: &str) -> Vec<String> {
    let get_name = |token| match token {
        Token::Variable { name, default: None } => Some(name.to_owned()),
        _ => None,
    };
    tokenize(text).into_iter().filter_map(get_name).collect()
}

pub(crate) fn is_variable_name(name: &str) -> bool {
    name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
        && name.chars().all(|character| character.is_ascii_alphanumeric() || character == '_')
}

/// The first `${…}` in `text` that [`expand`] rejects.
pub(crate) fn find_placeholder(text: &str) -> Option<&str> {
    tokenize(text).into_iter().find_map(|token| match token {
        Token::Unknown(reference) if is_placeholder(reference, text) => Some(reference),
        _ => None,
    })
}

fn expand_tokens(text: &str, look_up: &dyn Fn(&str) -> Option<String>, depth: usize) -> Result<String, ExpandError> {
    let expand_token = |token| match token {
        Token::Unknown(reference) if is_placeholder(reference, text) => Err(ExpandError::Placeholder(reference.into())),
        Token::Literal(text) | Token::Unknown(text) => Ok(text.to_owned()),
        Token::Variable { name, default } => match (look_up(name), default) {
            (Some(value), _) if !value.is_empty() || default.is_none() => Ok(value),
            (_, Some(default)) if depth < MAX_DEFAULT_DEPTH => expand_tokens(default, look_up, depth + 1),
            _ => Err(ExpandError::UnsetVariable(name.into())),
        },
    };
    tokenize(text).into_iter().map(expand_token).collect()
}

/// Whether `reference`, in `text`, is another config format's syntax, such as `${input:id}`, `${user.token}` or
/// `${{ secrets.TOKEN }}`, and not a script's.
pub(crate) fn is_placeholder(reference: &str, text: &str) -> bool {
    let inside = reference.strip_circumfix("${", "}").unwrap_or_default();
    let name_length = inside.find(|character: char| !character.is_ascii_alphanumeric() && character != '_');
    let (name, rest) = inside.split_at(name_length.unwrap_or(inside.len()));
    let has_template_literal = text.contains('`');
    let is_script =
        has_template_literal || ["\n", "; ", " && ", " | "].iter().any(|separator| text.contains(separator));
    match rest.split_at_checked(1).unwrap_or_default() {
        ("{", _) if name.is_empty() => !has_template_literal,
        _ if !is_variable_name(name) => false,
        (".", _) => !has_template_literal,
        // A shell has `${x-default}`, but that alone is no script.
        ("-", _) => reference == text,
        // A shell has `${x:?}`, `${x:+y}`, `${x:=y}` and `${x:1}`.
        (":", operand) if operand.starts_with(|first: char| first.is_ascii_digit() || "-?+= ($".contains(first)) => {
            false
        }
        (":", _) if PLACEHOLDER_NAMESPACES.contains(&name) => true,
        // It also has `${x:offset:2}`, and zsh has `${x:h}`.
        (":", operand) => !is_script && operand.split(':').next().is_some_and(|first| first.len() > 1),
        _ => false,
    }
}

fn tokenize(text: &str) -> Vec<Token<'_>> {
    let (mut tokens, mut rest) = (Vec::new(), text);
    while let Some(start) = rest.find("${") {
        let (before, reference) = rest.split_at(start);
        let length = find_closing_brace(reference).filter(|_| !before.ends_with('$')).map(|index| index + 1);
        let token = length.and_then(|length| parse_reference(&reference[..length]));
        tokens.push(Token::Literal(before.strip_suffix('$').unwrap_or(before)));
        rest = &reference[length.filter(|_| token.is_some()).unwrap_or(2)..];
        tokens.push(token.unwrap_or(Token::Literal("${")));
    }
    tokens.push(Token::Literal(rest));
    tokens
}

/// Returns `None` for one that names no variable but contains another reference, as in `${x%${SUFFIX}}`.
fn parse_reference(reference: &str) -> Option<Token<'_>> {
    let inside = reference.strip_circumfix("${", "}")?;
    let (name, default) = inside.split_once(":-").map_or((inside, None), |(name, default)| (name, Some(default)));
    let name = name.strip_prefix("env:").unwrap_or(name);
    if is_variable_name(name) {
        return Some(Token::Variable { name, default });
    }
    (!inside.contains("${")).then_some(Token::Unknown(reference))
}

/// `reference` starts with `${`. Nested references are skipped, unless they are unbalanced or too deep.
fn find_closing_brace(reference: &str) -> Option<usize> {
    let mut depth = 0;
    for (index, brace) in reference.match_indices(['{', '}']) {
        match brace {
            "{" if reference[..index].ends_with('$') || reference[..index].ends_with("${") => depth += 1,
            "}" if depth == 1 => return Some(index),
            "}" => depth -= 1,
            _ => {}
        }
        if depth > MAX_DEFAULT_DEPTH {
            break;
        }
    }
    reference.find('}')
}
