//! The agent, through the API.

use toolbay_testkit::{FakeModel, eventually};

use super::*;

async fn begin(mut config: Value) -> (Managed, FakeModel, String) {
    let model = FakeModel::start().await;
    config["model"] = json!({ "base_url": model.url });
    let managed = Managed::start(home_with(config)).await;
    let chat = format!("chats/{}", managed.post("chats", Value::Null).await.1["id"].as_str().unwrap());
    (managed, model, chat)
}

#[tokio::test]
async fn a_turn_streams_its_events_and_the_keys_holder_approves_and_answers_for_it() {
    let mut server = server(HANDSHAKE).await;
    let profiles = json!({ "default": { "tools": { "*": "ask" } } });
    let (managed, mut model, chat) = begin(json!({ "mcpServers": { "s": server.entry }, "profiles": profiles })).await;
    let _page = managed.request(Method::GET, "approvals/watch", Value::Null).send().await.unwrap();
    let mut events = managed.events(&format!("{chat}/turns"), json!({ "message": "go" })).await;
    model.asked().await.call(&[("s__work", json!({}))]).await;
    eventually("the call to wait", async || managed.get("approvals").await["approvals"][0].is_object()).await;
    let approval = managed.get("approvals").await["approvals"][0].take();
    let path = format!("approvals/{}", approval["id"].as_str().unwrap());
    assert_eq!(managed.post(&path, json!({ "verdict": "once" })).await.0, 204);

    let call = server.call().await;
    call.peer.ask("q", "elicitation/create", json!({ "message": "Sure?", "requestedSchema": { "type": "object" } }));
    let question = events.find(|event| event["type"] == "question").await;
    assert_eq!(question["params"]["message"], "Sure?");
    let answer = json!({ "question": question["question"], "result": { "action": "accept", "content": {} } });
    for status in [204, 409] {
        assert_eq!(managed.post(&format!("{chat}/answer"), answer.clone()).await.0, status);
    }
    assert_eq!(server.answer_to("q").await["result"]["action"], "accept");
    call.reply(text("worked"));
    model.asked().await.say("Done.").await;
    assert_eq!(events.find(|event| event["type"] == "answer").await["text"], "Done.");
}

#[tokio::test]
async fn closing_the_stream_stops_the_turn_and_keeps_the_conversation_for_its_key_alone() {
    let (managed, mut model, chat) = begin(json!({})).await;
    let turns = format!("{chat}/turns");
    let events = managed.events(&turns, json!({ "message": "one" })).await;
    let asked = model.asked().await;
    drop(events);
    asked.hung_up().await;
    let _events = managed.events(&turns, json!({ "message": "two" })).await;
    assert_eq!(model.asked().await.said_by("user"), ["one", "two"]);
    let other = managed.gateway.http_as(&managed.home.key(&["other", "--admin"]).await, &format!("/api/{turns}"));
    assert_eq!(other.api(Some(json!({ "message": "three" }))).await.0, 404);
}

#[tokio::test]
async fn with_no_model_it_says_how_to_set_one() {
    let managed = Managed::start(home_with(json!({}))).await;
    let (status, body) = managed.post("chats", Value::Null).await;
    assert_eq!((status, &body["error"]), (400, &managed.get("model").await["problem"]));
    assert_has(body["error"].as_str().unwrap(), "MINIMAX_API_KEY");
    assert_eq!(managed.patch("model", json!({ "base_url": "http://127.0.0.1:9/v1" })).await, 204);
    assert_eq!(managed.post("chats", Value::Null).await.0, 201);
}

#[tokio::test]
async fn the_next_turn_uses_the_model_that_was_saved_during_the_chat() {
    let (managed, mut first_model, chat) = begin(json!({})).await;
    let (turns, mut second_model) = (format!("{chat}/turns"), FakeModel::start().await);
    let mut events = managed.events(&turns, json!({ "message": "one" })).await;
    first_model.asked().await.say("First.").await;
    events.find(|event| event["type"] == "answer").await;

    assert_eq!(managed.patch("model", json!({ "api_key": "${UNSET_KEY}" })).await, 204);
    let (status, body) = managed.post(&turns, json!({ "message": "refused" })).await;
    assert_eq!(status, 400);
    assert_has(body["error"].as_str().unwrap(), "UNSET_KEY");

    let settings = json!({ "base_url": second_model.url, "model": "second", "api_key": "second-key" });
    assert_eq!(managed.patch("model", settings).await, 204);
    let _events = managed.events(&turns, json!({ "message": "two" })).await;
    let request = second_model.asked().await;
    assert_eq!((&request.json["model"], &*request.headers["authorization"]), (&json!("second"), "Bearer second-key"));
    assert_eq!(request.said_by("user"), ["one", "two"]);
    assert!(!first_model.was_asked_again());
}

#[tokio::test]
async fn an_answer_to_an_earlier_turns_question_does_not_reach_the_next() {
    let mut server = server(HANDSHAKE).await;
    let (managed, mut model, chat) = begin(json!({ "mcpServers": { "s": server.entry } })).await;
    let mut numbers = Vec::new();
    for id in ["first", "second"] {
        let mut events = managed.events(&format!("{chat}/turns"), json!({ "message": id })).await;
        model.asked().await.call(&[("s__work", json!({}))]).await;
        let call = server.call().await;
        call.peer.ask(id, "elicitation/create", json!({ "message": id, "requestedSchema": { "type": "object" } }));
        numbers.push(events.find(|event| event["type"] == "question").await["question"].take());
        for (index, number) in numbers.iter().enumerate() {
            let is_open = index + 1 == numbers.len();
            let answer = json!({ "question": number, "result": { "action": "decline" } });
            assert_eq!(managed.post(&format!("{chat}/answer"), answer).await.0, if is_open { 204 } else { 409 });
        }
        server.answer_to(id).await;
        call.reply(text("worked"));
        model.asked().await.say("Done.").await;
        events.find(|event| event["type"] == "answer").await;
    }
}
