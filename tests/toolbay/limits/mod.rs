//! Each stated limit, at its edge and far past it. toolbay must refuse, name the limit and go on serving, and on Linux
//! it must do so within a cap on its memory.

mod buffers;
mod builtins;
mod counts;
mod messages;
mod people;
mod queues;
mod rates;

use reqwest::Method;
use tokio::io::{AsyncWrite, AsyncWriteExt};
use toolbay_testkit::{eventually, soon};

use crate::*;

const KIB: usize = 1 << 10;
const MIB: usize = 1 << 20;
const MEMORY_CAP: usize = 512 * MIB;
/// toolbay cannot hold this much, and live.
const FLOOD: usize = MEMORY_CAP + 8 * MIB;

fn capped(mut home: Home) -> Home {
    home.memory_cap = Some(MEMORY_CAP);
    home
}

/// A gateway over HTTP whose one server is named `s`, with these `limits`.
async fn serve_capped(server: &FakeServer, limits: Value) -> (Home, Serving) {
    let home = capped(home_with(json!({ "mcpServers": { "s": server.entry }, "limits": limits })));
    let gateway = home.serve().await;
    (home, gateway)
}

#[track_caller]
fn assert_served(echoed: Value) {
    assert_eq!(text_of(&echoed), "{}");
}

/// The message of the next error, whatever its id.
async fn next_error(client: &mut Client) -> String {
    client.find(|answer| answer["error"].is_object()).await["error"]["message"].to_string()
}

async fn server_log(home: &Home, gateway: &Serving) -> String {
    let admin = home.key(&["admin", "--admin"]).await;
    let (_, mut log) = gateway.http_as(&admin, "/api/servers/s/log").api(None).await;
    serde_json::from_value::<Vec<String>>(log["lines"].take()).unwrap().join("\n")
}

/// Writes `piece` over and over, to the size of a flood.
async fn flood(stream: &mut (impl AsyncWrite + Unpin), piece: &[u8]) -> std::io::Result<()> {
    for _ in 0..FLOOD.div_ceil(piece.len()) {
        soon("toolbay to read", stream.write_all(piece)).await?;
    }
    Ok(())
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn the_cap_ends_a_toolbay_whose_limit_lets_a_flood_in() {
    let home = capped(home_with(json!({ "limits": { "messageBytes": 2 * FLOOD, "bufferBytes": 8 * FLOOD } })));
    let mut process = home.command(&["stdio"]).spawn().unwrap();
    flood(process.stdin.as_mut().unwrap(), &[b'x'; 64 * KIB]).await.unwrap_err();
    let output = soon("its end", process.wait_with_output()).await.unwrap();
    assert_has(String::from_utf8_lossy(&output.stderr), "memory allocation of");
}

#[tokio::test]
async fn the_config_file_may_have_16_mib() {
    let server = server(HANDSHAKE).await;
    let (home, gateway) = serve_capped(&server, json!({})).await;
    let path = home.path().join("config.json");
    let config = std::fs::read_to_string(&path).unwrap();
    for size in [16 * MIB + 1, 8 * FLOOD] {
        std::fs::File::options().write(true).open(&path).unwrap().set_len(size as u64).unwrap();
        assert_has(home.run(&["tools"]).await.stderr, "config.json: the file is over the limit of 16777216 bytes");
    }
    assert_served(gateway.client(STATELESS).await.call("s__echo").await);
    drop(gateway);
    std::fs::write(path, format!("{config}//{}", " ".repeat(16 * MIB - config.len() - 2))).unwrap();
    assert_has(home.run(&["tools"]).await.stdout, "s__echo");
}
