//! Edits, pasted servers, and secrets on their way to a page and back.

use toolbay_config::{MASK, conceal, reveal, servers_in};

use super::*;

fn words(line: &str) -> Value {
    line.replace('•', MASK).split('|').collect()
}

#[test]
fn a_list_keeps_the_comments_of_the_items_that_stay() {
    let text = "{ \"a\": { \"list\": [\n  \"x\", // why\n  \"y\",\n  \"z\" // too\n] } }";
    for list in [json!(["w", "x", "z"]), json!(["x", "z", "y", "x"]), json!(["x", 1, "z"])] {
        let edited = patched(text, &["a"], json!({ "list": list }));
        assert_eq!(Draft::parse(&edited).unwrap().value(&["a"])["list"], list);
        assert!(edited.contains("\"x\", // why"), "{edited}");
    }
}

/// Formats a list with one line for each `|`-separated part, in which `#` starts a comment.
fn format_list(key: &str, lines: &str) -> String {
    let last_index = lines.split('|').count() - 1;
    let format_line = |(index, line): (usize, &str)| {
        let (items, comment) = line.split_once('#').map_or((line, None), |(items, comment)| (items, Some(comment)));
        let items = items.split_whitespace().map(|item| format!("{item:?}")).collect::<Vec<_>>().join(", ");
        let comma = if items.is_empty() || index == last_index { "" } else { "," };
        let comment = comment.map(|comment| format!(" // {comment}")).unwrap_or_default();
        format!("    {}\n", format!("{items}{comma}{comment}").trim())
    };
    format!("{{\n  \"{key}\": [\n{}  ]\n}}", lines.split('|').enumerate().map(format_line).collect::<String>())
}

#[test]
fn a_comment_stays_with_its_item_when_that_is_corrected_or_moved() {
    for (key, before, after) in [
        ("args", "a#1|/srv/dta#2|c#3", "a#1|/srv/data#2|c#3"),
        ("args", "a#1|/srv/dta#2", "a#1|--ro|/srv/data#2|--new"),
        ("args", "a#1|b#2|c#3", "c#3|a#1|b#2"),
        ("args", "a#1|b#2|c#3", "b#2|c#3|a#1"),
        ("args", "/srv/dta#1|b#2|c#3", "b#2|c#3|/srv/data#1"),
        ("args", "#1|a|#2|b", "#2|b|#1|a"),
        ("args", "#1|a|#2|b", "new|#1|a|x|#2|b"),
        // A comment on a line of its own may be a heading, or an item that is commented out, so it is never deleted.
        ("args", "#1|a|#2|b|#3|c", "#1|a|#2|#3|c"),
        ("args", "a#1|b#2|c#3", "a#1|c#3"),
        ("args", "--port 80#1|--host a#2", "--port 9443#1|--host a#2"),
        ("args", "--port 80#1|--host a#2", "--host a#2|--port 80#1"),
        ("args", "--port 80#1|--host a#2", "--host a#2"),
        ("args", "--low 1000#1|--high 2000#2", "--low 2001#1|--high 1001#2"),
        ("args", "#1|-e A|#2|-e B|#3|-e C", "#2|-e B|#1|-e A|#3|-e C"),
        ("args", "-e A#1|-e B#2", "-e B#2"),
        ("servers", "github#1|files#2", "gitlab|files#2"),
    ] {
        let items = after.split('|').flat_map(|line| line.split('#').next().unwrap().split_whitespace());
        let edited = patched(&format_list(key, before), &[], json!({ key: items.collect::<Value>() }));
        assert_eq!(edited, format_list(key, after), "{before} -> {after}");
    }
}

#[test]
fn a_corrected_key_keeps_its_comment_and_position() {
    let text = "{ \"env\": {\n  \"API_TOKN\": \"x\", // why\n  \"B\": \"y\"\n} }";
    let edited = patched(text, &[], json!({ "env": { "API_TOKN": null, "API_TOKEN": "x" } }));
    assert_eq!(edited, text.replace("TOKN", "TOKEN"));
}

#[test]
fn any_text_is_written_as_text() {
    let nasty = "\"}, \\ \n\u{0}\u{2028} // 注";
    let edited = patched("{}", &[nasty], json!({ nasty: nasty }));
    assert_eq!(serde_json::from_str::<Value>(&edited).unwrap(), json!({ nasty: { nasty: nasty } }));
}

#[test]
fn each_shape_of_readme_gives_the_same_server() {
    let entry = r#"{ "command": "npx", "args": ["a"], }"#;
    for text in [
        format!("```json\n{{\n\u{a0}\u{a0}\"mcpServers\": {{ \"s\": {entry} }} }}\n```"),
        format!(r#"{{ "mcp": {{ "inputs": [], "servers": {{ "s": {entry} }} }} }}"#),
        format!(r#"{{ "s": {entry} }}"#),
        format!("\"s\": {entry}, // and others"),
        format!("\u{feff}\"mcpServers\": {{ \"s\": {entry} }}"),
        r#"{ "context_servers": { "s": { "command": { "path": "npx", "args": ["a"] } } } }"#.into(),
        r#"{ "amp.mcpServers": { "s": { "transport": { "command": "npx", "args": ["a"] } } } }"#.into(),
        r#"{ "name": "s", "command": "npx", "args": ["a"] }"#.into(),
        r#"{ "$schema": "x", "mcp": { "s": { "type": "local", "command": ["npx", "a"], "enabled": true } } }"#.into(),
    ] {
        let expected = json!([["s", { "command": "npx", "args": ["a"] }]]);
        assert_eq!(servers_in(&text, None).map(|servers| json!(servers)), Ok(expected), "{text}");
    }
    for (text, cause) in
        [(entry, "has no name"), ("{}", "no server"), ("{\n\"a\" 1}", "text:2: "), (r#"{"a":{}}"#, "`a` has no")]
    {
        assert!(servers_in(text, None).unwrap_err().contains(cause), "{text}");
    }
}

#[test]
fn secrets_are_found_in_arguments_and_urls_and_the_rest_stays_readable() {
    for (args, shown) in [
        ("-y|@scope/server-a11y@1.2.3|/srv/项目|--port|80|--no-auth|--verbose", None),
        ("run|-e|GITHUB_TOKEN|ghcr.io/github/github-mcp-server|--token|${TOKEN}|https://e.x:80/@a/b", None),
        ("-u|/srv/app2024v12345/server.py|-u|main.py|-u|-m|-p|@scope/name|--no-auth|./data", None),
        ("-p|8080|-p|127.0.0.1:80:80|-port|80|PORT=80|--oauth-port|81|--key-file=/etc/a.pem|-k|C:\\keys\\a", None),
        ("-a|12345|-p|hunter2|--token|/aB3dE9xYz12Qq/r|--pass|a.py", Some("-a|•|-p|•|--token|•|--pass|•")),
        ("/hooks/9f3aa81bc07d44e1|/usr/bin/x --token abc", Some("/hooks/•|/usr/bin/x --token •")),
        ("--api-key|a b|--token=abc|-e|PIN=1", Some("--api-key|•|--token=•|-e|PIN=•")),
        ("postgres://me:p@ss/w@db/app|redis://:pw@h", Some("postgres://•@db/app|redis://•@h")),
        (
            "https://e.x/mcp?k=abc&v=1|https://e.x/s/9f3aa81bc07d44e1/mcp",
            Some("https://e.x/mcp?k=•&v=•|https://e.x/s/•/mcp"),
        ),
        ("root:pw@tcp(db:3306)/x|scott/pw@db:1521/x|-u|a:b|-pabc", Some("•@tcp(db:3306)/x|•@db:1521/x|-u|•|-p•")),
        ("S3_SK=a|db_url=b|{\n 'a': 1}|Host=h;Password=my pass;", Some("S3_SK=•|db_url=•|•|•")),
        ("--header|Authorization: Bearer abc|{\"a\":1}", Some("--header|•|•")),
        ("-c|serve --password 'a b' now|ghp_a1B2c3D4e5F6g7|${A:-x}", Some("-c|serve --password •|•|${A:-x}")),
    ] {
        assert_eq!(conceal(&json!({ "args": words(args) })).entry["args"], words(shown.unwrap_or(args)));
    }
    let entry =
        json!({ "headers": { "A": "Bearer ${T}", "B": "${T:-abc}", "C": 1234 }, "oauth": { "id": "x" }, "lazy": true });
    let shown =
        json!({ "headers": { "A": "Bearer ${T}", "B": MASK, "C": MASK }, "oauth": { "id": MASK }, "lazy": true });
    assert_eq!(conceal(&entry).entry, shown);
}

#[test]
fn a_mask_gives_back_its_own_secret_or_an_error_and_never_shows_it() {
    let entry = json!({ "args": words("--key|one|--token|two|--header|h1|--header|h2|--pass=three") });
    for (sent, saved) in [
        ("new|--token|•|--pass=•", Some("new|--token|two|--pass=three")),
        ("--header|•|x|--header|•", Some("--header|h1|x|--header|h2")),
        ("--header|•", None),
        ("--name|•", None),
        ("--name=•", None),
    ] {
        let mut patch = json!({ "args": words(sent) }).as_object().unwrap().clone();
        assert_eq!(reveal(&mut patch, &entry).ok().map(|()| patch["args"].take()), saved.map(words), "{sent}");
    }
}
