//! `read_local_file`.

use std::fs;

use serde_json::json;

use crate::*;

async fn read(client: &mut Client, path: impl AsRef<std::path::Path>, mut options: Value) -> Value {
    options["filepath"] = path.as_ref().to_str().into();
    client.call_with("read_local_file", options).await
}

/// Nobody is there to approve, so a file that needs it is refused.
#[cfg(unix)]
async fn needs_approval(client: &mut Client, path: impl AsRef<std::path::Path>) -> bool {
    let result = read(client, path, json!({})).await;
    if text_of(&result) != "text" {
        assert_has(failure_of(&result), "needs a person's approval");
    }
    result["isError"] == true
}

#[tokio::test]
async fn lines_are_read_from_either_end_and_a_cut_says_how_to_go_on() {
    let home = devops_home(json!({}));
    let whole: String = (1..=20_000).map(|number| format!("line {number}\n")).collect();
    fs::write(home.work().join("a.log"), &whole).unwrap();
    let mut client = plain_client(&home, &["devops"]).await;
    for (options, expected) in [
        (json!({ "tail": 2 }), "line 19999\nline 20000\n"),
        (json!({ "tail": 1, "offset": 2, "limit": null }), "line 19998\n"),
        (json!({ "offset": "19999" }), "line 20000\n"),
        (json!({ "offset": 20_000 }), "\n[No lines are left after an offset of 20000.]"),
        (
            json!({ "offset": 1, "limit": 2.0 }),
            "line 2\nline 3\n\n[The file goes on after line 3, to 208894 bytes. For more, call again with offset=3, or with `tail` for the end.]",
        ),
    ] {
        assert_eq!(text_of(&read(&mut client, "a.log", options).await), expected);
    }
    let (mut pages, mut offset) = (String::new(), json!(0));
    while !offset.is_null() {
        let mut page = read(&mut client, "a.log", json!({ "offset": offset })).await["structuredContent"].take();
        offset = page["next_offset"].take();
        assert_eq!(page["truncated"], !offset.is_null());
        pages += page["content"].as_str().unwrap();
    }
    assert!(pages == whole);
    assert_has(
        text_of(&read(&mut client, "a.log", json!({ "tail": 20_000 })).await),
        "call again with `tail` and offset=",
    );
    assert_has(failure_of(&read(&mut client, "a.log", json!({ "tail": -1 })).await), "1 or more");
}

#[tokio::test]
async fn every_encoding_gives_the_same_text() {
    let home = devops_home(json!({}));
    let mut client = plain_client(&home, &["devops"]).await;
    let text = "INFO start\n".repeat(9000) + "错误：数据库连接失败\n状态\n";
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let utf16 = |unit: fn(u16) -> [u8; 2]| windows.encode_utf16().flat_map(unit).collect();
    let gbk = encoding_rs::GBK.encode(&text).0.into_owned();
    for bytes in
        [text.clone().into_bytes(), windows.clone().into_bytes(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes), gbk]
    {
        fs::write(home.work().join("a.log"), bytes).unwrap();
        assert_eq!(text_of(&read(&mut client, "a.log", json!({ "tail": 1 })).await), "状态\n");
        assert_eq!(
            text_of(&read(&mut client, "a.log", json!({ "offset": 9000 })).await),
            "错误：数据库连接失败\n状态\n"
        );
        assert_eq!(
            read(&mut client, "a.log", json!({ "limit": 1 })).await["structuredContent"]["content"],
            "INFO start\n"
        );
    }
}

/// The file is sparse.
#[cfg(unix)]
#[tokio::test]
async fn the_tail_of_a_terabyte_is_read_without_the_rest() {
    let home = devops_home(json!({}));
    let log = fs::File::create(home.work().join("huge.log")).unwrap();
    std::os::unix::fs::FileExt::write_all_at(&log, b"\nlast\n", 1 << 40).unwrap();
    assert_eq!(
        text_of(&read(&mut plain_client(&home, &["devops"]).await, "huge.log", json!({ "tail": 1 })).await),
        "last\n"
    );
}

#[tokio::test]
async fn what_is_not_a_text_file_gets_an_error_that_says_what_it_is() {
    let home = devops_home(json!({ "env": { "MCP_APPROVAL_MODE": "auto" } }));
    fs::write(home.work().join("a.png"), b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR").unwrap();
    let mut cases = vec![("absent.log", "absent.log: not found"), (".", "directory"), ("a.png", "binary")];
    if cfg!(unix) {
        std::process::Command::new("mkfifo").arg(home.work().join("pipe")).status().unwrap();
        cases.extend([("pipe", "only regular files"), ("/dev/zero", "only regular files")]);
    }
    let mut client = plain_client(&home, &["devops"]).await;
    for (path, cause) in cases {
        assert_has(failure_of(&read(&mut client, path, json!({})).await), cause);
    }
    if cfg!(target_os = "linux") {
        assert_has(text_of(&read(&mut client, "/proc/meminfo", json!({ "tail": 999 })).await), "MemTotal");
    }
}

#[cfg(unix)]
#[tokio::test]
async fn a_file_is_judged_by_its_real_path_and_secrets_need_approval_anywhere() {
    let home = devops_home(json!({}));
    let (work, link) =
        (home.work(), |to: &str, from: &str| std::os::unix::fs::symlink(to, home.work().join(from)).unwrap());
    for name in ["real/a.log", "real/.env", "real/.ssh/config", "real-not/b.log", "outside.log"] {
        fs::create_dir_all(work.join(name).parent().unwrap())
            .and_then(|()| fs::write(work.join(name), "text"))
            .unwrap();
    }
    fs::write(work.join("real/deploy"), "-----BEGIN OPENSSH PRIVATE KEY-----\n").unwrap();
    fs::write(work.join("real/bundle.crt"), "x\n".repeat(9000) + "-----BEGIN PRIVATE KEY-----\n").unwrap();
    fs::write(work.join("real/nohup.out"), "once: http://127.0.0.1:8080/#signin=00\n").unwrap();
    link("real", "root");
    link("../outside.log", "real/out.log");
    link(".env", "real/innocent.txt");
    link("real/a.log", "in.log");
    let mut client = plain_client(&home, &["devops", "--root", "root"]).await;
    for free in ["root/a.log", "real/a.log", "in.log", "real-not/../real/a.log"] {
        assert!(!needs_approval(&mut client, free).await, "{free}");
    }
    for held in
        "root/../outside.log root/out.log real-not/b.log root/.env root/innocent.txt root/.ssh/config root/deploy root/bundle.crt root/nohup.out"
            .split(' ')
    {
        assert!(needs_approval(&mut client, held).await, "{held}");
    }
}

#[cfg(unix)]
#[tokio::test]
async fn the_working_directory_is_no_root_if_it_is_the_users_home_or_above() {
    let mut home = devops_home(json!({}));
    fs::create_dir(home.work().join("ann")).and_then(|()| fs::write(home.work().join("a.log"), "text")).unwrap();
    for (users_home, is_held) in [(home.work(), true), (home.work().join("ann"), true), (home.path().into(), false)] {
        home.env = vec![("HOME", users_home.display().to_string())];
        assert_eq!(needs_approval(&mut plain_client(&home, &["devops"]).await, "a.log").await, is_held);
    }
}

#[tokio::test]
async fn toolbays_own_home_and_config_are_never_read() {
    let home = home_with(json!({}));
    let devops =
        json!({ "builtin": "devops", "roots": [home.path(), home.work()], "env": { "MCP_APPROVAL_MODE": "auto" } });
    fs::write(home.work().join("other.json"), json!({ "mcpServers": { "devops": devops } }).to_string()).unwrap();
    fs::hard_link(home.work().join("other.json"), home.work().join("hard")).unwrap();
    let mut client = plain_client(&home, &["devops", "--config", "other.json"]).await;
    for path in [home.path().join("config.json"), home.path().join("state.db"), "other.json".into(), "hard".into()] {
        assert_has(failure_of(&read(&mut client, path, json!({})).await), "never read");
    }
}

#[cfg(unix)]
#[tokio::test]
async fn every_client_config_and_its_backups_need_approval() {
    let mut home = devops_home(json!({}));
    let (work, user_home) = (home.work(), home.work().join("me"));
    let secret_paths = ".codex/config.toml .gemini/settings.json .zed/settings.json .claude/settings.local.json \
        .claude/settings.json opencode.json app/opencode.jsonc .vscode/settings.json .vscode/MCP.json .mcp.json \
        .copilot/mcp-config.json .claude.json.backup.17 .codex/config.toml~ old/backups/ab/0001.config.toml.bak \
        old/backups/ab/0002.settings.json.written relocated/config.toml dotfiles/gemini.json";
    let ordinary_paths = "config.toml settings.json .cargo/config.toml .mcp.json.example .claude/notes.md";
    for path in secret_paths.split(' ').chain(ordinary_paths.split(' ')).map(|path| work.join(path)) {
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, "text").unwrap();
    }
    fs::create_dir_all(user_home.join(".gemini")).unwrap();
    std::os::unix::fs::symlink(work.join("dotfiles/gemini.json"), user_home.join(".gemini/settings.json")).unwrap();
    let directories = [("CODEX_HOME", work.join("relocated")), ("GEMINI_CLI_HOME", user_home)];
    home.env.extend(directories.map(|(name, directory)| (name, directory.to_str().unwrap().into())));
    let mut client = plain_client(&home, &["devops"]).await;
    for (paths, expected) in [(secret_paths, true), (ordinary_paths, false)] {
        for path in paths.split(' ') {
            assert_eq!(needs_approval(&mut client, path).await, expected, "{path}");
        }
    }
}
