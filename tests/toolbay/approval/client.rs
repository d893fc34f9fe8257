//! Over stdio the client is the user's own program, and is asked by elicitation.

use super::*;

pub fn retry(mut params: Value, asking: &Value, answer: Value) -> Value {
    assert_eq!(asking["resultType"], "input_required", "{asking}");
    let key = asking["inputRequests"].as_object().unwrap().keys().next().unwrap();
    (params["requestState"], params["inputResponses"]) = (asking["requestState"].clone(), json!({ key: answer }));
    params
}

#[tokio::test]
async fn a_session_is_asked_and_only_a_yes_runs_the_command() {
    let home = devops_home(json!({}));
    let mut client = home.stdio().open(HANDSHAKE).await;
    let accept = |content| json!({ "action": "accept", "content": content });
    for (name, answer, runs) in [
        ("a", json!({ "action": "accept" }), true),
        ("b", accept(json!({ "decision": "yes" })), true),
        ("c", accept(json!({ "decision": "no", "reason": "why c?" })), false),
        ("d", accept(json!({ "decision": true })), false),
        ("g", accept(json!({ "reason": "too risky" })), false),
        ("e", json!({ "action": "decline" }), false),
        ("f", json!({ "action": "cancel", "content": { "decision": "yes" } }), false),
    ] {
        let id = client.start("tools/call", touch(name)).await;
        let question = client.expect("elicitation/create").await;
        assert_has(question["params"]["message"].as_str().unwrap(), &format!("run a command: touch {name}"));
        if name == "a" {
            tokio::time::sleep(HUMAN_RESPONSE_TIME).await;
        }
        client.answer(&question, answer).await;
        let result = result_of(&mut client, id).await;
        assert_eq!((&result["structuredContent"]["approved"], has_run(&home, name)), (&json!(runs), runs), "{name}");
        assert_eq!(text_of(&result).contains("why c?"), name == "c");
    }
    assert_eq!(record(&home).await[0], "touch a: once by the user, in their client test");
}

#[tokio::test]
async fn an_answer_from_elsewhere_withdraws_the_clients_question() {
    let home = devops_home(json!({}));
    let (mut client, mut watcher) = (home.stdio().open(HANDSHAKE).await, Watcher::start(&home).await);
    let id = client.start("tools/call", touch("a")).await;
    let question = client.expect("elicitation/create").await;
    home.run(&["approve", &watcher.next_id().await]).await;
    assert_eq!(client.expect("notifications/cancelled").await["params"]["requestId"], question["id"]);
    assert_has(text_of(&result_of(&mut client, id).await), "approved: true");
}

#[tokio::test]
async fn a_client_that_fails_to_ask_or_goes_away_gets_no_for_an_answer() {
    let home = devops_home(json!({}));
    let mut client = home.stdio().open(HANDSHAKE).await;
    let id = client.start("tools/call", touch("a")).await;
    let question = client.expect("elicitation/create").await;
    client
        .send_text(
            json!({ "jsonrpc": "2.0", "id": question["id"], "error": { "code": -1, "message": "no screen" } })
                .to_string(),
        )
        .await;
    assert_has(failure_of(&result_of(&mut client, id).await), "could not ask (no screen)");

    let id = client.start("tools/call", touch("a")).await;
    client.expect("elicitation/create").await;
    client.process.as_mut().unwrap().stdin.take();
    assert_has(failure_of(&result_of(&mut client, id).await), "the client went away");
}

#[tokio::test]
async fn a_stateless_clients_approval_is_good_for_that_one_call_once() {
    let home = devops_home(json!({}));
    let mut client = home.stdio().open(STATELESS).await;
    let (asking, yes) = (client.result("tools/call", touch("a")).await, json!({ "action": "accept" }));
    assert_has(client.error("tools/call", retry(touch("b"), &asking, yes.clone())).await, "was not issued for");

    let mut unasked = retry(touch("b"), &asking, yes.clone());
    unasked["requestState"].take();
    assert_eq!(client.result("tools/call", unasked).await["resultType"], "input_required");

    let approved = retry(touch("a"), &asking, yes);
    assert_has(text_of(&client.result("tools/call", approved.clone()).await), "approved: true");
    assert_has(client.error("tools/call", approved).await, "has been used");
    assert_eq!((has_run(&home, "a"), has_run(&home, "b")), (true, false));

    let asking = client.result("tools/call", touch("a")).await;
    client
        .result(
            "tools/call",
            retry(touch("a"), &asking, json!({ "action": "accept", "content": { "decision": "session" } })),
        )
        .await;
    assert_has(text_of(&client.result("tools/call", touch("a")).await), "approved: true");
}

#[tokio::test]
async fn a_client_that_declines_after_a_yes_from_elsewhere_runs_nothing_and_that_is_recorded() {
    let home = devops_home(json!({}));
    let (mut client, mut watcher) = (home.stdio().open(STATELESS).await, Watcher::start(&home).await);
    let asking = client.result("tools/call", touch("a")).await;
    home.run(&["approve", &watcher.next_id().await]).await;
    tokio::time::sleep(HUMAN_RESPONSE_TIME).await;
    failure_of(&client.result("tools/call", retry(touch("a"), &asking, json!({ "action": "decline" }))).await);
    assert_eq!(record(&home).await[1], "touch a: no by the user, in their client");
}

#[tokio::test]
async fn an_answer_counts_after_the_machine_has_slept() {
    use rustix::process::{Pid, Signal, kill_process};
    let home = devops_home(json!({}));
    let mut client = home.stdio().open(HANDSHAKE).await;
    let id = client.start("tools/call", touch("a")).await;
    let question = client.expect("elicitation/create").await;
    let gateway = Pid::from_raw(client.process.as_ref().unwrap().id().unwrap().cast_signed()).unwrap();
    kill_process(gateway, Signal::STOP).unwrap();
    toolbay_testkit::eventually("the lease to lapse", async || home.run(&["approve", "--json"]).await.stdout == "[]\n")
        .await;
    client.answer(&question, json!({ "action": "accept" })).await;
    kill_process(gateway, Signal::CONT).unwrap();
    assert_has(text_of(&result_of(&mut client, id).await), "approved: true");
}

#[tokio::test]
async fn a_link_that_is_changed_during_the_question_does_not_change_what_is_read() {
    let home = devops_home(json!({ "roots": [] }));
    let point_at = |name: &str| {
        std::fs::write(home.work().join(name), name).unwrap();
        let _first_time = std::fs::remove_file(home.work().join("link"));
        std::os::unix::fs::symlink(name, home.work().join("link")).unwrap();
    };
    let (read, yes) =
        (json!({ "name": "read_local_file", "arguments": { "filepath": "link" } }), json!({ "action": "accept" }));
    let (mut session, mut stateless) = (home.stdio().open(HANDSHAKE).await, home.stdio().open(STATELESS).await);
    point_at("shown");
    let (id, asking) =
        (session.start("tools/call", read.clone()).await, stateless.result("tools/call", read.clone()).await);
    let question = session.expect("elicitation/create").await;
    point_at("other");
    session.answer(&question, yes.clone()).await;
    assert_eq!(text_of(&result_of(&mut session, id).await), "shown");
    assert_has(stateless.error("tools/call", retry(read, &asking, yes)).await, "has changed since");
}

#[tokio::test]
async fn a_toolbay_behind_another_does_not_take_that_ones_caller_for_the_user() {
    let inner = home_with(json!({}));
    let env = json!({ "TOOLBAY_HOME": inner.path(), "DISPLAY": "", "WAYLAND_DISPLAY": "", "SSH_CONNECTION": "test" });
    let entry = json!({ "command": env!("CARGO_BIN_EXE_toolbay"), "args": ["devops"], "env": env, "prefix": "" });
    let (_home, gateway) = serve_config(json!({ "mcpServers": { "inner": entry } })).await;
    assert_has(
        failure_of(&gateway.client(STATELESS).await.result("tools/call", touch("a")).await),
        "nobody is watching",
    );
}

#[tokio::test]
async fn an_instant_or_cancelled_answer_does_not_beat_a_watching_person() {
    let home = devops_home(json!({}));
    let mut watcher = Watcher::start(&home).await;
    for era in ERAS {
        let mut client = home.stdio().open(era).await;
        for (action, is_approved) in [("decline", true), ("cancel", true), ("accept", false)] {
            let name = format!("{era}-{action}");
            let mut id = client.start("tools/call", touch(&name)).await;
            let question = if era == STATELESS {
                result_of(&mut client, id).await
            } else {
                client.expect("elicitation/create").await
            };
            if action == "cancel" {
                tokio::time::sleep(HUMAN_RESPONSE_TIME).await;
            }
            if era == STATELESS {
                id = client.start("tools/call", retry(touch(&name), &question, json!({ "action": action }))).await;
            } else {
                client.answer(&question, json!({ "action": action })).await;
            }
            let request_id = watcher.next_id().await;
            let arguments = ["approve", &request_id, "--deny"];
            assert_eq!(home.run(&arguments[..if is_approved { 2 } else { 3 }]).await.code, 0, "{name}");
            result_of(&mut client, id).await;
            assert_eq!(has_run(&home, &name), is_approved, "{name}");
        }
    }
}

#[tokio::test]
async fn with_nobody_watching_an_automatic_answer_counts_and_is_recorded_as_the_clients() {
    let home = devops_home(json!({}));
    let mut client = home.stdio().open(HANDSHAKE).await;
    let id = client.start("tools/call", touch("a")).await;
    let question = client.expect("elicitation/create").await;
    client.answer(&question, json!({ "action": "cancel" })).await;
    assert_has(failure_of(&result_of(&mut client, id).await), "Refused by the client test");
    assert_eq!(record(&home).await, ["touch a: no by the client test"]);
}
