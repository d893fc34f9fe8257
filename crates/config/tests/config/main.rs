//! Config text in; settings, warnings or an error with its line out.

#![cfg(test)]

#[cfg(unix)]
mod client_rules;
mod clients;
mod editing;

use std::{path::Path, time::Duration};

use serde_json::{Value, json};
use toolbay_config::{Config, Draft, ExpandError, Launch, Scope, Transport, expand};

const SAMPLE: &str = r#"{
  // 我的服务器
  "mcpServers": {
    "文件": { "command": "npx", "args": ["-y", 8080], "env": { "DEBUG": true, "UNSET": null }, "timeout": 1.5 },
    "tracker": { "type": "streamableHttp", "url": "https://example.com/mcp", "prefix": "", "scope": "user", },
  },
}
"#;

fn parse(text: &str) -> Result<Config, String> {
    Config::parse(text, Path::new("c.json")).map_err(|problem| problem.to_string())
}

fn patched(text: &str, path: &[&str], patch: Value) -> String {
    let draft = Draft::parse(text).unwrap();
    draft.patch(path, patch.as_object().unwrap());
    draft.to_string()
}

fn load(bytes: &[u8]) -> Result<Config, String> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("c.json"), bytes).unwrap();
    Config::load(&folder.path().join("c.json")).map_err(|problem| format!("{:?}: {}", problem.line, problem.cause))
}

#[test]
fn a_users_file_is_read_with_its_comments_and_loose_values() {
    let config = parse(SAMPLE).unwrap();
    let [files, tracker] = &config.servers[..] else { panic!("not two servers") };
    let (args, env) = (vec!["-y".into(), "8080".into()], vec![("DEBUG".into(), "true".into())]);
    assert!(files.launch == Launch::Process { command: "npx".into(), args, env, cwd: None });
    assert_eq!((&*files.prefix, files.timeout, files.scope), ("文件", Duration::from_millis(1500), None));
    assert!(matches!(tracker.launch, Launch::Remote { transport: Some(Transport::Streamable), .. }));
    assert_eq!((&*tracker.prefix, tracker.timeout, tracker.scope), ("", Duration::from_secs(300), Some(Scope::User)));
    assert_eq!(config.warnings, []);
}

#[test]
fn a_file_as_windows_saves_it_reads_like_a_clean_one() {
    let marked = format!("\u{feff}{}", SAMPLE.replace('\n', "\r\n"));
    let utf16 = |bytes: fn(u16) -> [u8; 2]| marked.encode_utf16().flat_map(bytes).collect::<Vec<_>>();
    for bytes in [marked.clone().into_bytes(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)] {
        assert!(load(&bytes) == parse(SAMPLE));
    }
}

#[test]
fn a_file_that_is_not_unicode_or_is_empty_is_refused_by_name() {
    let gbk = b"{\n// \xce\xd2\xb5\xc4\n}";
    assert_eq!(load(gbk).err().unwrap(), "Some(2): this is not UTF-8 text: save the file as UTF-8");
    assert!(load(b"").err().unwrap().contains("the file is empty"));
}

#[test]
fn a_file_that_an_editor_is_still_saving_is_waited_for() {
    let folder = tempfile::tempdir().unwrap();
    let (file, draft) = (folder.path().join("c.json"), folder.path().join("draft"));
    std::fs::write(&file, "").unwrap();
    std::fs::write(&draft, SAMPLE).unwrap();
    std::thread::scope(|scope| {
        let loading = scope.spawn(|| Config::load(&file));
        std::thread::sleep(Duration::from_millis(20));
        std::fs::rename(&draft, &file).unwrap();
        assert_eq!(loading.join().unwrap().unwrap().servers.len(), 2);
    });
}

#[test]
fn an_edit_keeps_comments_and_a_new_config_starts_with_the_built_ins() {
    let set = |text: &str, url| patched(text, &["model"], json!({ "base_url": url }));
    let edited = set(&set(SAMPLE, "http://old"), "http://new");
    assert_eq!(edited, SAMPLE.replace("  },\n}", "  },\n  \"model\": {\n    \"base_url\": \"http://new\",\n  },\n}"));
    let names: Vec<_> = parse(&set("", "http://new")).unwrap().servers.into_iter().map(|server| server.name).collect();
    assert_eq!(names, ["devops", "docs", "memory"]);
}

#[test]
fn an_error_gives_file_line_and_cause() {
    for (server, cause) in [
        (r#"{ "comand": "x" }"#, "needs a `command` or a `url`; unknown key `comand` (did you mean `command`?)"),
        (r#"{ "command": "x", "url": "y" }"#, "only one of"),
        (r#"{ "command": "x", "args": "-y z" }"#, "`args` must be an array"),
        (r#"{ "command": "x", "command": "y" }"#, "`command` appears twice"),
        (r#"{ "command": "x", "timeout": 0 }"#, "`timeout` must be a number of seconds above 0"),
        (r#"{ "command": "x", "scope": "all" }"#, r#"one of "shared", "user", "session", not "all""#),
        (r#"{ "url": "u", "oauth": { "clientSecret": "s" } }"#, "`clientSecret` needs a `clientId`"),
        (r#"{ "url": "u", "oauth": { "callbackPort": 65536 } }"#, "`callbackPort` must be a port"),
        (r#"{ "builtin": "devops", "allow": "ls" }"#, "`allow` must be an array"),
        (r#"{ "builtin": "devops", "roots": [""] }"#, "`roots` must be filled in"),
        (r#"{ "command": "x" "args": [] }"#, "comma"),
        (r#"{ "command": "C:\Users\x" }"#, "Windows path"),
        (r#"{ "command": "x"， "args": [] }"#, "full-width"),
    ] {
        let error = parse(&format!("{{ \"mcpServers\": {{\n\"a\": {server} }} }}")).err().unwrap();
        assert!(error.starts_with("c.json:2: ") && error.contains(cause), "{error}");
    }
}

#[test]
fn an_unknown_key_is_a_warning_but_in_a_profile_an_error() {
    let config = parse("{ \"servers\": {},\n \"mcpServers\": { \"a\": { \"url\": \"u\", \"header\": {} } } }").unwrap();
    let warnings: Vec<_> = config.warnings.iter().map(ToString::to_string).collect();
    let first = "c.json:1: unknown key `servers` (did you mean `mcpServers`?)";
    assert_eq!(warnings, [first, "c.json:2: unknown key `header` (did you mean `headers`?)"]);

    assert_eq!(parse(r#"{"profile":{}}"#).err().unwrap(), "c.json:1: unknown key `profile` (did you mean `profiles`?)");
    let error = |profile: &str| {
        parse(&format!(r#"{{"mcpServers":{{"files":{{"url":"u"}}}},"profiles":{{"p":{profile}}}}}"#)).err()
    };
    assert_eq!(error(r#"{"tool":{}}"#).unwrap(), "c.json:1: unknown key `tool` (did you mean `tools`?)");
    assert_eq!(
        error(r#"{"servers":["file"]}"#).unwrap(),
        "c.json:1: there is no server `file` (did you mean `files`?)"
    );
}

#[test]
fn variables_expand_once_and_an_unset_one_is_named() {
    let look_up = |name: &str| {
        [("A", "${B}"), ("EMPTY", "")].iter().find(|(own, _)| *own == name).map(|(_, value)| value.to_string())
    };
    for (text, expanded) in [
        ("x ${A} ${env:A}", "x ${B} ${B}"),
        ("${B:-d}/${EMPTY:-e}/${EMPTY}/${A:-f}", "d/e//${B}"),
        ("$A ${1} ${x#y} $${A} ${", "$A ${1} ${x#y} ${A} ${"),
    ] {
        assert_eq!(expand(text, look_up).unwrap(), expanded);
    }
    assert_eq!(expand("Bearer ${env:TOKEN}", look_up), Err(ExpandError::UnsetVariable("TOKEN".into())));
}

#[test]
fn a_default_may_hold_another_variable() {
    let look_up = |name: &str| (name == "SET").then(|| "value".to_owned());
    for (text, expected) in [("${A:-${SET}}/", "value/"), ("${SET:-${A}}/", "value/"), ("${A:-${B:-c}}", "c")] {
        assert_eq!(expand(text, look_up).unwrap(), expected);
    }
    assert_eq!(expand("${A:-${B}}", look_up), Err(ExpandError::UnsetVariable("B".into())));
}

#[test]
fn a_placeholder_is_an_error_and_script_syntax_is_not() {
    for placeholder in [
        "${input:api-key}",
        "${file:/x}",
        "${user.token}",
        "${user_config.api_key}",
        "${localEnv:TOKEN}",
        "${env:MY-TOKEN}",
        "${{ secrets.TOKEN }}",
    ] {
        for text in [placeholder.to_owned(), format!("Bearer {placeholder}")] {
            assert_eq!(expand(&text, |_| None), Err(ExpandError::Placeholder(placeholder.into())), "{text}");
            assert_eq!(expand(&toolbay_config::escape(&text), |_| None).unwrap(), text);
        }
    }
    for script in [
        "echo ${x%y} ${x##*/} ${#x} ${x/a.b/c} ${x[@]} ${x-y} ${@:2} ${!x} ${x^^}",
        "echo ${file:0:3} ${file:?unset} ${x:+y} ${x:=y} ${x: -1} ${x:i:1} ${x:h}",
        "x=abc; echo ${x:start:1}",
        "console.log(`${process.pid}`)",
    ] {
        assert_eq!(expand(script, |_| None).unwrap(), script);
    }
}
