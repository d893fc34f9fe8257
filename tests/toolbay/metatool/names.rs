//! Tools and prompts keep the names that the original proxy gave them.

use super::*;

#[tokio::test]
async fn the_first_list_has_the_servers_own_names_less_unsafe_characters_and_no_builtins() {
    let (files, chinese) = (calling_itself("example/my files.v2").await, calling_itself("文件").await);
    let modern = FakeServer::stdio(Script { name: "modern", ..Script::new(STATELESS) }).await;
    let (long, too_long) = ("l".repeat(56), "m".repeat(57));
    modern.script().tools = vec![tool(&long), tool(&too_long)];
    files.script().prompts = vec![json!({ "name": "greet" })];
    let app = FakeApp::start(json!([row("a", &files), row("b", &chinese), row("c", &modern)])).await;
    let home = proxy_of(&app);

    let mut client = home.stdio().open(HANDSHAKE).await;
    let names = client.tool_names().await;
    assert_eq!(names[..3], ["examplemyfilesv2__echo".into(), "__echo".into(), format!("modern__{long}")]);
    assert_eq!((names.len(), names[3].len()), (4, 48));
    assert_eq!(client.result("prompts/list", json!({})).await["prompts"][0]["name"], "examplemyfilesv2__greet");
    assert_eq!(text_of(&client.call("__echo").await), "{}");
    assert!(!client.has_received(CHANGED));
}

#[tokio::test]
async fn a_first_call_finds_its_server_and_a_later_run_starts_no_other() {
    let (one, two) = (calling_itself("one").await, calling_itself("two").await);
    let app = FakeApp::start(json!([row("a", &one), row("b", &two)])).await;
    let home = proxy_of(&app);
    assert_eq!(home.run(&["call", "two__echo", "{}"]).await.stdout, "{}\n");

    listed_by(&home, &[]).await;
    app.list(json!([with(row("a", &one), "name", "renamed"), row("b", &two)]));
    let starts = two.peers().len();
    assert_eq!((home.run(&["call", "one__echo", "{}"]).await.code, two.peers().len()), (0, starts));
}

#[tokio::test]
async fn in_a_clash_each_takes_its_entrys_name_and_the_faster_gets_no_call() {
    let (mut fast, mut slow) = (calling_itself("git").await, calling_itself("git").await);
    slow.script().withheld = vec!["initialize"];
    let app = FakeApp::start(json!([row("at work", &fast), row("home", &slow)])).await;
    let home = proxy_of(&app);
    let greet_late = async {
        fast.expect("tools/list").await;
        let greeting = slow.expect("initialize").await;
        slow.script().withheld.clear();
        greeting.reply(slow.script().greet());
    };
    let (output, ()) = tokio::join!(home.run(&["call", "git__echo", "{}"]), greet_late);
    assert_has(output.stderr, "unknown tool");
    assert_eq!(proxy_of(&app).run(&["call", "atwork__echo", "{}"]).await.code, 0);
    assert_eq!(listed_by(&home, &[]).await, ["atwork__echo", "home__echo"]);
}

#[tokio::test]
async fn a_clash_that_comes_later_is_announced_and_lifts_no_rule() {
    let (first, second) = (FakeServer::stdio(Script::new(HANDSHAKE)).await, server(HANDSHAKE).await);
    let app = FakeApp::start(json!([row("a", &first)])).await;
    let rules = json!({ "profiles": { "default": { "tools": { "fake__work": "deny" } } } });
    let home = proxy_home(&app.url, FakeApp::KEY, rules);
    let mut client = home.stdio().open(HANDSHAKE).await;
    assert_eq!(client.tool_names().await, ["fake__echo"]);

    app.list(json!([row("a", &first), row("b", &second)]));
    client.expect(CHANGED).await;
    assert_eq!(client.tool_names().await, ["a__echo", "b__echo"]);
    assert_eq!(first.peers().len(), 1);
}

#[tokio::test]
async fn local_servers_keep_their_names_and_prefixes_and_profiles_choose_among_both() {
    let (local, namesake, rival) = (calling_itself("x").await, calling_itself("own").await, calling_itself("s").await);
    let app = FakeApp::start(json!([row("s", &namesake), row("rival", &rival)])).await;
    let profiles = json!({
        "local": { "servers": ["s"] }, "one": { "servers": ["metatool:s"] }, "all": { "servers": ["metatool:*"] },
    });
    let home = proxy_home(&app.url, FakeApp::KEY, json!({ "mcpServers": { "s": local.entry }, "profiles": profiles }));
    assert_eq!(listed_by(&home, &[]).await, ["s__echo", "rival__echo", "own__echo"]);
    assert_eq!(listed_by(&home, &["--profile", "local"]).await, ["s__echo"]);
    assert_eq!(listed_by(&home, &["--profile", "one"]).await, ["own__echo"]);
    assert_eq!(listed_by(&home, &["--profile", "all"]).await, ["rival__echo", "own__echo"]);
}
