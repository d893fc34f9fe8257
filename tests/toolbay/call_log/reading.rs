//! The log through the API, `toolbay logs` and `toolbay status`.

use tokio::io::{AsyncBufReadExt, BufReader};
use toolbay_testkit::soon;

use super::*;

#[tokio::test]
async fn the_api_pages_filters_and_sums_up() {
    let server = server(HANDSHAKE).await;
    let (home, gateway) = serve(&server).await;
    let (admin, mut client) = (home.key(&["boss", "--admin"]).await, gateway.client(HANDSHAKE).await);
    for name in ["s__echo", "s__none", "s__echo", "other", "s__echo"] {
        client.request("tools/call", json!({ "name": name })).await;
    }
    let calls = once_logged(&home, 5).await;
    let get = async |rest: &str| gateway.http_as(&admin, &format!("/api/calls{rest}")).api(None).await;
    for (query, ids, next) in [
        ("", &[5, 4, 3, 2, 1][..], None),
        ("?limit=2", &[5, 4], Some(4)),
        ("?limit=3&before=4", &[3, 2, 1], None),
        ("?after=3&server=", &[5, 4], None),
        ("?server=s&outcome=failed&user=local", &[2], None),
        ("?tool=s__echo&limit=2&since=2020-01-01T08:00:00+08:00", &[5, 3], Some(3)),
        ("?until=2020-01-01T00:00:00Z", &[], None),
        ("?tool=echo&since=2020-01-01&until=2999-01-01", &[5, 3, 1], None),
        ("?tool=other&since=2h", &[4], None),
        ("?tool=cho", &[], None),
        ("?tool=ECHO", &[], None),
        ("?until=2020-01-01", &[], None),
        ("?key=none&before=9223372036854775807&after=-9223372036854775808", &[], None),
    ] {
        let expected = Vec::from_iter(ids.iter().map(|id| &calls[id - 1]));
        assert_eq!(get(query).await, (200, json!({ "calls": expected, "next": next })), "{query}");
    }
    assert_eq!(get("/4").await.1["tool"], "other");

    let summary = get("/summary?hours=1").await.1;
    let counts = |figures: &Value| [&figures["calls"], &figures["errors"]].map(|count| count.as_u64().unwrap());
    assert_eq!((counts(&summary["total"]), counts(&summary["servers"][0])), ([5, 2], [4, 1]));
    assert_eq!((summary["buckets"].as_array().unwrap().len(), &summary["bucketSeconds"]), (60, &json!(60)));

    let wrong = ["?limit=x", "?since=soon", "?outcome=good", "/summary?hours=0", "/summary?hours=721"];
    for (rest, expected) in wrong.map(|rest| (rest, 400)).into_iter().chain([("/6", 404), ("/x", 404)]) {
        let (status, body) = get(rest).await;
        assert_eq!((status, body["error"].is_string()), (expected, true), "{rest}");
    }
    for path in ["/api/calls", "/api/calls/1", "/api/calls/summary"] {
        assert_eq!(gateway.http_as(&gateway.key, path).api(None).await.0, 403);
    }
}

#[tokio::test]
async fn the_terminal_shows_the_latest_calls_as_plain_text_and_starts_no_server() {
    let server = server(HANDSHAKE).await;
    let home = home(&server);
    for name in ["s__echo", "s__echo", "s__\x1b[2J\nx"] {
        home.run(&["call", name]).await;
    }
    let started = server.peers().len();
    let table = home.run(&["logs", "-n", "2", "--since", "2h"]).await.stdout;
    assert_eq!(Vec::from_iter(table.lines().map(|line| &line[..2])), ["ID", "2 ", "3 "]);
    assert_has(table, r"s__\u{1b}[2J x");
    assert_has(home.run(&["logs", "3"]).await.stdout, r"s__\u{1b}[2J x");
    assert!(logged(&home, &["--until", "2020-01-31 08:00"]).await.is_empty());
    assert_eq!((home.run(&["logs", "9"]).await.code, home.run(&["logs", "--since", "x"]).await.code), (1, 2));
    assert_eq!(server.peers().len(), started);

    let status: Value = serde_json::from_str(&home.run(&["status", "--json"]).await.stdout).unwrap();
    assert_eq!((&status[0]["calls"], &status[0]["errors"]), (&json!(3), &json!(1)));
}

#[cfg(unix)]
#[tokio::test]
async fn a_date_filter_includes_that_whole_day_and_a_bare_tool_name_matches() {
    let server = server(HANDSHAKE).await;
    let mut home = home(&server);
    home.env.push(("TZ", "UTC0".into()));
    home.run(&["call", "s__echo"]).await;
    let calls = logged(&home, &[]).await;
    let date = &calls[0]["time"].as_str().unwrap()[.."2030-01-31".len()];
    assert_eq!(logged(&home, &["--tool", "echo", "--since", date, "--until", date]).await, calls);
    assert!(logged(&home, &["--until", &format!("{date} 00:00")]).await.is_empty());
}

#[tokio::test]
async fn following_prints_each_new_call_once_and_ends_with_its_reader() {
    let server = server(HANDSHAKE).await;
    let home = home(&server);
    home.run(&["call", "s__echo"]).await;
    let mut follower = home.command(&["logs", "-f", "--json", "--outcome", "ok"]).spawn().unwrap();
    let mut lines = BufReader::new(follower.stdout.take().unwrap()).lines();
    for id in [1, 3, 5] {
        let line = soon("a call", lines.next_line()).await.unwrap().unwrap();
        assert_eq!(serde_json::from_str::<Value>(&line).unwrap()["id"], id);
        home.run(&["call", "unknown"]).await;
        home.run(&["call", "s__echo"]).await;
    }
    drop(lines);
    home.run(&["call", "s__echo"]).await;
    assert!(soon("the follower to end", follower.wait()).await.unwrap().success());
}
