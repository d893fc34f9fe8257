//! A slow filesystem delays only the server that needs it, and a suspension of toolbay times nothing out.

use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;
use tokio::time::sleep;

use crate::*;

/// A preloaded `statx` that blocks on paths under `slow`, until the writer of the FIFO `gate` has closed it.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
const BLOCKING_STATX: &str = r#"
#include <fcntl.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>
int statx(int directory, const char *path, int flags, unsigned mask, void *status) {
    int gate = path && strstr(path, "/slow") ? open("gate", O_RDONLY) : -1;
    char byte;
    if (gate >= 0 && read(gate, &byte, 1) >= 0) close(gate);
    return syscall(SYS_statx, directory, path, flags, mask, status);
}
"#;

#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[tokio::test]
async fn other_servers_answer_while_a_stat_of_one_servers_directory_blocks() {
    use rustix::fs::{CWD, Mode, mkfifoat};

    let directory = tempfile::tempdir().unwrap();
    let (slow, library) = (directory.path().join("slow"), directory.path().join("statx.so"));
    std::fs::write(directory.path().join("statx.c"), BLOCKING_STATX).unwrap();
    let mut compiler = std::process::Command::new("cc");
    assert!(
        compiler
            .args(["-shared", "-fPIC", "-o", "statx.so", "statx.c"])
            .current_dir(&directory)
            .status()
            .unwrap()
            .success()
    );
    std::fs::create_dir(&slow).unwrap();
    let (process, running) = (server(HANDSHAKE).await, server(HANDSHAKE).await);
    std::os::unix::fs::symlink(process.entry["command"].as_str().unwrap(), slow.join("program")).unwrap();
    let arguments = &process.entry["args"];
    let read_file = json!({ "name": "blocked__read_local_file", "arguments": { "filepath": "file.txt" } });
    std::fs::write(slow.join("file.txt"), "{}").unwrap();

    for (entry, call) in [
        (
            json!({ "command": process.entry["command"], "args": arguments, "cwd": slow }),
            json!({ "name": "blocked__echo", "arguments": {} }),
        ),
        (
            json!({ "command": "program", "args": arguments, "env": { "PATH": slow } }),
            json!({ "name": "blocked__echo", "arguments": {} }),
        ),
        (json!({ "builtin": "devops", "cwd": slow }), read_file),
    ] {
        let mut home = home_with(json!({ "mcpServers": { "blocked": entry, "s": running.entry } }));
        home.env.push(("LD_PRELOAD", library.to_str().unwrap().into()));
        let gate = home.work().join("gate");
        mkfifoat(CWD, &gate, Mode::RWXU).unwrap();
        // Holding both ends keeps every reader of the FIFO blocked.
        let writer = std::fs::File::options().read(true).write(true).open(&gate).unwrap();
        let gateway = home.serve().await;
        let mut client = gateway.client(STATELESS).await;
        let id = client.start("tools/call", call).await;
        assert_eq!(text_of(&client.call("s__echo").await), "{}");

        std::fs::remove_file(gate).unwrap();
        drop(writer);
        assert_eq!(text_of(&client.response(id).await["result"]), "{}");
    }
}

#[tokio::test]
async fn a_response_that_arrives_while_toolbay_is_suspended_is_delivered() {
    let mut servers = Vec::from(every_kind_of_server().await.map(|server| server.with("timeout", 2)));
    let entries =
        Value::from_iter(servers.iter().enumerate().map(|(index, one)| (format!("s{index}"), one.entry.clone())));
    let (_home, gateway) = serve_config(json!({ "mcpServers": entries })).await;
    let mut client = gateway.client(HANDSHAKE).await;
    client.tool_names().await;
    let mut calls = Vec::new();
    for (index, server) in servers.iter_mut().enumerate() {
        calls.push((client.start_call(&format!("s{index}__work")).await, server.call().await));
    }

    let process = Pid::from_raw(gateway.process.id().unwrap().cast_signed()).unwrap();
    kill_process(process, Signal::STOP).unwrap();
    let payload = "x".repeat(500_000);
    calls.iter().for_each(|(_, call)| call.reply(text(&payload)));
    sleep(Duration::from_secs(3)).await;
    kill_process(process, Signal::CONT).unwrap();
    for (id, _) in calls {
        let response = client.response(id).await;
        assert!(response["result"] == text(&payload), "{}", response["error"]);
    }
}
