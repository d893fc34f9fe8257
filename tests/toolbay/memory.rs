//! The memory server, in the database and in a file.

use std::fs;

use futures_util::future::join_all;
use serde_json::{Map, json};

use crate::*;

const IN_DATABASE: &[&str] = &["memory"];
const IN_FILE: &[&str] = &["memory", "--file", "memory_store.json"];

async fn save(client: &mut Client, key: &str, value: impl Into<Value>) -> Value {
    client.call_with("save_variable", json!({ "key": key, "value": value.into() })).await
}

async fn get(client: &mut Client, key: &str) -> Value {
    client.call_with("get_variable", json!({ "key": key })).await
}

async fn listed(client: &mut Client, prefix: &str) -> String {
    text_of(&client.call_with("list_variables_by_prefix", json!({ "prefix": prefix })).await)
        .split_whitespace()
        .collect()
}

/// Follows each cut, as its note says to.
async fn export(client: &mut Client) -> (Map<String, Value>, usize) {
    let (mut all, mut after) = (Map::new(), Value::Null);
    for pages in 1.. {
        let mut page = client.call_with("export_variables", json!({ "after": after })).await;
        all.extend(serde_json::from_str::<Map<_, _>>(text_of(&page)).unwrap());
        after = page["structuredContent"]["next_after"].take();
        if after.is_null() {
            return (all, pages);
        }
        assert_has(page["content"][1]["text"].as_str().unwrap(), &format!("after={after}"));
    }
    unreachable!()
}

#[tokio::test]
async fn values_are_saved_replaced_listed_found_and_deleted_and_outlive_the_process() {
    for command in [IN_DATABASE, IN_FILE] {
        let home = home_with(json!({}));
        let mut client = plain_client(&home, command).await;
        for (key, value) in [
            ("b", "old"),
            (" b ", "生产数据库\n\0\"x\""),
            ("a_1", "1"),
            ("aX1", "2"),
            ("A_2", "3"),
            ("a%", "Redis"),
            ("gone", ""),
        ] {
            assert_eq!(text_of(&save(&mut client, key, value).await), format!("Saved key '{}'.", key.trim()));
        }
        let number = r#"{"jsonrpc":"2.0","id":99,"method":"tools/call","params":{"name":"save_variable","arguments":{"key":"n","value":{"n":123456789012345678901234567890}}}}"#;
        client.send_text(number.into()).await;
        client.response(99).await;
        assert_eq!(
            text_of(&client.call_with("delete_variable", json!({ "key": "gone" })).await),
            "Deleted key 'gone'."
        );

        let mut client = plain_client(&home, command).await;
        assert_eq!(text_of(&get(&mut client, "b").await), "生产数据库\n\0\"x\"");
        assert_eq!(text_of(&get(&mut client, "n").await), r#"{"n":123456789012345678901234567890}"#);
        assert_has(failure_of(&get(&mut client, "gone").await), "Not found: 'gone'");
        assert_has(failure_of(&client.call_with("delete_variable", json!({ "key": "gone" })).await), "Not found");
        assert_eq!(listed(&mut client, "a").await, r#"{"a%":"Redis","aX1":"2","a_1":"1"}"#);
        assert_eq!(listed(&mut client, "a_").await, r#"{"a_1":"1"}"#);
        assert_eq!(listed(&mut client, "a%").await, r#"{"a%":"Redis"}"#);
        assert_eq!(listed(&mut client, "B").await, "{}");
        for (query, key) in [("数据", "b"), ("库在哪", "b"), ("用redis吗", "a%"), ("%", "a%")] {
            let found =
                client.call_with("search_variables", json!({ "query": query })).await["structuredContent"].take();
            assert_eq!((&found["results"][0]["key"], &found["total"]), (&json!(key), &json!(1)), "{query}");
        }
        assert_has(failure_of(&save(&mut client, " ", "x").await), "`key` is empty");
    }
}

#[tokio::test]
async fn a_long_listing_is_cut_and_can_be_followed_to_its_end() {
    for command in [IN_DATABASE, IN_FILE] {
        let home = home_with(json!({}));
        let mut client = plain_client(&home, command).await;
        let saved: Map<_, _> =
            (0..40).map(|n| (format!("键{n}"), "v".repeat(if n == 7 { 32_000 } else { 3000 }).into())).collect();
        for (key, value) in &saved {
            save(&mut client, key, value.clone()).await;
        }
        let (exported, pages) = export(&mut client).await;
        assert!(exported == saved && pages > 3);
        save(&mut client, "huge", "v".repeat(1 << 20)).await;
        assert!(listed(&mut client, "huge").await.ends_with(r#"v…[cut:get_variablegivesitwhole]"}"#));
    }
}

#[tokio::test]
async fn each_user_has_a_memory_of_their_own() {
    let (home, gateway) = serve_config(json!({ "mcpServers": { "m": { "builtin": "memory", "prefix": "" } } })).await;
    let client = async |user| gateway.http_as(&home.key(&["k", "--user", user]).await, "/mcp").open(STATELESS).await;
    save(&mut client("ann").await, "secret", "ann's").await;
    assert_eq!(text_of(&get(&mut client("ann").await, "secret").await), "ann's");
    let mut bob = client("bob").await;
    failure_of(&get(&mut bob, "secret").await);
    failure_of(&bob.call_with("delete_variable", json!({ "key": "secret" })).await);
    assert_eq!(listed(&mut bob, "").await, "{}");
    assert_eq!(text_of(&bob.call_with("search_variables", json!({ "query": "secret" })).await), "{}");
}

#[tokio::test]
async fn every_acknowledged_write_of_seven_processes_is_there_though_one_is_killed() {
    for command in [IN_DATABASE, IN_FILE] {
        let home = home_with(json!({}));
        let write = async |writer: usize| {
            let mut client = plain_client(&home, command).await;
            let mut calls = Vec::new();
            for key in (0..60).map(|n| format!("{writer}.{n}")) {
                let params = json!({ "name": "save_variable", "arguments": { "key": key, "value": key } });
                calls.push((client.start("tools/call", params).await, key));
            }
            // The first is killed with most of its writes still under way.
            calls.truncate(if writer == 0 { 5 } else { 60 });
            for (id, _) in &calls {
                assert_has(text_of(&client.response(*id).await["result"]), "Saved");
            }
            client.process.as_mut().unwrap().kill().await.unwrap();
            calls.into_iter().map(|(_, key)| key)
        };
        let acknowledged: Vec<_> = join_all((0..7).map(write)).await.into_iter().flatten().collect();
        let (stored, _) = export(&mut plain_client(&home, command).await).await;
        assert!(acknowledged.iter().all(|key| stored[key] == *key));
    }
}

#[tokio::test]
async fn a_persons_file_opens_as_it_is_and_a_save_changes_nothing_else_in_it() {
    let home = home_with(json!({}));
    let file = home.work().join("memory_store.json");
    let mut client = plain_client(&home, IN_FILE).await;
    let before = "{\r\n  \"z\": \"中文\",\r\n  \"port\": 1.50,\r\n  \"tags\": [\r\n    \"a\"\r\n  ]\r\n}\r\n";
    let utf16 = format!("\u{feff}{before}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [before.into(), format!("\u{feff}{before}").into_bytes(), utf16] {
        fs::write::<_, Vec<u8>>(&file, bytes).unwrap();
        assert_eq!(text_of(&get(&mut client, "port").await), "1.50");
        save(&mut client, "a", "好").await;
        assert_eq!(fs::read_to_string(&file).unwrap(), before.replace("]\r\n", "],\r\n  \"a\": \"好\"\r\n"));
    }
}

#[cfg(unix)]
#[tokio::test]
async fn a_linked_file_stays_linked_and_keeps_its_permissions() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let home = home_with(json!({ "mcpServers": { "m": { "builtin": "memory", "file": "link.json" } } }));
    let real = home.work().join("real.json");
    fs::write(&real, "{}").and_then(|()| fs::set_permissions(&real, fs::Permissions::from_mode(0o640))).unwrap();
    symlink(&real, home.path().join("link.json")).unwrap();
    assert_eq!(home.run(&["call", "m__save_variable", "key=k", "value=01"]).await.code, 0);
    assert_eq!(fs::read_to_string(&real).unwrap(), "{\n  \"k\": \"01\"\n}");
    assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o640);
}

#[tokio::test]
async fn a_damaged_file_is_named_and_never_overwritten() {
    let home = home_with(json!({}));
    let file = home.work().join("memory_store.json");
    let mut client = plain_client(&home, IN_FILE).await;
    for (bytes, cause) in [
        (&b"{\n\"a\": \"1\",\n<<<<<<< HEAD"[..], "line 3"),
        (b"[1]", "a JSON object"),
        (b"{\"a\": \"\xd6\xd0\"}", "not UTF-8"),
    ] {
        fs::write(&file, bytes).unwrap();
        for result in
            [save(&mut client, "k", "v").await, get(&mut client, "a").await, client.call("export_variables").await]
        {
            assert_has(failure_of(&result), "memory_store.json");
            assert_has(failure_of(&result), cause);
        }
        assert_eq!(fs::read(&file).unwrap(), bytes);
    }
}

#[tokio::test]
async fn a_short_word_is_found_in_a_camel_case_name() {
    for command in [&["memory"], IN_FILE] {
        let home = home_with(json!({}));
        let mut client = plain_client(&home, command).await;
        for key in ["stripeApiKey", "userId", "apiBaseUrl", "AWSKeyID", "monkey", "valid", "CURL", "db_pool"] {
            save(&mut client, key, "1").await;
        }
        for (query, expected) in [
            ("key", &["AWSKeyID", "stripeApiKey"][..]),
            ("id", &["userId", "AWSKeyID"]),
            ("URL", &["apiBaseUrl"]),
            ("dbPool", &["db_pool"]),
        ] {
            let result = client.call_with("search_variables", json!({ "query": query })).await;
            let matches = result["structuredContent"]["results"].as_array().unwrap();
            assert_eq!(Vec::from_iter(matches.iter().map(|entry| entry["key"].as_str().unwrap())), expected, "{query}");
        }
    }
}

#[tokio::test]
async fn saving_to_a_file_keeps_a_members_json_type_and_the_spaces_in_its_key() {
    let home = home_with(json!({}));
    let file = home.work().join("memory_store.json");
    let original = "{\r\n \"db\": {\r\n  \"port\": 5432\r\n },\r\n \"retries\": 3,\r\n \" city \": \"\\u4e2d\"\r\n}";
    fs::write(&file, original).unwrap();
    let mut client = plain_client(&home, IN_FILE).await;
    for key in ["db", "retries", " city "] {
        let result = get(&mut client, key).await;
        save(&mut client, key, text_of(&result)).await;
        assert_eq!(fs::read_to_string(&file).unwrap(), original, "{key}");
    }
    save(&mut client, "db", "{\n  \"port\": 6432\n }\n").await;
    save(&mut client, "retries", "007").await;
    assert_eq!(fs::read_to_string(&file).unwrap(), original.replace("5432", "6432").replace(": 3,", ": \"007\","));
}
