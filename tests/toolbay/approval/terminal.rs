//! The terminal that a command runs in.

use toolbay_testkit::Terminal;

use super::*;

const SERVE: [&str; 7] = ["devops", "--transport", "http", "--port", "0", "--no-auth", "--no-open-browser"];

async fn start(env: &[(&'static str, &str)]) -> (Home, Terminal, Client) {
    let mut home = home_with(json!({}));
    home.env.extend([("USER", "ann")].iter().chain(env).map(|(name, value)| (*name, value.to_string())));
    let mut terminal = home.in_terminal(&SERVE);
    let client = Client::over_http(terminal.endpoint().await, "").open(HANDSHAKE).await;
    (home, terminal, client)
}

#[tokio::test]
async fn the_warning_is_red_and_in_the_locales_words_and_nothing_runs_before_y() {
    for (locale, warning, question) in [
        ("en_US.UTF-8", "[⚠️ Approval needed] An agent wants to run a command", "Run this command? [y/n]"),
        ("zh_CN.UTF-8", "[⚠️ 拦截报警] Agent 试图执行敏感命令", "允许执行该命令吗?[y/n]"),
    ] {
        let (home, mut terminal, mut client) = start(&[("LANG", locale)]).await;
        let id = client.start("tools/call", touch("a")).await;
        let shown = terminal.until("[y/n]").await;
        assert_has(&shown, &format!("\x1b[31m{warning}: touch a\x1b[0m\n"));
        assert!(shown.ends_with(question) && !has_run(&home, "a") && !client.has_received("elicitation/create"));
        terminal.type_in("y\n").await;
        let result = result_of(&mut client, id).await;
        assert_eq!(text_of(&result), "approved: true\ncommand: touch a\nreturncode: 0\nstdout:\n\nstderr:\n");
        assert!(has_run(&home, "a"));
        assert_eq!(record(&home).await, ["touch a: once by ann, in the terminal"]);
    }
}

#[tokio::test]
async fn only_a_plain_yes_typed_after_the_question_approves() {
    let (home, mut terminal, mut client) = start(&[]).await;
    terminal.type_in("y\ny").await;
    terminal.until("y\r\ny").await;
    let (first, second) = (client.start("tools/call", touch("a")).await, client.start("tools/call", touch("a")).await);
    for keys in ["\n", "y but not now\n", "n 太危险\ny\n", "\x04"] {
        terminal.until("[y/n]").await;
        terminal.type_in(keys).await;
    }
    let results = [result_of(&mut client, first).await, result_of(&mut client, second).await];
    let told = results.iter().map(failure_of).collect::<String>();
    assert_has(
        &told,
        "approved: false\ncommand: touch a\nreturncode: null\nstdout:\n\nstderr:\nRefused by ann, in the terminal: 太危险",
    );
    assert!(!has_run(&home, "a"));
}

#[tokio::test]
async fn a_command_cannot_hide_its_text_or_fake_a_prompt() {
    let (_home, mut terminal, mut client) = start(&[]).await;
    let command = format!("rm x\r\x1b[2K\u{202e}ls\nRun this? {} end", "z".repeat(20_000));
    client.start("tools/call", json!({ "name": "run_shell_command", "arguments": { "command": command } })).await;
    let shown = terminal.until("[y/n]").await;
    assert_has(&shown, &format!("rm x\\r\\u{{1b}}[2K\\u{{202e}}ls\\n\n  | Run this? {} end", "z".repeat(20_000)));
    assert_has(&shown, "Length: 20027 characters on 2 line(s)\n  Starts: rm x");
}

#[tokio::test]
async fn an_answer_meant_for_a_withdrawn_call_does_not_approve_the_next() {
    let (home, mut terminal, mut client) = start(&[]).await;
    let harmless = client.start("tools/call", touch("a")).await;
    terminal.until("[y/n]").await;
    let next = client.start("tools/call", touch("b")).await;
    terminal.type_in("y").await;
    client.cancel(harmless).await;
    terminal.until("no longer waiting").await;
    terminal.until("[y/n]").await;
    terminal.type_in("\n").await;
    terminal.until("[y/n]").await;
    terminal.type_in("n\n").await;
    failure_of(&result_of(&mut client, next).await);
    assert_eq!(record(&home).await, ["touch a: no by toolbay", "touch b: no by ann, in the terminal"]);
}

#[tokio::test]
async fn an_extended_approval_covers_the_same_command_in_the_same_folder_and_session() {
    let (home, mut terminal, mut client) = start(&[]).await;
    let id = client.start("tools/call", touch("a")).await;
    terminal.until("[y/n]").await;
    terminal.type_in("a\n").await;
    result_of(&mut client, id).await;
    assert_has(text_of(&client.result("tools/call", touch("a")).await), "approved: true");

    let mut stranger = Client::over_http(client.url().into(), "").open(HANDSHAKE).await;
    let mut elsewhere = touch("a");
    elsewhere["arguments"]["cwd"] = "..".into();
    for (is_stranger, params) in [(false, touch("b")), (false, elsewhere), (true, touch("a"))] {
        let client = if is_stranger { &mut stranger } else { &mut client };
        let id = client.start("tools/call", params).await;
        terminal.until("[y/n]").await;
        terminal.type_in("n\n").await;
        failure_of(&result_of(client, id).await);
    }
    assert_eq!(
        record(&home).await[..2],
        ["touch a: session by ann, in the terminal", "touch a: once by an earlier approval"]
    );
}

#[tokio::test]
async fn call_asks_in_its_terminal_and_the_command_does_not_get_it() {
    let home = devops_home(json!({}));
    let mut terminal = home.in_terminal(&["call", "run_shell_command", "command=read -r password < /dev/tty"]);
    terminal.until("[y/n]").await;
    terminal.type_in("y\n").await;
    assert_has(terminal.until("/dev/tty: ").await, "approved: true");
}

#[tokio::test]
async fn a_background_job_leaves_the_terminal_alone_and_is_not_stopped() {
    let home = home_with(json!({}));
    let mut terminal = home.in_terminal_by(r#"set -m; "$@" & trap "kill $!" HUP; wait"#, &SERVE);
    let mut client = Client::over_http(terminal.endpoint().await, "").open(HANDSHAKE).await;
    assert_has(failure_of(&client.result("tools/call", touch("a")).await), "nobody is watching");
    terminal.process.signal(rustix::process::Signal::HUP.as_raw()).unwrap();
    soon("the shell to end", terminal.process.wait()).await.unwrap();
}

#[tokio::test]
async fn over_stdio_the_terminal_is_the_clients() {
    let home = devops_home(json!({}));
    let hello =
        json!({ "jsonrpc": "2.0", "id": 1, "method": "initialize", "params": { "protocolVersion": HANDSHAKE } });
    let call = json!({ "jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": touch("a") });
    let mut terminal = home.in_terminal(&["devops"]);
    terminal.type_in(&format!("{hello}\n{call}\n")).await;
    assert!(!terminal.until("nobody is watching").await.contains("[y/n]"));
}
