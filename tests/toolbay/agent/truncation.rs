//! Ollama, which truncates a prompt that exceeds its context window and reports no error.

use super::*;

const WINDOW_TOKENS: usize = 4096;

/// Loads the model, as Ollama does at the first request, and answers with this `prompt_tokens`.
async fn answer_first_request(model: &mut FakeModel, prompt_tokens: usize, lists_window: bool) {
    let mut request = model.asked().await;
    if lists_window {
        let loaded = json!({ "models": [{ "name": "only:latest", "context_length": WINDOW_TOKENS }] });
        model.listings.lock().unwrap().insert("/api/ps", loaded);
    }
    request.send(json!({ "choices": [{ "delta": { "content": "first" }, "finish_reason": "stop" }] })).await;
    request.send(json!({ "choices": [], "usage": { "prompt_tokens": prompt_tokens, "completion_tokens": 1 } })).await;
    request.send("[DONE]").await;
}

async fn set_up_ollama() -> (Home, FakeModel) {
    let (home, model) = setup(json!({ "mcpServers": {} })).await;
    model.listings.lock().unwrap().insert("/v1/models", json!({ "data": [{ "id": "only:latest" }] }));
    (home, model)
}

#[tokio::test]
async fn a_truncated_task_fails_with_the_cause() {
    let task = "word ".repeat(8000);
    for (prompt_tokens, lists_window, flags) in
        [(4096, false, &[][..]), (2050, false, &[]), (2051, true, &[]), (4096, true, &["--context-window", "32000"])]
    {
        let (home, mut model) = set_up_ollama().await;
        let flags = [&[task.as_str()], flags].concat();
        let output = run(&home, &flags, answer_first_request(&mut model, prompt_tokens, lists_window)).await;
        assert_failed(&output, "to fit its context window of 4096 tokens");
        assert_has(&output.stderr, "OLLAMA_CONTEXT_LENGTH");
        assert!(!model.was_asked_again());
    }
}

#[tokio::test]
async fn a_conversation_whose_old_messages_were_dropped_is_compacted_and_retried() {
    // 3,500 tokens is a plausible count for the whole prompt, and 90 is not.
    for prompt_tokens in [90, 3500] {
        let (home, mut model) = set_up_ollama().await;
        run(&home, &[], async { model.asked().await.say(&"long ".repeat(4000)).await }).await;
        let output = run(&home, &["--continue"], async {
            answer_first_request(&mut model, prompt_tokens, true).await;
            model.asked().await.say("THE GIST").await;
            let retried = model.asked().await;
            assert!(retried.text.len() < WINDOW_TOKENS * 3 && retried.text.contains("THE GIST"));
            retried.say("second").await;
        });
        assert_answered(&output.await, "second");
    }
}

#[tokio::test]
async fn a_prompt_that_just_fits_is_answered() {
    let (home, mut model) = set_up_ollama().await;
    let task = "word ".repeat(3000);
    assert_answered(&run(&home, &[&task], answer_first_request(&mut model, 3300, true)).await, "first");
}
