//! What a person has open when their token expires, is refreshed, or comes to other rights.

use super::*;
use crate::tasks::{create, server_with_tasks};

const CHANGED: &str = "notifications/tools/list_changed";

#[tokio::test]
async fn calls_and_streams_end_after_the_last_token_but_the_next_has_the_session_and_its_tasks() {
    let mut server = server_with_tasks(HANDSHAKE).await;
    let oidc = json!({ "graceSeconds": 1, "grants": [{ "everyone": true, "admin": true }] });
    let company = Company::start(json!({ "mcpServers": { "s": server.entry }, "oidc": oidc })).await;
    let mut bob = company.client(&company.token("bob"), HANDSHAKE).await;
    let (bobs, bobs_call) = (bob.start_call("s__work").await, server.call().await);

    let brief = company.provider.token("ann", json!({ "exp": seconds_from_now(6) }));
    let (mut ann, mut stateless) = (company.client(&brief, HANDSHAKE).await, company.client(&brief, STATELESS).await);
    let page = company.api(&brief, "session", Some(json!({ "token": brief }))).await.1["token"].take();
    let (task, _) = create(&mut ann, &mut server, "1").await;
    let (id, _call) = (ann.start_call("s__work").await, server.call().await);
    let listening = stateless.start("subscriptions/listen", json!({ "notifications": {} })).await;
    let stream = ann.http(Method::GET).send().await.unwrap();
    assert_eq!(company.api(page.as_str().unwrap(), "about", None).await.0, 200);

    assert_has(ann.error_of(id).await, "expired during the call");
    server.expect("notifications/cancelled").await;
    assert_eq!(stateless.response(listening).await["result"]["resultType"], "complete");
    soon("the stream to end", stream.text()).await.unwrap();
    assert_eq!(ping(&ann).await, 401);

    ann.present(&company.token("ann"));
    let id = ann.start("tasks/get", json!({ "taskId": task })).await;
    server.expect("tasks/get").await.reply(json!({ "taskId": "1", "status": "working" }));
    assert_eq!(ann.response(id).await["result"]["taskId"], task);
    assert_eq!(company.api(page.as_str().unwrap(), "about", None).await.0, 401);
    bobs_call.reply(text("done"));
    assert_eq!(bob.response(bobs).await["result"], text("done"));
}

#[tokio::test]
async fn a_call_outlasts_its_token_once_a_newer_one_has_been_shown() {
    let mut server = server(HANDSHAKE).await;
    let company = Company::start(json!({ "mcpServers": { "s": server.entry }, "oidc": { "graceSeconds": 1 } })).await;
    let brief = |user| company.provider.token(user, json!({ "exp": seconds_from_now(6) }));
    let mut ann = company.client(&brief("ann"), HANDSHAKE).await;
    let (id, call) = (ann.start_call("s__work").await, server.call().await);
    ann.present(&company.token("ann"));
    assert_eq!(ping(&ann).await, 200);

    let unrefreshed = company.stream(&brief("bob")).await;
    soon("a later token's stream to end", unrefreshed.text()).await.unwrap();
    call.reply(text("done"));
    assert_eq!(ann.response(id).await["result"], text("done"));
}

#[tokio::test]
async fn the_old_transports_stream_is_silent_between_tokens_and_keeps_its_session() {
    let mut server = server(HANDSHAKE).await.with("scope", "shared");
    let company = Company::start(json!({ "mcpServers": { "s": server.entry }, "oidc": { "graceSeconds": 1 } })).await;
    let brief = company.provider.token("ann", json!({ "exp": seconds_from_now(6) }));
    let mut ann = Client::over_sse(&company.gateway.url, &brief).await.open(HANDSHAKE).await;
    let mut bob = company.client(&company.token("bob"), HANDSHAKE).await;
    let (id, call) = (ann.start_call("s__work").await, server.call().await);
    assert_has(ann.error_of(id).await, "expired during the call");

    server.script().tools.push(toolbay_testkit::tool("new"));
    call.peer.notify(CHANGED, json!({}));
    bob.expect(CHANGED).await;
    assert_eq!((ping(&ann).await, ann.has_received(CHANGED)), (401, false));
    ann.present(&company.token("ann"));
    ann.call("s__echo").await;
    ann.expect(CHANGED).await;
}

#[tokio::test]
async fn a_session_does_not_outlive_the_rights_that_it_was_opened_with() {
    let grants = ["default", "coding"].map(|name| json!({ "when": { "groups": name }, "profiles": [name] }));
    let mut company = Company::start(json!({ "profiles": { "coding": {} }, "oidc": { "grants": grants } })).await;
    let in_groups = |user, groups: &[&str]| company.provider.token(user, json!({ "groups": groups }));
    let (wide, narrow) = (in_groups("ann", &["default", "coding"]), in_groups("ann", &["default"]));
    let mut ann = Client::over_sse(&company.gateway.url, &wide).await.open(HANDSHAKE).await;
    ann.present(&narrow);
    assert_eq!(ping(&ann).await, 404);

    let coder = company.client(&in_groups("bob", &["coding"]), HANDSHAKE).await;
    let unaffected = company.client(&narrow, HANDSHAKE).await;
    let stream = coder.http(Method::GET).send().await.unwrap();
    company.config["oidc"]["grants"] = json!([grants[0]]);
    company.save_config();
    soon("the stream to end", stream.text()).await.unwrap();
    assert_eq!([ping(&coder).await, ping(&unaffected).await], [403, 200]);
}
