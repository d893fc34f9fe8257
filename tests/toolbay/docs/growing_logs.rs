//! Logs that grow, pass the size limit, and are rotated or truncated.

use std::{io::Write, ops::Range, path::PathBuf};

use toolbay_testkit::eventually;

use super::*;

const MAX_INDEXED_BYTES: u64 = 32 << 20;

/// Line `n` has the word `reqN`.
fn make_lines(numbers: Range<u32>) -> String {
    numbers.map(|number| format!("2030-01-31 08:00:00 INFO served req{number} from the cache\n")).collect()
}

fn get_log_path(home: &Home) -> PathBuf {
    home.work().join("docs/app.log")
}

fn append(home: &Home, text: &str) {
    fs::File::options().append(true).open(get_log_path(home)).unwrap().write_all(text.as_bytes()).unwrap();
}

/// The file name and line number of each hit that has `word`.
async fn locate_word(client: &mut Client, word: &str) -> Vec<(String, u64)> {
    let result = search(client, word).await;
    let locate = |hit: &Value| {
        let offset = hit["text"].as_str()?.lines().position(|line| line.split(' ').any(|part| part == word))?;
        Some((name_of(&hit["source"]).to_owned(), hit["lines"][0].as_u64()? + offset as u64))
    };
    result["structuredContent"]["results"].as_array().unwrap().iter().filter_map(locate).collect()
}

async fn wait_until_found(client: &mut Client, word: &str, name: &str, line: u64) {
    eventually(word, async || locate_word(client, word).await == [(name.to_owned(), line)]).await;
}

/// The bytes that the process has passed to `read` and to `write`.
#[cfg(target_os = "linux")]
fn count_io_bytes(client: &Client) -> [u64; 2] {
    let counters = fs::read_to_string(format!("/proc/{}/io", client.process.as_ref().unwrap().id().unwrap())).unwrap();
    ["rchar: ", "wchar: "]
        .map(|name| counters.lines().find_map(|line| line.strip_prefix(name)).unwrap().parse().unwrap())
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn an_append_reads_and_writes_only_the_end_of_a_log() {
    let home = home_holding(&[("app.log", &make_lines(1..60_000))]);
    let log_bytes = get_log_path(&home).metadata().unwrap().len();
    let mut client = plain_client(&home, BY_KEYWORD).await;
    refresh(&mut client).await;
    let before = count_io_bytes(&client);
    for number in 60_000..60_003 {
        append(&home, &make_lines(number..number + 1));
        wait_until_found(&mut client, &format!("req{number}"), "app.log", number.into()).await;
    }
    let after = count_io_bytes(&client);
    assert!((0..2).all(|index| after[index] - before[index] < log_bytes), "{before:?} to {after:?}");
    wait_until_found(&mut client, "req30000", "app.log", 30_000).await;
}

/// The middle of the file is a hole, which costs little to index.
#[tokio::test]
async fn the_end_of_a_log_over_the_limit_stays_searchable() {
    let home = home_holding(&[("app.log", &make_lines(1..5000))]);
    fs::File::options().write(true).open(get_log_path(&home)).unwrap().set_len(MAX_INDEXED_BYTES - 1000).unwrap();
    let mut client = plain_client(&home, BY_KEYWORD).await;
    refresh(&mut client).await;
    wait_until_found(&mut client, "req1", "app.log", 1).await;
    append(&home, &make_lines(5000..7000));

    let other_home = home_with(json!({}));
    let path = get_log_path(&home);
    let mut new_client = plain_client(&other_home, &[BY_KEYWORD, &["--path", path.to_str().unwrap()]].concat()).await;
    for client in [&mut client, &mut new_client] {
        assert_eq!(refresh(client).await["files"], 1);
        wait_until_found(client, "req6999", "app.log", 6999).await;
        wait_until_found(client, "req4000", "app.log", 4000).await;
        assert_eq!(locate_word(client, "req1").await, []);
        assert_has(text_of(&search(client, "req1").await), "only the last 32 MB is indexed: 1");
        let excerpt = client.call_with("read_document", json!({ "source": "app.log", "line": 1 })).await;
        assert_has(text_of(&excerpt), "too large for the text before this");
    }
}

#[tokio::test]
async fn rotation_truncation_and_edits_leave_no_stale_text() {
    let home = home_holding(&[("app.log", &make_lines(1..22_000))]);
    let mut client = plain_client(&home, BY_KEYWORD).await;
    refresh(&mut client).await;

    fs::rename(get_log_path(&home), home.work().join("docs/app.log.1")).unwrap();
    put(&home, "app.log", make_lines(100_001..123_000));
    wait_until_found(&mut client, "req9", "app.log.1", 9).await;
    wait_until_found(&mut client, "req122999", "app.log", 22_999).await;

    // As with `copytruncate`: the same inode, and larger again by the next scan.
    let refilled = make_lines(200_001..224_000);
    put(&home, "app.log", &refilled);
    wait_until_found(&mut client, "req210000", "app.log", 10_000).await;
    assert_eq!(locate_word(&mut client, "req110000").await, []);

    // An edit in place that keeps the length, together with an append, is found by a refresh at the latest.
    let mut file = fs::File::options().write(true).open(get_log_path(&home)).unwrap();
    file.write_all((refilled.replace("req210000", "redacted0") + "appended\n").as_bytes()).unwrap();
    wait_until_found(&mut client, "appended", "app.log", 24_000).await;
    refresh(&mut client).await;
    assert_eq!(locate_word(&mut client, "req210000").await, []);

    file.set_len(make_lines(200_001..201_001).len() as u64).unwrap();
    eventually("the truncation", async || locate_word(&mut client, "req201001").await.is_empty()).await;
    wait_until_found(&mut client, "req201000", "app.log", 1000).await;

    append(&home, &format!("-----BEGIN PRIVATE KEY-----\n{}\n", "a1".repeat(32)));
    assert_has(refresh(&mut client).await["unread"][0]["reason"].as_str().unwrap(), "private key");
    assert_eq!(locate_word(&mut client, "req201000").await, []);
}
