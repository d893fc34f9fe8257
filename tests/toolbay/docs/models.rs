//! Where the vectors come from, and what a search does without them.

use toolbay_testkit::{Asked, FakeModel};

use super::*;

const NOTES: &[(&str, &str)] = &[("disk.md", "The volume is full."), ("tls.md", "The certificate has expired.")];

/// Knows one meaning, which shares no word with its query.
async fn embed(asked: Asked) {
    let is_about_disks = |text: &Value| ["volume", "storage"].iter().any(|word| text.as_str().unwrap().contains(word));
    let vector = |text| json!({ "embedding": if is_about_disks(text) { [1, 0] } else { [0, 1] } });
    let data: Vec<_> = asked.json["input"].as_array().unwrap().iter().map(vector).collect();
    asked.respond(200, "", json!({ "data": data })).await;
}

fn home_with_entry(mut entry: Value) -> Home {
    let home = home_holding(NOTES);
    (entry["builtin"], entry["prefix"], entry["paths"]) = ("docs".into(), "".into(), json!([home.work().join("docs")]));
    fs::write(home.path().join("config.json"), json!({ "mcpServers": { "docs": entry } }).to_string()).unwrap();
    home
}

#[track_caller]
fn assert_by_keyword(result: &Value, note: &str) {
    let data = &result["structuredContent"];
    assert_eq!((name_of(&data["results"][0]["source"]), &data["mode"]), ("tls.md", &json!("keyword")));
    assert_has(text_of(result), note);
}

#[tokio::test]
async fn an_endpoint_finds_by_meaning_and_keywords_answer_when_it_fails() {
    let mut endpoint = FakeModel::start().await;
    let home = home_with_entry(json!({ "embedding": endpoint.url, "embedding_model": "m", "embedding_key": "sk-own" }));
    let mut client = plain_client(&home, &["stdio"]).await;
    tokio::join!(refresh(&mut client), async {
        let asked = endpoint.asked_to_embed().await;
        assert_eq!((&asked.json["model"], &*asked.headers["authorization"]), (&json!("m"), "Bearer sk-own"));
        embed(asked).await;
    });
    let (files, ()) =
        tokio::join!(found(&mut client, "storage"), async { embed(endpoint.asked_to_embed().await).await });
    assert_eq!(files[0], "disk.md");

    let wider = async {
        endpoint.asked_to_embed().await.respond(200, "", json!({ "data": [{ "embedding": [1, 0, 0] }] })).await
    };
    assert_by_keyword(&tokio::join!(search(&mut client, "certificate"), wider).0, "another size than before");

    let refusal = json!({ "error": { "message": "sk-own is revoked" } });
    let refuse = async { endpoint.asked_to_embed().await.respond(401, "", refusal).await };
    assert_by_keyword(&tokio::join!(search(&mut client, "certificate"), refuse).0, "[key] is revoked");
}

#[tokio::test]
async fn a_providers_key_goes_to_no_other_endpoint() {
    let (mut endpoint, mut home) = (FakeModel::start().await, home_holding(NOTES));
    home.env.push(("OPENAI_API_KEY", "sk-openai".into()));
    let mut client = plain_client(&home, &["docs", "--embedding", &endpoint.url]).await;
    tokio::join!(refresh(&mut client), async {
        let asked = endpoint.asked_to_embed().await;
        assert_eq!(asked.headers.get("authorization"), None);
        embed(asked).await;
    });
}

#[tokio::test]
async fn keywords_answer_while_the_download_hangs_and_after_it_has_failed() {
    let silent = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let mut home = home_with_entry(json!({ "hf_endpoint": format!("http://{}", silent.local_addr().unwrap()) }));
    home.env.push(("HF_HUB_OFFLINE", "0".into()));
    let mut client = plain_client(&home, &["stdio"]).await;
    assert_by_keyword(&search(&mut client, "certificate").await, "while the embedding model is being downloaded");

    drop(silent);
    assert_has(failure_of(&client.call("refresh_knowledge_base").await), "set HF_ENDPOINT, or `hf_endpoint`");
    assert_by_keyword(&search(&mut client, "certificate").await, "could not download the embedding model");
}

#[tokio::test]
async fn the_language_of_the_documents_picks_the_model() {
    let home = home_holding(NOTES);
    let offline = home.run(&["docs", "--index"]).await;
    assert_eq!(offline.code, 1);
    assert_has(offline.stdout + &offline.stderr, "all-MiniLM-L6-v2 is not in");
    put(&home, "zh.md", "磁盘已满。");
    // More English does not change it back.
    for notes in [0, 20] {
        (0..notes).for_each(|number| put(&home, &format!("{number}.md"), "English"));
        let offline = home.run(&["docs", "--index"]).await;
        assert_has(offline.stdout + &offline.stderr, "paraphrase-multilingual-MiniLM-L12-v2 is not in");
    }
}

#[tokio::test]
async fn a_refresh_reports_its_progress_and_blocks_no_search() {
    let mut endpoint = FakeModel::start().await;
    let home = home_with_entry(json!({ "embedding": endpoint.url }));
    let mut client = plain_client(&home, &["stdio"]).await;
    let params = json!({ "name": "refresh_knowledge_base", "_meta": { "progressToken": 7 } });
    let (id, asked) = (client.start("tools/call", params).await, endpoint.asked_to_embed().await);
    client.find(|message| message["params"]["message"] == "Embedding passages: 0 of 2").await;
    assert_by_keyword(&search(&mut client, "certificate").await, "0 of 2 passages are embedded so far");
    embed(asked).await;
    assert_has(text_of(&client.response(id).await["result"]), "files=2, chunks=2, embedded=2");
}

#[cfg(unix)]
#[tokio::test]
async fn indexing_in_a_terminal_shows_a_bar() {
    let (mut endpoint, home) = (FakeModel::start().await, home_holding(NOTES));
    let mut terminal = home.in_terminal(&["docs", "--embedding", &endpoint.url, "--index"]);
    let asked = endpoint.asked_to_embed().await;
    assert_has(terminal.until("20% Embedding passages: 0 of 2").await, "█");
    embed(asked).await;
    terminal.until("embedded=2").await;
}

#[tokio::test]
async fn a_passage_that_the_endpoint_refuses_stops_no_other() {
    let mut endpoint = FakeModel::start().await;
    let home = home_with_entry(json!({ "embedding": endpoint.url }));
    let mut client = plain_client(&home, &["stdio"]).await;
    let answer = async {
        loop {
            match endpoint.asked_to_embed().await {
                asked if asked.text.contains("expired") => asked.respond(400, "", json!({})).await,
                asked => embed(asked).await,
            }
        }
    };
    let ask = async {
        (refresh(&mut client).await, found(&mut client, "storage").await, found(&mut client, "expires").await)
    };
    let (report, by_meaning, by_keyword) = tokio::select! { outcome = ask => outcome, never = answer => never };
    assert_eq!((&report["embedded"], &*by_meaning[0], &*by_keyword[0]), (&json!(2), "disk.md", "tls.md"));
}
