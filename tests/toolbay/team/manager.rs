//! The manager's API, whichever replica a request reaches.

use reqwest::Method;
use toolbay_testkit::eventually;

use super::*;

async fn two_replicas(database: &Postgres) -> ([Home; 2], [Serving; 2]) {
    let homes = [(); 2].map(|()| replica(database, json!({ "mcpServers": { "m": { "builtin": "memory" } } })));
    let gateways = tokio::join!(homes[0].serve(), homes[1].serve()).into();
    (homes, gateways)
}

async fn token_from(gateway: &Serving, bearer: &str, path: &str, token: &str) -> Result<String, u16> {
    let (status, body) = gateway.http_as(bearer, path).api(Some(json!({ "token": token }))).await;
    body["token"].as_str().map(Into::into).ok_or(status)
}

async fn sign_in(gateway: &Serving, token: &str) -> Result<String, u16> {
    token_from(gateway, "", "/api/session", token).await
}

async fn get(gateway: &Serving, token: &str, path: &str) -> (u16, Value) {
    gateway.http_as(token, &format!("/api/{path}")).api(None).await
}

async fn send(gateway: &Serving, token: &str, method: Method, path: &str, body: Value) -> u16 {
    let request = gateway.http_as(token, &format!("/api/{path}")).http(method);
    request.body(body.to_string()).send().await.unwrap().status().as_u16()
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn links_and_sessions_begin_and_end_on_every_replica() {
    let database = Postgres::start();
    let (homes, [first, second]) = two_replicas(&database).await;
    let link = homes[0].create_link().await;
    assert_eq!(get(&second, &link, "about").await.0, 401);
    let session = sign_in(&second, &link).await.unwrap();
    for (token, status) in [(&*link, 401), (&session, 401), ("", 401), (&first.key, 403)] {
        assert_eq!(sign_in(&first, token).await, Err(status));
    }
    assert_eq!(get(&first, &session, "about").await.1["isConfigInDatabase"], true);
    assert_eq!(send(&second, &session, Method::DELETE, "session", Value::Null).await, 204);
    assert_eq!(get(&first, &session, "about").await.0, 401);

    let opened = homes[0].run(&["open", "--print"]).await.stdout;
    assert!(sign_in(&second, opened.trim().split_once("#signin=").unwrap().1).await.is_ok());

    // A link stands for whoever asked for it, and for no longer than their key does.
    let by_key = sign_in(&first, &homes[0].key(&["boss", "--admin", "--user", "ann"]).await).await.unwrap();
    let by_link = sign_in(&first, &token_from(&second, &by_key, "/api/links", "").await.unwrap()).await.unwrap();
    assert_eq!(get(&second, &by_link, "about").await.1["user"], "ann");
    homes[0].run(&["key", "revoke", "boss"]).await;
    for gateway in [&first, &second] {
        eventually("the session to end", async || get(gateway, &by_link, "about").await.0 == 401).await;
    }
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn an_entrys_version_holds_on_every_replica_and_an_outage_changes_nothing() {
    let database = Postgres::start();
    let (homes, [first, second]) = two_replicas(&database).await;
    let session = sign_in(&first, &homes[0].create_link().await).await.unwrap();
    let server = async |gateway| get(gateway, &session, "servers").await.1["servers"][0].take();
    let path = format!("servers/m?version={}", server(&first).await["version"].as_str().unwrap());
    assert_eq!(send(&second, &session, Method::PATCH, &path, json!({ "prefix": "a" })).await, 204);
    assert_eq!(send(&first, &session, Method::PATCH, &path, json!({ "prefix": "b" })).await, 409);

    database.halt();
    let change = async || send(&second, &session, Method::PATCH, "servers/m", json!({ "prefix": "c" })).await;
    assert_eq!(change().await, 503);
    assert_eq!(server(&second).await["entry"]["prefix"], "a");
    database.resume();
    eventually("the database", async || change().await == 204).await;
    eventually("the other replica", async || server(&first).await["entry"]["prefix"] == "c").await;
}
