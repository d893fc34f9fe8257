//! A masked secret is kept or replaced whole, and a mask is never saved.

use super::*;

const MASK: &str = "••••••••";

#[tokio::test]
async fn an_edited_mask_is_refused_and_other_bullets_are_saved() {
    let local = json!({ "command": "x", "args": ["--token", "one", "--pass=two", "•"], "env": { "A": "three" }, "disabled": true });
    let remote = json!({ "url": "http://127.0.0.1:9/?k=four", "headers": { "K": "five" }, "oauth": { "clientId": "a", "clientSecret": "six" }, "disabled": true });
    let config = json!({ "mcpServers": { "local": local, "remote": remote }, "model": { "api_key": "seven" } });
    let managed = Managed::start(home_with(config)).await;
    let before = managed.config_text();
    for edited in ["•••••••", "•••pasted••••", "•", "pasted•", "••••••••x"]
    {
        for (path, patch) in [
            ("servers/local", json!({ "env": { "A": edited } })),
            ("servers/local", json!({ "args": ["--token", MASK, format!("--pass={edited}")] })),
            ("servers/remote", json!({ "url": format!("http://127.0.0.1:9/?k={edited}") })),
            ("servers/remote", json!({ "headers": { "K": edited } })),
            ("servers/remote", json!({ "oauth": { "clientSecret": edited } })),
            ("model", json!({ "api_key": edited })),
        ] {
            let (status, body) = managed.send(Method::PATCH, path, patch.clone()).await;
            assert_eq!(status, 400, "{patch}");
            assert_has(body["error"].as_str().unwrap(), "replace it with the whole secret");
        }
    }
    let copy = json!({ "name": "copy", "entry": { "command": "x", "env": { "A": "•••••" } } });
    assert_eq!(managed.post("servers", copy).await.0, 400);
    assert_eq!(managed.config_text(), before);

    let args = json!(["-v", "--token", MASK, format!("--pass={MASK}"), "•"]);
    let patch = json!({ "args": args, "env": { "A": MASK, "BULLET": "•" }, "description": "•• two" });
    assert_eq!(managed.patch("servers/local", patch).await, 204);
    let saved = managed.parse_config()["mcpServers"]["local"].take();
    assert_eq!(saved["args"], json!(["-v", "--token", "one", "--pass=two", "•"]));
    assert_eq!(saved["env"], json!({ "A": "three", "BULLET": "•" }));
}
