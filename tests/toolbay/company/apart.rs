//! Nothing of one user's reaches another, whether they have keys or tokens.

use toolbay_testkit::FakeModel;

use super::*;
use crate::tasks::{create, server_with_tasks};

/// Ann's token, and then the credentials of others, most of whom go by her name or the owner's.
async fn people(company: &Company) -> (String, [String; 5]) {
    let namesake = company.provider.token("bob", json!({ "preferred_username": "ann", "email": "ann" }));
    let (with_key, owner) =
        (company.home.key(&["k", "--user", "ann", "--admin"]).await, company.home.key(&["k", "--admin"]).await);
    (company.token("ann"), [namesake, company.token("Ann"), company.token("local"), with_key, owner])
}

#[tokio::test]
async fn each_has_a_memory_and_a_user_scoped_server_of_their_own_and_none_is_the_owner() {
    let server = server(HANDSHAKE).await.with("scope", "user");
    let servers = json!({ "s": server.entry, "m": { "builtin": "memory" }, "devops": { "builtin": "devops" } });
    let mut company = Company::start(json!({ "mcpServers": servers })).await;
    let (ann, others) = people(&company).await;
    let mut processes = Vec::new();
    for credential in [&ann].into_iter().chain(&others) {
        let mut client = company.client(credential, STATELESS).await;
        let found = client.call_with("m__get_variable", json!({ "key": "k" })).await;
        assert!(!found.to_string().contains("secret"), "{found}");
        client
            .call_with("m__save_variable", json!({ "key": "k", "value": format!("secret {}", processes.len()) }))
            .await;
        let process = pid(&mut client).await;
        assert!(!processes.contains(&process));
        processes.push(process);
    }
    let mut ann = company.client(&company.token("ann"), HANDSHAKE).await;
    assert_eq!(text_of(&ann.call_with("m__get_variable", json!({ "key": "k" })).await), "secret 0");
    assert_eq!(pid(&mut ann).await, processes[0]);

    company.config["profiles"].take();
    company.save_config();
    ann.expect("notifications/tools/list_changed").await;
    for credential in [&company.token("ann")].into_iter().chain(&others) {
        let tool_names = company.client(credential, STATELESS).await.tool_names().await;
        assert_eq!(tool_names.contains(&"devops__run_shell_command".into()), credential == &others[4]);
    }
}

#[tokio::test]
async fn a_session_a_task_a_parked_question_and_a_link_are_their_makers_alone() {
    let (mut server, mut remote) = (server_with_tasks(HANDSHAKE).await, FakeServer::http(Script::new(HANDSHAKE)).await);
    server.script().greeting["capabilities"]["resources"] = json!({});
    let company = Company::start(json!({ "mcpServers": { "s": server.entry, "r": remote.entry } })).await;
    let (token, others) = people(&company).await;
    let (mut ann, mut stateless) = (company.client(&token, HANDSHAKE).await, company.client(&token, STATELESS).await);
    let mut over_sse = Client::over_sse(&company.gateway.url, &token).await;
    let (task, _) = create(&mut ann, &mut server, "1").await;
    let id = ann.start_call("r__work").await;
    remote.call().await.reply(json!({ "content": [{ "type": "resource_link", "uri": "report://1", "name": "r" }] }));
    ann.response(id).await;
    let (id, parked) = (stateless.start_call("r__work").await, remote.call().await);
    parked.peer.ask("q", "elicitation/create", json!({ "message": "?" }));
    let state = stateless.response(id).await["result"]["requestState"].take();
    let retry = json!({ "name": "r__work", "arguments": {}, "requestState": state });

    for other in &others {
        for session in [&mut ann, &mut over_sse] {
            session.present(other);
            assert_eq!(ping(session).await, 404);
        }
        let mut client = company.client(other, HANDSHAKE).await;
        assert_has(client.error("tasks/get", json!({ "taskId": task })).await, "unknown task");
        let id = client.start("resources/read", json!({ "uri": "report://1" })).await;
        server.expect("resources/read").await.fail(json!({ "code": -32002, "message": "not here" }));
        client.error_of(id).await;
        stateless.present(other);
        assert_has(stateless.error("tools/call", retry.clone()).await, "not issued for this caller");
    }
    assert_eq!(remote.count("resources/read"), 0);
    stateless.present(&company.token("ann"));
    assert_eq!(stateless.result("tools/call", retry).await["resultType"], "input_required");
    stateless.start("resources/read", json!({ "uri": "report://1" })).await;
    remote.expect("resources/read").await;
}

#[tokio::test]
async fn an_admin_has_a_chat_to_herself_and_cannot_approve_her_own_call_or_be_given_a_key() {
    let (mut server, model) = (server(HANDSHAKE).await, FakeModel::start().await);
    let company = Company::start(json!({
        "mcpServers": { "s": server.entry },
        "profiles": { "default": { "tools": { "*": "ask" } } },
        "model": { "base_url": model.url },
        "oidc": { "grants": [{ "everyone": true, "admin": true }] },
    }))
    .await;
    let (ann, others) = people(&company).await;
    let user = company.api(&ann, "about", None).await.1["user"].take();
    assert_has(
        company.home.run(&["key", "create", "k", "--user", user.as_str().unwrap()]).await.stderr,
        "have no keys",
    );
    let chat = company.api(&ann, "chats", Some(Value::Null)).await.1["id"].take();
    for other in &others {
        let turns = format!("chats/{}/turns", chat.as_str().unwrap());
        assert_eq!(company.api(other, &turns, Some(json!({ "message": "hello" }))).await.0, 404);
    }

    let _page = company.gateway.http_as(&ann, "/api/approvals/watch").http(Method::GET).send().await.unwrap();
    let approve = async |token: &str, verdict: &str| {
        let waiting = async || company.api(token, "approvals", None).await.1["approvals"][0].clone();
        eventually("the call to wait", async || waiting().await.is_object()).await;
        let (approval, answer) = (waiting().await, Some(json!({ "verdict": verdict })));
        let path = format!("approvals/{}", approval["id"].as_str().unwrap());
        (company.api(token, &path, answer).await.0, approval["user"] == user)
    };
    let mut client = company.client(&ann, HANDSHAKE).await;
    client.start_call("s__work").await;
    assert_eq!(approve(&company.token("ann"), "session").await, (403, true));
    assert_eq!(approve(&others[0], "session").await, (204, true));
    server.call().await.reply(text("done"));
    let mut other = company.client(&others[0], HANDSHAKE).await;
    let id = other.start_call("s__work").await;
    assert_eq!(approve(&ann, "no").await, (204, false));
    assert_has(failure_of(&other.response(id).await["result"]), "Refused");
}

#[tokio::test]
async fn a_limit_is_a_persons_whatever_their_token() {
    let company = Company::start(json!({ "limits": { "requestsPerMinute": 1 } })).await;
    for (user, status) in [("ann", 200), ("ann", 429), ("bob", 200)] {
        assert_eq!(company.status(&company.token(user)).await, status);
    }
}
