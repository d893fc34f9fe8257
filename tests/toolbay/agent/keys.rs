//! Where the providers' keys go, and where they never show. The rules for choosing one are tested beside their code.

use super::*;

const KEYS: [(&str, &str); 2] = [("MINIMAX_API_KEY", "sk-minimax-secret"), ("OPENAI_API_KEY", "sk-openai-secret")];

/// All of this home's plain HTTP goes to the fake, so that it can play MiniMax's own hosts.
pub async fn minimax_home() -> (Home, FakeModel) {
    let (mut home, mut model) = (home_with(json!({})), FakeModel::start().await);
    std::fs::remove_file(home.path().join("config.json")).unwrap();
    let proxy = model.url.trim_end_matches("/v1");
    let variables = [
        ("MINIMAX_BASE_URL", "http://api.minimax.io/v1"),
        ("HTTP_PROXY", proxy),
        ("http_proxy", proxy),
        ("NO_PROXY", ""),
        ("no_proxy", ""),
    ];
    home.env = KEYS.into_iter().chain(variables).map(|(name, value)| (name, value.into())).collect();
    // Were the proxy passed by, the tests would reach the real hosts. This one does not exist.
    let through_the_proxy = async { model.asked().await.say("proxied").await };
    assert_answered(
        &run(&home, &["--base-url", "http://probe.invalid/v1", "--model", "m"], through_the_proxy).await,
        "proxied",
    );
    (home, model)
}

fn all_that_is_left(home: &Home, output: Output) -> String {
    let stored = std::fs::read_dir(home.path())
        .unwrap()
        .map(|file| String::from_utf8_lossy(&std::fs::read(file.unwrap().path()).unwrap()).into_owned());
    stored.chain([output.stdout, output.stderr]).collect()
}

#[tokio::test]
async fn a_key_that_the_model_says_is_not_printed_stored_or_given_to_a_tool() {
    let (home, mut model) = minimax_home().await;
    for flags in [&[][..], &["--json"]] {
        let output = run(&home, flags, async {
            let call = ("devops__run_shell_command", json!({ "command": "echo sk-minimax-secret" }));
            model.asked().await.call(&[call]).await;
            let mut asked = model.asked().await;
            assert_has(asked.last(), "Not run: the arguments hold the key");
            asked.delta(json!({ "content": "It is sk-minimax" })).await;
            asked.say("-secret").await;
        })
        .await;
        assert_has(&output.stdout, "It is [redacted key]");
        assert!(!all_that_is_left(&home, output).contains("-secret"));
    }
}

#[tokio::test]
async fn a_key_is_in_no_error_log_or_saved_conversation_nor_sent_to_another_provider() {
    let (mut home, mut model) = minimax_home().await;
    home.env.push(("TOOLBAY_LOG", "trace".into()));
    std::fs::write(home.work().join("notes.txt"), "the keys are sk-minimax-secret and sk-openai-secret").unwrap();
    let (output, ()) = tokio::join!(home.run(&["run", "--json", "is sk-minimax-secret right?"]), async {
        let asked = model.asked().await;
        assert_eq!(
            (&*asked.headers["authorization"], &asked.json["model"]),
            ("Bearer sk-minimax-secret", &json!("MiniMax-M3"))
        );
        asked.call(&[("devops__read_local_file", json!({ "filepath": "notes.txt" }))]).await;
        let asked = model.asked().await;
        assert_eq!(asked.last(), "the keys are [redacted key] and [redacted key]");
        asked.respond(401, "", json!({ "error": { "message": "Wrong key: sk-minimax-secret" } })).await;
    });
    assert_has(
        &output.stderr,
        "Wrong key: [redacted key]\nhint: a key of MiniMax's other region needs MINIMAX_BASE_URL=http://api.minimaxi.com/v1",
    );
    let everything = all_that_is_left(&home, output);
    assert!(everything.contains("is [redacted key] right?") && !everything.contains("-secret"));
}

#[tokio::test]
async fn a_key_does_not_follow_a_redirect_or_go_to_a_host_that_the_config_names() {
    let ((mut home, mut model), elsewhere) = (setup(json!({})).await, FakeModel::start().await);
    home.env = KEYS.map(|(name, key)| (name, key.into())).into();
    let output = run(&home, &[], async {
        let asked = model.asked().await;
        assert_eq!(asked.headers.get("authorization"), None);
        asked.respond(307, &format!("location: {}/chat/completions\r\n", elsewhere.url), "").await;
    })
    .await;
    assert_failed(&output, "HTTP 307");
    assert!(!elsewhere.was_asked_again());
}

#[tokio::test]
async fn with_no_key_run_fails_and_chat_still_offers_its_commands() {
    let home = home_with(json!({ "mcpServers": { "m": { "builtin": "memory" } } }));
    assert_failed(&home.run(&["run", "hello"]).await, "set MINIMAX_API_KEY");
    let lines = "tools\n/call m__save_variable {\"key\": \"k\", \"value\": \"值\"}\nhello\ncall m__get_variable {oops\ncall m__get_variable {\"key\":\"k\"}\nQuit\ntools\n";
    let output = home.run_with_input(&["chat"], lines).await;
    assert_eq!((output.code, output.stdout.matches("m__search_variables").count()), (1, 1));
    assert!(output.stdout.ends_with("Saved key 'k'.\n值\n"), "{}", output.stdout);
    ["set MINIMAX_API_KEY", "call TOOL JSON", "nor JSON"].into_iter().for_each(|part| assert_has(&output.stderr, part));
}
