//! How the index follows the folders, and what it survives.

use futures_util::future::join_all;
use toolbay_testkit::eventually;

use super::*;

const WITH_MODEL: &[&str] = &["docs", "--embedding", "model"];

fn home_with_model(files: &[(&str, &str)]) -> Home {
    let home = home_holding(files);
    tiny_model::write(&home.work().join("model")).unwrap();
    home
}

/// In a new process: the files and the vectors in all, and how many of each it had to make.
async fn work_of_a_refresh(home: &Home, command: &[&str]) -> [u64; 4] {
    let report = refresh(&mut plain_client(home, command).await).await;
    ["files", "embedded", "newly_read", "newly_embedded"].map(|key| report[key].as_u64().unwrap())
}

fn databases(home: &Home) -> Vec<std::path::PathBuf> {
    let files = fs::read_dir(home.path().join("index")).into_iter().flatten().map(|entry| entry.unwrap().path());
    files.filter(|path| path.extension().is_some_and(|ending| ending == "db")).collect()
}

#[tokio::test]
async fn only_what_changed_is_read_and_embedded_again() {
    let home = home_with_model(&[("a.md", "apples"), ("b.md", "pears"), ("c.md", "plums")]);
    assert_eq!(work_of_a_refresh(&home, WITH_MODEL).await, [3, 3, 3, 3]);
    assert_eq!(work_of_a_refresh(&home, WITH_MODEL).await, [3, 3, 0, 0]);

    // As `cp -p` and `rsync` leave it: the same size, and the same time.
    let file = home.work().join("docs/a.md");
    let modified = file.metadata().unwrap().modified().unwrap();
    put(&home, "a.md", "grapes");
    if cfg!(unix) {
        fs::File::options().write(true).open(file).unwrap().set_modified(modified).unwrap();
    }
    put(&home, "b.md", "pears");
    fs::remove_file(home.work().join("docs/c.md")).unwrap();
    assert_eq!(work_of_a_refresh(&home, WITH_MODEL).await, [2, 2, 2, 1]);
}

#[tokio::test]
async fn another_model_has_everything_embedded_again() {
    let home = home_with_model(&[("a.md", "apples"), ("b.md", "pears")]);
    work_of_a_refresh(&home, WITH_MODEL).await;
    let weights = home.work().join("model/model.safetensors");
    let mut bytes = fs::read(&weights).unwrap();
    bytes.iter_mut().rev().skip(3).step_by(4).take(64).for_each(|lowest| *lowest ^= 1);
    fs::write(weights, bytes).unwrap();
    assert_eq!(work_of_a_refresh(&home, WITH_MODEL).await, [2, 2, 0, 2]);
}

#[tokio::test]
async fn a_running_server_notices_changes_by_itself() {
    let home = home_holding(&[("a.md", "apples")]);
    let mut client = plain_client(&home, BY_KEYWORD).await;
    assert_eq!(found(&mut client, "apples").await, ["a.md"]);
    put(&home, "a.md", "pears");
    put(&home, "new/folder/b.md", "apples");
    eventually("the edits", async || found(&mut client, "apples").await == ["b.md"]).await;
    fs::remove_dir_all(home.work().join("docs")).unwrap();
    eventually("the removal", async || found(&mut client, "apples pears").await.is_empty()).await;
    put(&home, "c.md", "apples");
    eventually("the folder's return", async || found(&mut client, "apples").await == ["c.md"]).await;
}

#[tokio::test]
async fn several_processes_share_an_index_while_others_are_killed() {
    const FILES: u64 = 600;
    let home = home_with_model(&[]);
    (0..FILES).for_each(|number| put(&home, &format!("{number}.md"), format!("note n{number}")));
    for bytes in [0, 50_000, 300_000] {
        let mut process = home.command(&[WITH_MODEL, &["--index"]].concat()).spawn().unwrap();
        let has_written = |file: &std::path::PathBuf| {
            file.with_extension("db-wal").metadata().is_ok_and(|journal| journal.len() > bytes)
        };
        let is_due = async || databases(&home).iter().any(has_written) || process.try_wait().unwrap().is_some();
        eventually("some writing", is_due).await;
        process.kill().await.unwrap();
    }
    for [files, embedded, ..] in join_all((0..4).map(|_| work_of_a_refresh(&home, WITH_MODEL))).await {
        assert_eq!([files, embedded], [FILES, FILES]);
    }
    assert_eq!(work_of_a_refresh(&home, WITH_MODEL).await, [FILES, FILES, 0, 0]);
}

#[tokio::test]
async fn a_damaged_index_is_made_again() {
    for kept_bytes in [0, 4096] {
        let home = home_holding(&[("a.md", "apples")]);
        assert_eq!(home.run(&[BY_KEYWORD, &["--index"]].concat()).await.code, 0);
        let file = databases(&home).pop().unwrap();
        for file in [file.with_extension("db-wal"), file] {
            let mut bytes = fs::read(&file).unwrap_or_default();
            bytes.iter_mut().skip(kept_bytes).for_each(|byte| *byte = 0xAA);
            fs::write(file, bytes).unwrap();
        }
        assert_eq!(found(&mut plain_client(&home, BY_KEYWORD).await, "apples").await, ["a.md"]);
    }
}

#[tokio::test]
async fn nothing_is_indexed_until_a_tool_is_called() {
    let home = home_holding(&[("a.md", "apples")]);
    let mut client = plain_client(&home, &["docs"]).await;
    assert_eq!(client.tool_names().await, ["search_knowledge_base", "read_document", "refresh_knowledge_base"]);
    assert!(!home.path().join("index").exists());
    search(&mut client, "apples").await;
    assert_eq!(databases(&home).len(), 1);
}

#[tokio::test]
async fn a_rotated_log_and_an_added_folder_keep_the_vectors_that_there_are() {
    let home = home_with_model(&[("a/app.log", "up"), ("b/note.md", "pears")]);
    let first = [WITH_MODEL, &["--path", "docs/a"]].concat();
    assert_eq!(work_of_a_refresh(&home, &first).await, [1, 1, 1, 1]);
    fs::rename(home.work().join("docs/a/app.log"), home.work().join("docs/a/app.log.1")).unwrap();
    assert_eq!(work_of_a_refresh(&home, &[WITH_MODEL, &["--path", "docs/b/../a"]].concat()).await, [1, 1, 1, 0]);
    assert_eq!(databases(&home).len(), 1);
    assert_eq!(work_of_a_refresh(&home, &[&first, &["--path", "docs/b"][..]].concat()).await, [2, 2, 2, 1]);
}

#[tokio::test]
async fn damage_among_the_vectors_is_mended_too() {
    const PAGE: usize = 4096;
    let home = home_with_model(&[("a.md", "apples"), ("gone.md", "pears")]);
    work_of_a_refresh(&home, WITH_MODEL).await;
    // A deletion has the journal written back.
    fs::remove_file(home.work().join("docs/gone.md")).unwrap();
    work_of_a_refresh(&home, WITH_MODEL).await;
    let file = databases(&home).pop().unwrap();
    let mut bytes = fs::read(&file).unwrap();
    let length = bytes.len();
    bytes[length - 2 * PAGE..].fill(0);
    fs::write(&file, bytes).unwrap();
    fs::remove_file(file.with_extension("db-wal")).unwrap();
    assert_eq!(work_of_a_refresh(&home, WITH_MODEL).await, [1, 1, 1, 1]);
}

#[cfg(unix)]
#[tokio::test]
async fn deleted_text_leaves_the_disk_and_a_deleted_index_comes_back() {
    let home = home_holding(&[("a.md", "apples"), ("b.md", "password swordfish")]);
    let mut client = plain_client(&home, BY_KEYWORD).await;
    let is_stored = |word: &str| {
        let mut files = fs::read_dir(home.path().join("index")).unwrap();
        files.any(|file| String::from_utf8_lossy(&fs::read(file.unwrap().path()).unwrap()).contains(word))
    };
    refresh(&mut client).await;
    assert!(is_stored("swordfish"));
    put(&home, "b.md", "password removed");
    refresh(&mut client).await;
    assert!(!is_stored("swordfish"));
    fs::remove_dir_all(home.path().join("index")).unwrap();
    refresh(&mut client).await;
    assert!(is_stored("apples"));
}
