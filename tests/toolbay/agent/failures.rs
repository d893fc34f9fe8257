//! A provider that fails, stalls or stops short.

use std::time::Duration;

use super::*;

const AT_ONCE: &str = "retry-after: 0\r\n";

#[tokio::test]
async fn a_bad_key_or_an_empty_balance_is_told_in_the_providers_words_and_not_retried() {
    let (home, mut model) = setup(json!({ "model": { "model": "MiniMax-M3", "api_key": "k" } })).await;
    let minimax =
        |code: u32, words: &str| json!({ "choices": null, "base_resp": { "status_code": code, "status_msg": words } });
    for (status, body, told) in [
        (200, minimax(1008, "insufficient balance"), "insufficient balance (1008)"),
        (200, minimax(1004, "login fail"), "login fail (1004)"),
        (401, json!({ "error": { "message": "invalid api key (2049)" } }), "https://api.minimaxi.com/v1"),
        (429, json!({ "error": { "type": "insufficient_quota", "message": "Pay up." } }), "HTTP 429: Pay up."),
    ] {
        assert_failed(&run(&home, &[], async { model.asked().await.respond(status, AT_ONCE, body).await }).await, told);
        assert!(!model.was_asked_again());
    }
}

#[tokio::test]
async fn overload_and_broken_streams_are_retried_and_no_tool_runs_twice() {
    let mut server = server(HANDSHAKE).await;
    let (home, mut model) = setup_with(&server).await;
    let output = run(&home, &[], async {
        let mut broken = model.asked().await;
        let call = json!({ "index": 0, "id": "1", "function": { "name": "s__echo", "arguments": "{}" } });
        broken.delta(json!({ "content": "half", "tool_calls": [call] })).await;
        drop(broken);
        model.asked().await.call(&[("s__echo", json!({}))]).await;
        let first = model.asked().await;
        let request = first.text.clone();
        first.respond(529, AT_ONCE, "busy").await;
        model.asked().await.respond(429, "retry-after-ms: 10\r\n", "{}").await;
        drop(model.asked().await);
        let last = model.asked().await;
        assert_eq!(last.text, request);
        last.say("whole").await;
    })
    .await;
    assert_answered(&output, "whole");
    assert_has(&output.stderr, "Asking again in 0.0 s");
    assert_eq!(server.count("tools/call"), 1);
}

#[tokio::test]
async fn retrying_has_an_end() {
    let (home, mut model) = setup(json!({})).await;
    let always_busy = async {
        for _ in 0..6 {
            model.asked().await.respond(503, AT_ONCE, "<h1>Down</h1>").await;
        }
    };
    assert_failed(&run(&home, &[], always_busy).await, "error: http://127.0.0.1");
    assert_failed(
        &run(&home, &[], async { model.asked().await.respond(429, "retry-after: 3600\r\n", "").await }).await,
        "asks to wait 3600 s",
    );
    assert!(!model.was_asked_again());
}

#[tokio::test]
async fn silence_has_an_end_and_empty_deltas_do_not_break_it() {
    let (home, mut model) = setup(json!({ "model": { "model": "m", "timeout": 0.5 } })).await;
    let mut pace = tokio::time::interval(Duration::from_millis(20));
    let idling = async {
        model.asked().await.hung_up().await;
        let mut asked = model.asked().await;
        asked.delta(json!({ "content": "half" })).await;
        loop {
            pace.tick().await;
            asked.delta(json!({ "content": "", "reasoning_content": "" })).await;
        }
    };
    tokio::select! {
        output = run(&home, &[], async {}) => assert_failed(&output, "sent nothing for 0.5 s"),
        () = idling => {}
    }
    assert!(!model.was_asked_again());
}

#[tokio::test]
async fn a_reply_at_the_length_limit_is_no_answer_and_its_cut_call_is_not_made() {
    let (home, mut model) = setup(json!({})).await;
    let output = run(&home, &[], async {
        let mut asked = model.asked().await;
        asked
            .delta(
                json!({ "tool_calls": [{ "id": "1", "function": { "name": "export_variables", "arguments": "" } }] }),
            )
            .await;
        asked.finish("length").await;
        let mut asked = model.asked().await;
        assert_has(asked.last(), "Not run: your reply hit its length limit");
        asked.delta(json!({ "content": "The cause is" })).await;
        asked.finish("length").await;
    })
    .await;
    assert_failed(&output, "the answer is incomplete: it hit the model's length limit");
}

#[tokio::test]
async fn a_request_is_changed_as_a_provider_demands_but_only_once() {
    let (home, mut model) = setup(json!({})).await;
    let complaint = |words: &str| json!({ "error": { "message": words } });
    let output = run(&home, &[], async {
        model.asked().await.respond(400, "", complaint("Unknown field: stream_options")).await;
        model.asked().await.respond(400, "", complaint("To use tools, set reasoning_effort to 'none'.")).await;
        let asked = model.asked().await;
        assert_eq!((asked.json.get("stream_options"), &asked.json["reasoning_effort"]), (None, &json!("none")));
        asked.respond(400, "", complaint("Unknown field: stream_options")).await;
    })
    .await;
    assert_failed(&output, "HTTP 400: Unknown field");
}

#[tokio::test]
async fn with_no_model_named_the_only_one_is_used_or_the_choices_are_listed() {
    let (home, mut model) = setup(json!({})).await;
    let script = async {
        let asked = model.asked().await;
        assert_eq!((&asked.json["model"], asked.headers.get("authorization")), (&json!("only"), None));
        asked.say("ok").await;
    };
    assert_answered(&run(&home, &[], script).await, "ok");
    model.listings.lock().unwrap().insert("/v1/models", json!({ "data": [{ "id": "b" }, { "id": "a" }] }));
    assert_failed(&run(&home, &[], async {}).await, "has several models: a, b\nhint: name one with --model");
}

#[tokio::test]
async fn a_question_outlives_a_failure_unless_it_is_what_was_refused() {
    let (home, mut model) = setup(json!({})).await;
    let (output, ()) = tokio::join!(home.run_with_input(&["chat"], "busy\nbroke\nrefused\nran\ntry again\n"), async {
        for status in [503, 503, 503, 503, 503, 503, 402, 400] {
            model.asked().await.respond(status, AT_ONCE, "{}").await;
        }
        model.asked().await.call(&[get("k")]).await;
        model.asked().await.respond(400, "", "{}").await;
        let asked = model.asked().await;
        assert_eq!(asked.said_by("user"), ["busy", "broke", "ran", "try again"]);
        asked.say("ok").await;
    });
    assert_eq!((output.code, &*output.stdout, output.stderr.matches("is not kept").count()), (1, "ok\n", 1));
}

#[tokio::test]
async fn a_pipe_gets_no_text_that_was_void() {
    let (home, mut model) = setup(json!({})).await;
    let (output, ()) = tokio::join!(home.run_with_input(&["chat"], "go\n"), async {
        model.asked().await.delta(json!({ "content": "half" })).await;
        let mut asked = model.asked().await;
        asked.delta(json!({ "content": "a thought" })).await;
        asked.say("</think>\nwhole").await;
    });
    assert_answered(&output, "whole");
}

#[tokio::test]
async fn a_change_to_the_request_that_did_not_help_is_undone() {
    let (home, mut model) = setup(json!({})).await;
    let (_, ()) = tokio::join!(home.run_with_input(&["chat"], "one\ntwo\n"), async {
        for _ in 0..2 {
            model.asked().await.respond(400, "", "bad request, with stream_options").await;
        }
        let asked = model.asked().await;
        assert!(asked.json["stream_options"].is_object());
        asked.say("ok").await;
    });
}

#[tokio::test]
async fn a_long_error_with_no_spaces_is_classified_and_redacted_before_it_is_cut() {
    let (home, mut model) = setup(json!({ "model": { "api_key": "sk-0123456789" } })).await;
    let words = format!("{}sk-0123456789{}余额不足", "错".repeat(324), "误".repeat(400));
    let script = async { model.asked().await.respond(429, AT_ONCE, json!({ "error": { "message": words } })).await };
    let output = run(&home, &[], script).await;
    assert_failed(&output, "错[redacted");
    assert!(output.stderr.len() < 1200 && !model.was_asked_again());
}
