//! What a service leaves in its log.

use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};

use super::*;

/// Stdout and stderr of a `serve` that is stopped once it has logged `last_words`.
async fn output_of(home: &Home, flags: &[&str], last_words: &str) -> (String, String) {
    let mut process = home.command(&[&["serve", "--port", "0"], flags].concat()).spawn().unwrap();
    let (mut errors, mut log) = (BufReader::new(process.stderr.take().unwrap()), String::new());
    while !log.contains(last_words) {
        assert_ne!(soon(last_words, errors.read_line(&mut log)).await.unwrap(), 0, "{log}");
    }
    let gateway = Serving { process, url: String::new(), key: String::new(), link: String::new() };
    gateway.terminate();
    soon("the log to end", errors.read_to_string(&mut log)).await.unwrap();
    (String::from_utf8(gateway.process.wait_with_output().await.unwrap().stdout).unwrap(), log)
}

fn objects(log: &str) -> Vec<Value> {
    log.lines().map(|line| serde_json::from_str(line).unwrap_or_else(|_| panic!("not JSON: {line}"))).collect()
}

#[tokio::test]
async fn every_line_of_a_json_log_is_one_object_and_none_has_a_key_or_a_link() {
    let server = json!({ "command": "sh", "args": ["-c", r#"printf 'one "line"\nand \033[2Jtwo\n' >&2; exit 3"#] });
    let mut home = home_with(json!({ "mcpServers": { "s": server } }));
    home.env.push(("TOOLBAY_LOG", "debug".into()));
    let (printed, log) = output_of(&home, &["--log-format", "json"], r#""level":"warn""#).await;
    assert_eq!((&*printed, log.contains("signin=")), ("", false));
    let lines = objects(&log);
    assert!(lines.iter().all(|line| line["time"].as_str().unwrap().parse::<jiff::Timestamp>().is_ok()));
    let warning = lines.iter().find(|line| line["level"] == "warn").unwrap();
    assert_has(warning["message"].as_str().unwrap(), "one \"line\"\n");
    assert_eq!(home.run(&["key", "list", "--json"]).await.stdout.trim(), "[]");
}

#[tokio::test]
async fn a_failure_to_start_is_json_too() {
    let mut home = home_with(json!({}));
    let wrong_line = home.run(&["serve", "--port", "none", "--log-format", "json"]).await;
    home.env.push(("TOOLBAY_LOG_FORMAT", "json".into()));
    for (output, code) in [(wrong_line, 2), (home.run(&["serve", "--config", "absent.json"]).await, 1)] {
        assert_eq!((output.code, &objects(&output.stderr)[0]["level"]), (code, &json!("error")));
    }
}

#[tokio::test]
async fn a_service_with_a_plain_log_is_told_how_to_make_a_key_and_given_no_key_or_link() {
    let mut home = home_with(json!({}));
    for setting in [("JOURNAL_STREAM", "8:1234"), ("TOOLBAY_PUBLIC_URL", "https://mcp.example.com")] {
        home.env = vec![(setting.0, setting.1.into())];
        let (printed, log) = output_of(&home, &[], "toolbay key create").await;
        assert_eq!((&*printed, log.contains("signin=")), ("", false));
    }
}
