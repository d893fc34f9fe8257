//! Who may use the API.

use reqwest::Method;
use serde_json::json;
use toolbay_testkit::eventually;

use crate::*;

async fn sign_in(gateway: &Serving, token: &str) -> Result<String, u16> {
    let (status, body) = gateway.http_as("", "/api/session").api(Some(json!({ "token": token }))).await;
    body["token"].as_str().map(Into::into).ok_or(status)
}

#[tokio::test]
async fn every_route_needs_an_admin_even_when_mcp_needs_no_key() {
    let home = devops_home(json!({}));
    let (gateway, plain_key) = (home.serve_with(&["--no-auth"]).await, home.key(&["plain"]).await);
    // Each that the manual has, so that none can be added without this check.
    let manual = include_str!("../../../docs/api.md").split('`').filter_map(|code| code.split_once(" /api/"));
    let routes: Vec<_> = manual.filter(|route| *route != ("POST", "session")).collect();
    assert!(routes.len() > 30);
    for (method, path) in routes {
        for (token, status) in [("", 401), (&gateway.link, 401), (&plain_key, 403)] {
            let client = gateway.http_as(token, &format!("/api/{}", path.split('[').next().unwrap()));
            assert_eq!(client.http(method.parse().unwrap()).send().await.unwrap().status(), status, "{method} {path}");
        }
    }
    let page = gateway.http_as("", "/");
    let response = page.http(Method::GET).send().await.unwrap();
    assert_has(response.headers()["content-security-policy"].to_str().unwrap(), "frame-ancestors 'none'");
    for (name, value) in [("origin", "http://example.com"), ("host", "example.com")] {
        assert_eq!(page.http(Method::GET).header(name, value).send().await.unwrap().status(), 403);
    }
}

#[tokio::test]
async fn a_link_signs_in_once_and_a_session_ends_with_sign_out_or_its_key() {
    let home = devops_home(json!({}));
    let (gateway, admin) = (home.serve().await, home.key(&["boss", "--admin"]).await);
    let status = async |token: &str| gateway.http_as(token, "/api/about").api(None).await.0;
    let (by_link, by_key) = (sign_in(&gateway, &gateway.link).await.unwrap(), sign_in(&gateway, &admin).await.unwrap());
    assert_eq!((sign_in(&gateway, &gateway.link).await, sign_in(&gateway, &gateway.key).await), (Err(401), Err(403)));
    assert_eq!([status(&by_link).await, status(&by_key).await, status(&admin).await], [200; 3]);
    assert_eq!(gateway.http_as(&by_link, "/mcp").api(Some(json!({}))).await.0, 401);

    gateway.http_as(&by_link, "/api/session").http(Method::DELETE).send().await.unwrap();
    assert_eq!(status(&by_link).await, 401);
    home.run(&["key", "revoke", "boss"]).await;
    eventually("the key's session to end", async || status(&by_key).await == 401).await;
}

#[tokio::test]
async fn the_api_takes_the_one_path_with_its_rules() {
    let server = server(HANDSHAKE).await;
    let profiles = json!({ "strict": { "tools": { "s__echo": "deny" } } });
    let (home, gateway) = serve_config(json!({ "mcpServers": { "s": server.entry }, "profiles": profiles })).await;
    let (session, bound) =
        (sign_in(&gateway, &gateway.link).await.unwrap(), home.key(&["k", "--admin", "--profile", "strict"]).await);
    let call = async |token: &str, query: &str| {
        gateway
            .http_as(token, &format!("/api/tools/call{query}"))
            .api(Some(json!({ "name": "s__echo", "arguments": { "a": 1 } })))
            .await
    };
    assert_eq!(text_of(&call(&session, "").await.1), r#"{"a":1}"#);
    assert_eq!(
        call(&session, "?profile=strict").await,
        (400, json!({ "error": "s__echo is denied in profile `strict`" }))
    );
    assert_eq!((call(&bound, "").await.0, call(&bound, "?profile=default").await.0), (400, 403));
}

#[tokio::test]
async fn an_open_page_is_asked_and_a_key_never_approves_its_own_call() {
    let home = home_with(
        json!({ "mcpServers": { "m": { "builtin": "memory" } }, "profiles": { "default": { "tools": { "*": "ask" } } } }),
    );
    let (gateway, own, other) =
        (home.serve().await, home.key(&["own", "--admin"]).await, home.key(&["other", "--admin"]).await);
    let _page = gateway.http_as(&other, "/api/approvals/watch").http(Method::GET).send().await.unwrap();
    let mut client = gateway.http_as(&own, "/mcp").open(HANDSHAKE).await;
    let call = client.start_call("m__export_variables").await;
    let first = async |path| gateway.http_as(&other, path).api(None).await.1["approvals"][0].clone();
    eventually("the call to wait", async || first("/api/approvals").await.is_object()).await;

    let path = format!("/api/approvals/{}", first("/api/approvals").await["id"].as_str().unwrap());
    for (token, status) in [(&own, 403), (&sign_in(&gateway, &own).await.unwrap(), 403), (&other, 204), (&other, 409)] {
        assert_eq!(gateway.http_as(token, &path).api(Some(json!({ "verdict": "once" }))).await.0, status);
    }
    assert_eq!(text_of(&client.response(call).await["result"]), "{}");
    assert_eq!(first("/api/approvals/history").await["decision"]["by"], "key other");
}
