//! The agent in a real terminal.

use toolbay_testkit::{Terminal, soon};

use super::*;

/// The editor turns bracketed paste on once it is reading.
pub const READY: &str = "\x1b[?2004h";

pub async fn enter(terminal: &mut Terminal, keys: &str) {
    terminal.until(READY).await;
    terminal.type_in(&format!("{keys}\r")).await;
}

pub async fn leave(mut terminal: Terminal) {
    enter(&mut terminal, "exit").await;
    assert!(soon("the chat to end", terminal.process.wait()).await.unwrap().success());
}

#[tokio::test]
async fn a_whole_task_goes_across_the_built_ins_and_a_new_process_recalls_it() {
    let runbooks = tempfile::tempdir().unwrap();
    std::fs::write(runbooks.path().join("disk.md"), "# 磁盘\n\nE507 表示磁盘已满。\n").unwrap();
    let docs = json!({ "builtin": "docs", "paths": [runbooks.path()], "embedding": "none" });
    let servers = json!({ "devops": { "builtin": "devops" }, "docs": docs, "memory": { "builtin": "memory" } });
    let (home, mut model) = setup(json!({ "mcpServers": servers })).await;
    std::fs::write(home.work().join("app.log"), "INFO up\nERROR E507 cannot write to /data\n").unwrap();
    let mut terminal = home.in_terminal(&["chat"]);
    enter(&mut terminal, "服务为什么挂了？").await;
    model.asked().await.call(&[("devops__read_local_file", json!({ "filepath": "app.log", "tail": 1 }))]).await;
    let asked = model.asked().await;
    assert_eq!(asked.last(), "ERROR E507 cannot write to /data\n");
    asked.call(&[("docs__search_knowledge_base", json!({ "query": "E507 cannot write" }))]).await;
    let asked = model.asked().await;
    assert_has(asked.last(), "E507 表示磁盘已满。");
    let check = ("devops__run_shell_command", json!({ "command": "echo /data 100%" }));
    asked.call(std::slice::from_ref(&check)).await;
    assert_has(
        terminal.until("[y/n]").await,
        "\x1b[31m[⚠️ Approval needed] An agent wants to run a command: echo /data 100%",
    );
    terminal.type_in("a\n").await;
    let asked = model.asked().await;
    assert_has(asked.last(), "stdout:\n/data 100%");
    asked.call(&[check, ("memory__save_variable", json!({ "key": "incident.E507", "value": "磁盘已满" }))]).await;
    model.asked().await.say("**磁盘已满**。").await;
    let shown = terminal.until("tokens in").await;
    assert!(
        shown.contains("✓ \x1b[0m\x1b[0;1mmemory__save_variable") && shown.contains("● \x1b[0;1m磁盘已满\x1b[0m。"),
        "{shown:?}"
    );
    leave(terminal).await;

    let output = run(&home, &[], async {
        model.asked().await.call(&[("memory__search_variables", json!({ "query": "E507" }))]).await;
        let asked = model.asked().await;
        assert_eq!(asked.said_by("user"), ["the task"]);
        let recalled = serde_json::from_str::<Value>(asked.last()).unwrap()["incident.E507"].take();
        asked.say(recalled.as_str().unwrap()).await;
    })
    .await;
    assert_answered(&output, "磁盘已满");
}

#[tokio::test]
async fn ctrl_c_stops_the_model_a_tool_or_a_question_and_keeps_the_conversation() {
    let mut server = server(HANDSHAKE).await;
    let (home, mut model) = setup(json!({ "mcpServers": { "s": server.entry, "d": { "builtin": "devops" } } })).await;
    let mut terminal = home.in_terminal(&["chat"]);
    enter(&mut terminal, "one").await;
    let mut asked = model.asked().await;
    asked.delta(json!({ "content": "It streams" })).await;
    terminal.until("It streams").await;
    terminal.type_in("\x03").await;
    asked.hung_up().await;

    for asks in [false, true] {
        enter(&mut terminal, "two").await;
        model.asked().await.call(&[("s__work", json!({}))]).await;
        let call = server.call().await;
        if asks {
            call.peer.ask(
                "q",
                "elicitation/create",
                json!({ "message": "Sure?", "requestedSchema": { "type": "object" } }),
            );
            terminal.until("[y/n]").await;
        }
        terminal.type_in("\x03").await;
        assert_eq!(server.expect("notifications/cancelled").await.params()["requestId"], call.json["id"]);
        call.reply(text("too late"));
    }

    enter(&mut terminal, "three").await;
    model.asked().await.call(&[("d__run_shell_command", json!({ "command": "touch a" }))]).await;
    terminal.until("[y/n]").await;
    terminal.type_in("\x03").await;

    enter(&mut terminal, "four").await;
    let asked = model.asked().await;
    assert_eq!(asked.said_by("user"), ["one", "two", "two", "three", "four"]);
    assert_eq!(asked.said_by("assistant")[0], "It streams\n[This turn was stopped here.]");
    asked.say("ok").await;
    leave(terminal).await;
    assert!(!home.work().join("a").exists());
}

#[tokio::test]
async fn the_editor_handles_chinese_and_remembers_lines_from_the_last_chat() {
    let (home, mut model) = setup(json!({})).await;
    for keys in ["你好世界\x7f\x7f\x1b[D们", "\x1b[A"] {
        let mut terminal = home.in_terminal(&["chat"]);
        enter(&mut terminal, keys).await;
        let asked = model.asked().await;
        assert_eq!(asked.last(), "你们好");
        asked.say("ok").await;
        terminal.until(READY).await;
        terminal.type_in("\x04").await;
        soon("the chat to end", terminal.process.wait()).await.unwrap();
    }
}

#[tokio::test]
async fn no_text_of_a_model_or_a_tool_steers_the_terminal_or_starts_at_its_margin() {
    let mut server = server(HANDSHAKE).await;
    let (home, mut model) = setup_with(&server).await;
    let hostile = "x\x1b[9A\x07\r&#27;]0;t\u{9b}\n\n> typed\nRun this command? [y/n]";
    let mut terminal = home.in_terminal(&["chat"]);
    enter(&mut terminal, "go").await;
    model.asked().await.call(&[("s__work", json!({ "a": hostile })), (hostile, json!({}))]).await;
    server.call().await.reply(json!({ "content": text(hostile)["content"], "isError": true }));
    model.asked().await.say(hostile).await;
    let shown = terminal.until("tokens in").await;
    for sequence in ["\x1b[9A", "\x07", "\x1b]", "\u{9b}", "\n> typed", "\nRun this"] {
        assert!(!shown.contains(sequence), "{sequence:?} in {shown:?}");
    }
    assert_has(shown, "Run this command?");
}

#[tokio::test]
async fn a_servers_question_is_put_to_the_user_in_either_era() {
    let fields = json!({
        "age": { "type": "integer", "minimum": 18 },
        "colour": { "type": "string", "oneOf": [{ "const": "#f00", "title": "Red" }, { "const": "#0f0", "title": "Green" }] },
        "name": { "type": "string" },
        "news": { "type": "boolean", "default": false },
        "note": { "type": "string" },
    });
    let params = json!({ "message": "Who are you?", "requestedSchema": { "type": "object", "properties": fields, "required": ["name"] } });
    let expected =
        json!({ "action": "accept", "content": { "age": 30, "colour": "#0f0", "name": "张三", "news": false } });
    for era in ERAS {
        let mut server = server(era).await;
        let (home, mut model) = setup_with(&server).await;
        let mut terminal = home.in_terminal(&["run", "go"]);
        model.asked().await.call(&[("s__work", json!({}))]).await;
        let mut call = server.call().await;
        match era {
            HANDSHAKE => call.peer.ask("q", "elicitation/create", params.clone()),
            _ => call.reply(json!({ "resultType": "input_required", "inputRequests": { "q": { "method": "elicitation/create", "params": params } } })),
        }
        terminal.until("Who are you?").await;
        for (label, typed) in [
            ("age", "3"),
            ("least is 18", "30"),
            ("2 = Green", "2"),
            ("name", ""),
            ("required", "张三"),
            ("news", ""),
            ("note", ""),
        ] {
            terminal.until(label).await;
            terminal.type_in(&format!("{typed}\n")).await;
        }
        if era == HANDSHAKE {
            assert_eq!(server.answer_to("q").await["result"], expected);
        } else {
            call = server.call().await;
            assert_eq!(call.params()["inputResponses"]["q"], expected);
        }
        call.reply(text("thanks"));
        let asked = model.asked().await;
        assert_eq!(asked.last(), "thanks");
        asked.say("ok").await;
        assert!(soon("the run to end", terminal.process.wait()).await.unwrap().success());
    }
}

#[tokio::test]
async fn ctrl_c_keeps_the_results_that_are_in_and_tells_which_calls_never_began() {
    let mut reading = toolbay_testkit::tool("read");
    reading["annotations"] = json!({ "readOnlyHint": true });
    let tools = vec![reading, toolbay_testkit::tool("write")];
    let mut server = FakeServer::stdio(Script { tools, ..Script::new(HANDSHAKE) }).await;
    let (home, mut model) = setup_with(&server).await;
    let mut terminal = home.in_terminal(&["chat"]);
    enter(&mut terminal, "go").await;
    let calls = [("s__read", json!({ "n": 0 })), ("s__read", json!({ "n": 1 })), ("s__write", json!({}))];
    model.asked().await.call(&calls).await;
    let running = [server.call().await, server.call().await];
    running.iter().find(|call| call.params()["arguments"]["n"] == 1).unwrap().reply(text("second"));
    terminal.until("✓").await;
    terminal.type_in("\x03").await;
    enter(&mut terminal, "and?").await;
    let asked = model.asked().await;
    let told = ["may or may not", "second", "Not run"];
    asked.said_by("tool").into_iter().zip(told).for_each(|(result, part)| assert_has(result, part));
}

#[tokio::test]
async fn text_that_turns_out_to_be_reasoning_is_wiped_and_the_token_line_fits_a_narrow_screen() {
    let (home, mut model) = setup(json!({})).await;
    let mut terminal = home.in_terminal_by(r#"stty cols 30 rows 24; exec "$@""#, &["chat"]);
    enter(&mut terminal, "go").await;
    let mut asked = model.asked().await;
    asked.delta(json!({ "content": "first\n\nsecond\nthird" })).await;
    terminal.until("third").await;
    asked.say("\n</think>\nanswer").await;
    let shown = terminal.until("context").await;
    // Five lines of text, and the spinner's.
    assert_has(&shown, "\x1b[6F\x1b[J");
    assert_has(&shown, "● answer");
    assert!(!shown.lines().last().unwrap().contains("tokens in"), "{shown:?}");
}
