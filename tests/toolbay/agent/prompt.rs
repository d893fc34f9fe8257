//! The prompt in a real terminal: pastes, keys typed ahead, and signals.

use super::{
    chat::{READY, enter, leave},
    *,
};

#[tokio::test]
async fn a_paste_with_no_brackets_waits_whole_in_the_editor() {
    let (home, mut model) = setup(json!({})).await;
    let mut terminal = home.in_terminal(&["chat"]);
    enter(&mut terminal, "一\r\ttwo\r\nexit").await;
    enter(&mut terminal, "four").await;
    assert_eq!(model.asked().await.said_by("user"), ["一\n\ttwo\nexit\nfour"]);
}

#[tokio::test]
async fn during_a_turn_a_paste_goes_to_the_editor_and_an_entered_line_is_sent_next() {
    let (home, mut model) = setup(json!({})).await;
    let mut terminal = home.in_terminal(&["chat"]);
    enter(&mut terminal, "one").await;
    let (asked, long) = (model.asked().await, "长".repeat(3000));
    terminal.until("Ctrl-C stops").await;
    terminal.type_in(&format!("\x1b[200~a\r{long}\rend\x1b[201~")).await;
    asked.say("ok").await;
    terminal.until("end").await;
    terminal.type_in("\r").await;
    let asked = model.asked().await;
    assert_eq!(asked.last(), format!("a\n{long}\nend"));
    terminal.until("Ctrl-C stops").await;
    terminal.type_in("next\r").await;
    asked.say("ok").await;
    assert_eq!(model.asked().await.last(), "next");
}

#[tokio::test]
async fn after_ctrl_z_and_fg_the_editor_goes_on_with_its_line() {
    let (home, mut model) = setup(json!({})).await;
    let mut terminal = home.in_terminal_by(r#"set -m; "$@"; stty sane; echo in the shell; fg"#, &["chat"]);
    terminal.until(READY).await;
    terminal.type_in("你好\x1a").await;
    terminal.until("in the shell").await;
    enter(&mut terminal, "\x1b[D们").await;
    let asked = model.asked().await;
    assert_eq!(asked.last(), "你们好");
    asked.say("ok").await;
    leave(terminal).await;
}

#[tokio::test]
async fn a_signal_at_the_prompt_leaves_the_terminal_as_it_was() {
    let (home, _model) = setup(json!({})).await;
    let script =
        r#"before=$(stty -g); sh -c 'echo $$ >pid; exec "$@"' sh "$@"; [ $before = $(stty -g) ]; echo differs: $?."#;
    for signal in ["-TERM", "-QUIT"] {
        let mut terminal = home.in_terminal_by(script, &["chat"]);
        terminal.until(READY).await;
        let pid = std::fs::read_to_string(home.work().join("pid")).unwrap();
        let kill = format!("kill {signal} {pid}");
        assert!(tokio::process::Command::new("sh").args(["-c", &kill]).status().await.unwrap().success());
        assert_has(terminal.until("differs: ").await, "\x1b[?2004l");
        assert_eq!(terminal.until(".").await, "0.");
    }
}
