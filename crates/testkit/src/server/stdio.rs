//! A fake server as a real child process: the `puppet` program, which relays to the test.

use std::{
    process::Command,
    sync::{Arc, LazyLock},
};

use serde_json::{Value, json};
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader},
    net::TcpStream,
};

use super::{Peer, Shared};

/// Cargo builds no other package's programs for a test, so this asks it to.
static PUPPET: LazyLock<Value> = LazyLock::new(|| {
    let arguments = ["build", "--offline", "--package", "puppet", "--message-format", "json"];
    let build = Command::new(env!("CARGO")).args(arguments).current_dir(env!("CARGO_MANIFEST_DIR")).output().unwrap();
    assert!(build.status.success(), "{}", String::from_utf8_lossy(&build.stderr));
    let messages = serde_json::Deserializer::from_slice(&build.stdout).into_iter::<Value>();
    messages.map(|message| message.unwrap()["executable"].take()).find(Value::is_string).unwrap()
});

pub fn entry(port: u16) -> Value {
    json!({ "command": *PUPPET, "args": [port.to_string()] })
}

pub async fn attend(shared: Arc<Shared>, socket: TcpStream) {
    let (reader, mut writer) = socket.into_split();
    let mut lines = BufReader::new(reader).lines();
    let Ok(Some(introduction)) = lines.next_line().await else { return };
    let mut fields = introduction.split('\t').map(String::from);
    let (peer, mut outgoing) = Peer::new(fields.next().unwrap().parse().unwrap(), fields.collect());
    shared.peers.lock().unwrap().push(peer.clone());
    let read = async {
        while let Ok(Some(line)) = lines.next_line().await {
            shared.receive(line, Default::default(), peer.clone());
        }
    };
    let write = async {
        while let Some(line) = outgoing.recv().await {
            let _puppet_is_gone = writer.write_all((line + "\n").as_bytes()).await;
        }
    };
    tokio::select! {
        () = read => {}
        () = write => {}
    }
}
