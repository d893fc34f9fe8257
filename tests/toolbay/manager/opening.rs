//! `toolbay open` and `toolbay stop`.

use super::*;

/// Uses a printed link, and gives the gateway's URL.
async fn follow(link: &str) -> String {
    let (url, token) = link.trim().split_once("/#signin=").unwrap();
    let session = Client::over_http(format!("{url}/api/session"), "");
    for status in [200, 401] {
        assert_eq!(session.api(Some(json!({ "token": token }))).await.0, status);
    }
    url.into()
}

#[tokio::test]
async fn open_signs_in_to_the_running_gateway_and_stop_ends_it() {
    let home = home_with(json!({}));
    let mut gateway = home.serve().await;
    assert_eq!(follow(&home.run(&["open", "--print"]).await.stdout).await, gateway.url);
    assert_eq!(home.run(&["stop"]).await.code, 0);
    assert!(soon("the gateway to end", gateway.process.wait()).await.unwrap().success());
    assert_has(home.run(&["stop"]).await.stderr, "no gateway is serving");
}

#[tokio::test]
async fn open_starts_a_gateway_in_place_of_one_that_was_killed() {
    let home = home_with(json!({}));
    home.serve().await.process.kill().await.unwrap();
    let (first, second) = (home.run(&["open", "--print", "--port", "0"]).await, home.run(&["open", "--print"]).await);
    let urls = (follow(&first.stdout).await, follow(&second.stdout).await);
    assert_eq!(home.run(&["stop"]).await.code, 0);
    assert_has(first.stderr, "until `toolbay stop`");
    assert_eq!(urls.0, urls.1);
}

#[tokio::test]
async fn open_says_why_a_gateway_did_not_start() {
    let (home, taken) = (home_with(json!({})), std::net::TcpListener::bind("127.0.0.1:0").unwrap());
    let output = home.run(&["open", "--print", "--port", &taken.local_addr().unwrap().port().to_string()]).await;
    assert_eq!(output.code, 1);
    assert_has(output.stderr, "cannot listen on 127.0.0.1:");
}

#[tokio::test]
async fn a_second_gateway_is_found_once_the_first_has_gone() {
    let home = home_with(json!({}));
    let (mut first, second) = (home.serve().await, home.serve().await);
    first.process.kill().await.unwrap();
    toolbay_testkit::eventually("the takeover", async || home.run(&["stop"]).await.stderr.contains(&second.url)).await;
}
