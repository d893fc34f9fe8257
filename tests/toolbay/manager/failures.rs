//! A server that failed is shown with the decisive error.

use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpListener,
};
use toolbay_testkit::eventually;

use super::*;

/// Returns the URL of a server that answers every request with the status for its method.
async fn start_rejecting_server(post_status: u16, get_status: u16) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/mcp", listener.local_addr().unwrap());
    tokio::spawn(async move {
        while let Ok((mut stream, _)) = listener.accept().await {
            let status = if stream.read_u8().await.is_ok_and(|byte| byte == b'P') { post_status } else { get_status };
            let response =
                format!("HTTP/1.1 {status} X\r\nconnection: close\r\ncontent-length: 9\r\n\r\nerror {status}");
            let _written = stream.write_all(response.as_bytes()).await;
            let _drained = stream.read_to_end(&mut Vec::new()).await;
        }
    });
    url
}

async fn wait_for_failure(entry: Value) -> Value {
    let managed = Managed::start(home_with(json!({ "mcpServers": { "s": entry } }))).await;
    eventually("the failure", async || managed.get("servers").await["servers"][0]["state"] == "failed").await;
    managed.get("servers").await["servers"][0].take()
}

#[tokio::test]
async fn a_rejected_key_is_reported_whichever_transport_rejects_it() {
    for (post_status, get_status) in [(401, 405), (405, 401), (403, 401)] {
        let url = start_rejecting_server(post_status, get_status).await;
        let server = wait_for_failure(json!({ "url": url, "headers": { "X-Api-Key": "mistyped" } })).await;
        assert_has(server["error"].as_str().unwrap(), "HTTP 401 Unauthorized (check the credentials");
        assert_eq!(server["errorLine"], "[toolbay] HTTP 401 Unauthorized: error 401");
    }
}

#[cfg(unix)]
#[tokio::test]
async fn the_error_above_a_long_stack_trace_is_reported_with_its_path_and_port() {
    let script =
        r#"echo "Error: cannot find $1 in $DATA for $ADDRESS, $TOKEN"; for n in $(seq 15); do echo "  at f$n"; done"#;
    let args = ["-c", r#"sh -c "$SCRIPT" sh "$1" >&2; exit 1"#, "-u", "/srv/build2024v12/indx.py"];
    let env = json!({ "SCRIPT": script, "DATA": "/srv/data", "ADDRESS": "localhost:5432", "TOKEN": "opensesame" });
    let server = wait_for_failure(json!({ "command": "sh", "args": args, "env": env })).await;
    let expected = "Error: cannot find /srv/build2024v12/indx.py in /srv/data for localhost:5432, ••••••••";
    assert_eq!([&server["errorLine"], &server["lastWords"][0]], [expected; 2]);
    assert_eq!(server["entry"]["args"][3], args[3]);
}
