//! The loop: the order of calls, its limits, and a conversation from one process to the next.

use toolbay_testkit::tool;

use super::*;

#[tokio::test]
async fn calls_that_only_read_run_together_and_the_others_in_order() {
    let mut reading = tool("read");
    reading["annotations"] = json!({ "readOnlyHint": true });
    let mut server = FakeServer::stdio(Script { tools: vec![reading, tool("write")], ..Script::new(HANDSHAKE) }).await;
    let (home, mut model) = setup_with(&server).await;
    let output = run(&home, &[], async {
        let calls: Vec<_> = ["s__read", "s__read", "s__write", "s__write", "s__read"]
            .into_iter()
            .zip(0..)
            .map(|(name, n)| (name, json!({ "n": n })))
            .collect();
        model.asked().await.call(&calls).await;
        for group in [&[0, 1][..], &[2], &[3], &[4]] {
            let mut running = Vec::new();
            for _ in group {
                running.push(server.call().await);
            }
            // A round trip through the gateway, by which a call that was sent too soon would have arrived.
            running[0].peer.ask("p", "ping", json!({}));
            server.answer_to("p").await;
            assert_eq!(server.count("tools/call"), 0);
            running.iter().rev().for_each(|call| call.reply(text(&call.params()["arguments"]["n"].to_string())));
        }
        let asked = model.asked().await;
        assert_eq!(asked.said_by("tool"), ["0", "1", "2", "3", "4"]);
        asked.say("ok").await;
    })
    .await;
    assert_answered(&output, "ok");
}

#[tokio::test]
async fn the_step_limit_and_going_in_circles_each_end_a_runaway() {
    let (home, mut model) = setup(json!({})).await;
    let always_new = async {
        for n in 0..3 {
            model.asked().await.call(&[get(&n.to_string())]).await;
        }
    };
    assert_failed(&run(&home, &["--max-steps", "3"], always_new).await, "the limit of 3 steps");
    let circling = async {
        for n in 0..6 {
            let asked = model.asked().await;
            assert_eq!(asked.last().contains("You keep making the same calls"), n > 3);
            asked.call(&[get(["a", "b"][n % 2])]).await;
        }
    };
    assert_failed(&run(&home, &[], circling).await, "keeps repeating the same calls");
    assert!(!model.was_asked_again());
}

#[tokio::test]
async fn a_refusal_goes_back_to_the_model() {
    let (home, mut model) = setup(json!({ "profiles": { "default": { "tools": { "save_*": "ask" } } } })).await;
    let output = run(&home, &[], async {
        model.asked().await.call(&[save("k", "v"), get("k")]).await;
        let asked = model.asked().await;
        assert_has(asked.said_by("tool")[0], "nobody is watching");
        assert_has(asked.last(), "Not found");
        asked.say("I may not.").await;
    })
    .await;
    assert_answered(&output, "I may not.");
}

#[tokio::test]
async fn a_conversation_goes_on_after_a_kill_without_making_its_call_again() {
    let mut server = server(HANDSHAKE).await;
    let (home, mut model) = setup_with(&server).await;
    assert_failed(&home.run(&["run", "-c", "hello"]).await, "no conversation to continue");
    assert_answered(&run(&home, &[], async { model.asked().await.say("unrelated").await }).await, "unrelated");
    let mut killed = home.command(&["run", "first"]).spawn().unwrap();
    model.asked().await.call(&[("s__echo", json!({})), ("s__work", json!({}))]).await;
    server.call().await;
    killed.kill().await.unwrap();

    let rejected = async { model.asked().await.respond(400, "", "{}").await };
    assert_failed(&run(&home, &["--continue"], rejected).await, "HTTP 400");
    let output = run(&home, &["--continue"], async {
        let asked = model.asked().await;
        assert_eq!(asked.said_by("user"), ["first", "the task"]);
        assert_eq!(
            asked.said_by("tool"),
            ["{}", "Interrupted before there was a result. It may or may not have taken effect."]
        );
        asked.say("ok").await;
    })
    .await;
    assert_answered(&output, "ok");
    assert_eq!(server.count("tools/call"), 1);
}

#[tokio::test]
async fn two_processes_that_continue_one_conversation_do_not_mix() {
    let (home, mut model) = setup(json!({})).await;
    run(&home, &[], async { model.asked().await.say("shared").await }).await;
    let (_, _, ()) = tokio::join!(home.run(&["run", "-c", "left"]), home.run(&["run", "-c", "right"]), async {
        for asked in [model.asked().await, model.asked().await] {
            let answer = format!("to {}", asked.last());
            asked.say(&answer).await;
        }
    });
    let output = run(&home, &["-c"], async {
        let asked = model.asked().await;
        let users = asked.said_by("user");
        assert_eq!(asked.said_by("assistant").last().unwrap(), &format!("to {}", users[users.len() - 2]));
        asked.say("ok").await;
    })
    .await;
    assert_answered(&output, "ok");
}

#[tokio::test]
async fn a_chat_from_a_pipe_keeps_its_conversation_until_told_otherwise() {
    let (home, mut model) = setup(json!({})).await;
    let (output, ()) =
        tokio::join!(home.run_with_input(&["chat"], "one\n\ncall me Ann\n/new\nthree\n/forget"), async {
            for expected in [&["one"][..], &["one", "call me Ann"], &["three"]] {
                let asked = model.asked().await;
                assert_eq!(asked.said_by("user"), expected);
                asked.say("**ok**").await;
            }
        });
    assert_eq!((output.code, output.stdout), (0, "**ok**\n".repeat(3)));
    assert_failed(&home.run(&["run", "-c", "hello"]).await, "no conversation to continue");
}

#[tokio::test]
async fn one_reply_cannot_make_the_same_call_over_and_over() {
    let mut server = server(HANDSHAKE).await;
    let (home, mut model) = setup_with(&server).await;
    let output = run(&home, &[], async {
        model.asked().await.call(&vec![("s__echo", json!({})); 50]).await;
        let asked = model.asked().await;
        assert_has(asked.last(), "Not run: your reply has made this same call 3 times");
        asked.say("ok").await;
    })
    .await;
    assert_answered(&output, "ok");
    assert_eq!(server.count("tools/call"), 3);
}

#[tokio::test]
async fn a_mistyped_command_gets_a_hint_but_a_path_starts_a_task() {
    let (home, mut model) = setup(json!({})).await;
    let (output, ()) = tokio::join!(home.run_with_input(&["chat"], "/tols\n/var/log is full\n"), async {
        let asked = model.asked().await;
        assert_eq!(asked.said_by("user"), ["/var/log is full"]);
        asked.say("ok").await;
    });
    assert_has(&output.stderr, "there is no command /tols\nhint: /help");
}
