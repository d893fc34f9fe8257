//! What a search and `read_document` say when the files are not as the user expects.

use super::*;

async fn get_first_hit(client: &mut Client, query: &str) -> Value {
    search(client, query).await["structuredContent"]["results"][0].take()
}

async fn read_hit(client: &mut Client, hit: &Value) -> Value {
    refresh(client).await;
    let arguments =
        json!({ "source": hit["source"], "passage": hit["passage"], "passage_id": hit["passage_id"], "context": 0 });
    client.call_with("read_document", arguments).await["structuredContent"].take()
}

#[tokio::test]
async fn a_hit_is_read_after_it_has_moved_or_grown_and_is_reported_once_it_is_gone() {
    let section = "# Failover\n\nPromote the replica.";
    let home = home_holding(&[("db.md", section), ("app.log", "worker crashed\n")]);
    let mut client = plain_client(&home, BY_KEYWORD).await;
    let hit = get_first_hit(&mut client, "replica").await;
    let log_hit = get_first_hit(&mut client, "crashed").await;

    put(&home, "app.log", "worker crashed\nworker restarted\n");
    assert_eq!(read_hit(&mut client, &log_hit).await["text"], "worker crashed\nworker restarted");
    put(&home, "db.md", format!("# Backups\n\nNightly.\n\n{section}"));
    let moved = read_hit(&mut client, &hit).await;
    assert_eq!((&moved["text"], &moved["first_passage"]), (&json!(section), &json!(1)));

    put(&home, "db.md", "# Backups\n\nNightly.");
    fs::remove_file(home.work().join("docs/app.log")).unwrap();
    for hit in [hit, log_hit] {
        let gone = read_hit(&mut client, &hit).await;
        assert_eq!(gone["text"], "");
        assert_has(gone["note"].as_str().unwrap(), "changed or been removed");
    }
    let invalid = client.call_with("read_document", json!({ "source": "db.md", "passage_id": "3" })).await;
    assert_has(failure_of(&invalid), "`passage_id` must be");
}

#[tokio::test]
async fn a_search_names_a_missing_directory_with_or_without_other_hits() {
    let home = home_holding(&[("a.md", "apples")]);
    for (paths, hit_count) in [(&["--path", "dcos"][..], 0), (&["--path", "dcos", "--path", "docs"], 1)] {
        let result = search(&mut plain_client(&home, &[BY_KEYWORD, paths].concat()).await, "apples").await;
        let note = result["structuredContent"]["note"].as_str().unwrap();
        assert!(note.starts_with("Cannot read ") && note.contains("dcos: ") && note.contains("os error"), "{note}");
        assert_has(text_of(&result), note);
        assert_eq!(result["structuredContent"]["results"].as_array().unwrap().len(), hit_count);
    }
    fs::create_dir(home.work().join("empty")).unwrap();
    let result = search(&mut plain_client(&home, &[BY_KEYWORD, &["--path", "empty"]].concat()).await, "apples").await;
    assert_has(result["structuredContent"]["note"].as_str().unwrap(), "no readable document is in");
}
