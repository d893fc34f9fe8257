//! `run_shell_command`, once approval is out of the way, and the settings that put it there.

use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;
use toolbay_testkit::eventually;

use crate::*;

const TOOL: &str = "run_shell_command";
/// Leaves a child that ignores SIGTERM, and one in a group of its own, and notes their ids.
#[cfg(target_os = "linux")]
const STUBBORN: &str = "trap '' TERM; sleep 300 & a=$!; set -m; sleep 300 & echo $$ $a $! > ids; echo begun; wait";

fn auto_home() -> Home {
    devops_home(json!({ "env": { "MCP_APPROVAL_MODE": "auto" } }))
}

async fn run(client: &mut Client, command: &str) -> Value {
    client.call_with(TOOL, json!({ "command": command })).await["structuredContent"].take()
}

async fn noted_ids(home: &Home) -> Vec<i32> {
    let noted = || std::fs::read_to_string(home.work().join("ids")).unwrap_or_default();
    eventually("the command to start", async || noted().ends_with('\n')).await;
    let ids = noted().split_whitespace().map(|id| id.parse().unwrap()).collect();
    std::fs::remove_file(home.work().join("ids")).unwrap();
    ids
}

pub fn is_running(id: &i32) -> bool {
    let state = std::process::Command::new("ps").args(["-o", "stat=", "-p", &id.to_string()]).output().unwrap().stdout;
    state.trim_ascii().first().is_some_and(|state| *state != b'Z')
}

#[tokio::test]
async fn a_result_has_its_five_lines_and_a_failure_is_an_error() {
    let home = auto_home();
    std::fs::create_dir(home.work().join("子")).unwrap();
    let mut client = plain_client(&home, &["stdio"]).await;
    let result = client
        .call_with(TOOL, json!({ "command": "basename $PWD; echo no >&2; exit 3", "cwd": "子", "timeout": "9" }))
        .await;
    let expected =
        "approved: true\ncommand: basename $PWD; echo no >&2; exit 3\nreturncode: 3\nstdout:\n子\n\nstderr:\nno\n";
    assert_eq!(failure_of(&result), expected);
    assert_eq!(client.call_with(TOOL, json!({ "command": "cat" })).await["isError"], false);
    assert_eq!(run(&mut client, "kill -9 $$").await["returncode"], -9);
    assert_eq!(run(&mut client, r"printf '\326\320\316\304\262\342\312\324'").await["stdout"], "中文测试");
    for (arguments, cause) in [
        (json!({}), "`command` is required"),
        (json!({ "command": ["ls"] }), "must be a string"),
        (json!({ "command": "a\0" }), "NUL"),
        (json!({ "command": "ls", "cwd": "absent" }), "Cannot run in"),
        (json!({ "command": "ls", "workdir": "/" }), "no argument `workdir`"),
    ] {
        assert_has(failure_of(&client.call_with(TOOL, arguments).await), cause);
    }
}

#[tokio::test]
async fn a_command_has_the_users_environment_without_our_keys() {
    let devops = json!({ "builtin": "devops", "env": { "ADDED": "${KEPT}!" } });
    let mut home = home_with(json!({ "mcpServers": { "d": devops }, "model": { "api_key": "${MY_LLM}" } }));
    let secrets = ["TOOLBAY_SECRET_KEY", "MINIMAX_API_KEY", "OPENAI_API_KEY", "METATOOL_API_KEY", "MY_LLM"];
    home.env = secrets.map(|name| (name, format!("hidden-{name}"))).into();
    home.env.extend([("KEPT", "yes".into()), ("MCP_APPROVAL_MODE", " Auto".into())]);
    let shown = run(&mut plain_client(&home, &["devops"]).await, "env").await["stdout"].to_string();
    assert!(shown.contains("KEPT=yes") && shown.contains("ADDED=yes!"));
    assert!(["hidden-", "TOOLBAY_", "MCP_APPROVAL_MODE"].iter().all(|part| !shown.contains(part)), "{shown}");
}

#[tokio::test]
async fn a_command_gets_a_credential_only_if_env_names_it() {
    let mut home = devops_home(json!({ "env": { "MCP_APPROVAL_MODE": "auto", "GH_TOKEN": "${GH_TOKEN}" } }));
    let credentials =
        "PGPASSWORD MYSQL_PWD HF_TOKEN AWS_SECRET_ACCESS_KEY GROQ_API_KEY GITHUB_PAT npm_config__authToken BW_SESSION";
    home.env.extend(credentials.split(' ').map(|name| (name, "hunter2".into())));
    let variables = [
        ("DATABASE_URL", "postgres://app:hunter2@127.0.0.1/shop"),
        ("CONNINFO", "host=127.0.0.1 password=hunter2"),
        ("ftp_proxy", "http://me:hunter2@127.0.0.1:1"),
        ("PIP_INDEX_URL", "https://hunter2@127.0.0.1/simple"),
        ("API_URL", "https://127.0.0.1/?token=hunter2"),
        ("STORE_URL", "postgres://app:a/hunter2@127.0.0.1/shop"),
        ("GH_TOKEN", "configured"),
        ("MAX_TOKENS", "100"),
        ("PACKAGE_URL", "https://127.0.0.1:1/@scope/name"),
        ("PGHOST", "127.0.0.1"),
        ("PASSWORD_STORE_DIR", "/store"),
        ("REMOTE", "ssh://git@127.0.0.1:22/a"),
    ];
    home.env.extend(variables.map(|(name, value)| (name, value.into())));
    let environment = run(&mut plain_client(&home, &["devops"]).await, "env").await["stdout"].to_string();
    assert!(!environment.contains("hunter2"));
    assert_has(&environment, "ftp_proxy=http://127.0.0.1:1");
    for (name, value) in &variables[6..] {
        assert!(environment.contains(&format!("{name}={value}")), "{name}");
    }
}

#[tokio::test]
async fn the_allow_list_does_not_cover_an_argument_that_names_a_secret_file() {
    let home = devops_home(json!({ "allow": ["cat", "ls", "echo", "wc .env"] }));
    for path in [".codex/config.toml", ".env", ".ssh/known_hosts", "notes.txt"].map(|path| home.work().join(path)) {
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, "text").unwrap();
    }
    std::os::unix::fs::symlink(".env", home.work().join("link")).unwrap();
    let mut client = plain_client(&home, &["devops"]).await;
    let read_own_config = format!("cat {}", home.path().join("config.json").display());
    for command in
        ["cat .codex/config.toml", "cat link", "ls .ssh", "echo --file=.env", "echo HEAD:.env", &read_own_config]
    {
        assert_eq!(run(&mut client, command).await["approved"], false, "{command}");
    }
    for command in ["cat notes.txt", "ls -l .", "echo secrets", "wc .env"] {
        assert_eq!(run(&mut client, command).await["returncode"], 0, "{command}");
    }
}

#[tokio::test]
async fn a_call_ends_with_its_shell_and_what_it_put_in_the_background_lives_on() {
    let home = auto_home();
    let mut client = plain_client(&home, &["stdio"]).await;
    let server = "until [ -e go ]; do sleep 0.05; done; seq 100000 && exec sh -c 'echo $$ > ids; exec sleep 60'";
    assert_eq!(run(&mut client, &format!("({server}) & echo started")).await["stdout"], "started\n");
    std::fs::write(home.work().join("go"), "").unwrap();
    let id = noted_ids(&home).await[0];
    let mut gateway = client.process.take().unwrap();
    drop(gateway.stdin.take());
    gateway.wait().await.unwrap();
    assert!(is_running(&id));
    kill_process(Pid::from_raw(id).unwrap(), Signal::KILL).unwrap();
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_timeout_a_cancellation_and_the_gateways_end_each_kill_the_whole_tree() {
    let home = auto_home();
    for ending in ["timeout", "cancel", "terminate", "kill"] {
        let mut client = plain_client(&home, &["stdio"]).await;
        let arguments = json!({ "command": STUBBORN, "timeout": if ending == "timeout" { 3 } else { 300 } });
        let call = client.start("tools/call", json!({ "name": TOOL, "arguments": arguments })).await;
        let ids = noted_ids(&home).await;
        // The command may run before the gateway has told its watchdog of it.
        client.result("ping", json!({})).await;
        let gateway = Pid::from_raw(client.process.as_ref().unwrap().id().unwrap().cast_signed()).unwrap();
        match ending {
            "timeout" => {
                let result = client.response(call).await["result"].take();
                assert_has(failure_of(&result), "returncode: null\nstdout:\nbegun\n");
                assert_eq!(result["structuredContent"]["timed_out"], true);
            }
            "cancel" => client.cancel(call).await,
            "terminate" => kill_process(gateway, Signal::TERM).unwrap(),
            _ => kill_process(gateway, Signal::KILL).unwrap(),
        }
        eventually(ending, async || !ids.iter().any(is_running)).await;
    }
}

#[tokio::test]
async fn allow_covers_plain_words_in_the_servers_own_folder_and_deny_refuses_the_rest() {
    let mut home = devops_home(json!({ "allow": ["echo ok", "./tool", "cd"], "env": { "MCP_APPROVAL_MODE": "deny" } }));
    home.env.push(("MCP_APPROVAL_MODE", "auto".into()));
    std::fs::create_dir(home.work().join("sub")).unwrap();
    let mut client = plain_client(&home, &["devops", "--allow", "pwd"]).await;
    assert_eq!(run(&mut client, "echo ok 'a  b'").await["stdout"], "ok a  b\n");
    assert_eq!(run(&mut client, "cd").await["approved"], true);
    for ending in ["; touch x", "&& touch x", "\ntouch x", "> x", "$(touch x)", "`touch x`", "<(touch x)", "| tee x"] {
        let result = run(&mut client, &format!("echo ok {ending}")).await;
        assert_eq!(
            (&result["approved"], &result["stderr"]),
            (&json!(false), &json!("Refused by MCP_APPROVAL_MODE=deny."))
        );
    }
    assert!(!home.work().join("x").exists());
    for (command, cwd, runs) in [("pwd", "sub/..", true), ("pwd", "sub", false), ("./tool", ".", true)] {
        let result = client.call_with(TOOL, json!({ "command": command, "cwd": cwd })).await;
        assert_eq!(result["structuredContent"]["approved"], runs, "{command} in {cwd}");
    }
}

#[tokio::test]
async fn a_mistaken_setting_stops_the_server_and_no_other() {
    let servers =
        json!({ "d": { "builtin": "devops", "env": { "MCP_APPROVAL_MODE": "yes" } }, "m": { "builtin": "memory" } });
    let home = home_with(json!({ "mcpServers": servers }));
    let (alone, together) = (home.run(&["devops"]).await, home.run(&["tools"]).await);
    assert_eq!(
        (alone.code, &*alone.stderr),
        (1, "error: server `d` has MCP_APPROVAL_MODE=\"yes\", which must be prompt, auto or deny\n")
    );
    assert!(together.stdout.contains("m__get_variable") && !together.stdout.contains("d__"));
    assert_has(together.stderr, "must be prompt, auto or deny");
    assert_has(home_with(json!({})).run(&["devops", "--allow", "git *"]).await.stderr, "takes plain words");
}
