//! What is indexed, what is found, and how it is shown.

use super::*;

const RUNBOOK: &str = "# Database runbook\n\nIntro.\n\n## Failover\n\nOn ERR_CONN-42, promote the replica.\n";

fn put_fixture(home: &Home, name: &str) {
    put(home, name, fs::read(format!("{}/tests/fixtures/docs/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap());
}

#[tokio::test]
async fn a_hit_names_its_file_heading_and_lines() {
    let home = home_holding(&[("db.md", RUNBOOK), ("other.md", "On ERR_CONN-43, wait. 42 is no answer.")]);
    let result = search(&mut plain_client(&home, BY_KEYWORD).await, "ERR_CONN-42").await;
    let (hit, source) = (&result["structuredContent"]["results"][0], home.work().join("docs").join("db.md"));
    assert!(text_of(&result).starts_with(&format!("[1] source={} score=", source.display())), "{result}");
    assert_has(text_of(&result), "promote the replica.\n\n---\n\n[2] source=");
    assert_eq!((&hit["source"], &hit["title"]), (&json!(source), &json!("Database runbook")));
    let (first, last) = (hit["lines"][0].as_u64().unwrap() as usize, hit["lines"][1].as_u64().unwrap() as usize);
    assert_eq!(hit["text"], RUNBOOK.lines().collect::<Vec<_>>()[first - 1..last].join("\n"));
    assert_has(hit["heading"].as_str().unwrap(), "Database runbook");
    assert!(hit["score"].as_f64() > result["structuredContent"]["results"][1]["score"].as_f64());
}

#[tokio::test]
async fn every_format_is_found_as_people_save_it_and_a_bad_file_stops_no_other() {
    let home = home_holding(&[
        ("page.html", "<title>Kiln</title><script>hidden()</script><p>Fire the <b>porcelain</b> slowly."),
        ("src/pool.rs", "fn acquireLease(pool: &Pool) {}"),
        ("kafka/README.md", "Restart it."),
        ("colour.log", "\x1b[31msegfault\x1b[0m in worker"),
    ]);
    let chinese = "连接Redis超时的时候，先检查哨兵节点的状态，再重启缓存服务。\r\n";
    put(&home, "gbk.txt", encoding_rs::GBK.encode(chinese).0);
    let utf16 = "\u{feff}证书过期 certificate\r\n".encode_utf16().flat_map(u16::to_le_bytes);
    put(&home, "utf16.log", utf16.collect::<Vec<_>>());
    for name in ["good.pdf", "good.docx", "truncated.pdf", "scanned.pdf", "encrypted.pdf"] {
        put_fixture(&home, name);
    }
    put(&home, "old.doc", "x");
    fs::File::create(home.work().join("docs/huge.csv")).unwrap().set_len(1 << 30).unwrap();

    let mut client = plain_client(&home, BY_KEYWORD).await;
    let report = refresh(&mut client).await;
    assert_eq!(report["files"], 8);
    let unread = report["unread"].as_array().unwrap();
    let expected = [
        ("encrypted.pdf", "encrypted"),
        ("huge.csv", "over the limit"),
        ("old.doc", "save it as .docx"),
        ("scanned.pdf", "scanned"),
        ("truncated.pdf", "truncated"),
    ];
    assert_eq!(unread.iter().map(|file| name_of(&file["source"])).collect::<Vec<_>>(), expected.map(|(name, _)| name));
    unread.iter().zip(expected).for_each(|(file, (_, reason))| assert_has(file["reason"].as_str().unwrap(), reason));

    for (query, file) in [
        ("porcelain", "page.html"),
        ("lease", "pool.rs"),
        ("kafka", "README.md"),
        ("segfault", "colour.log"),
        ("哨兵", "gbk.txt"),
        ("redis", "gbk.txt"),
        ("证书", "utf16.log"),
        ("quinces", "good.docx"),
        ("灯塔", "good.pdf"),
    ] {
        assert_eq!(found(&mut client, query).await[0], file, "{query}");
    }
    assert_eq!(search(&mut client, "灯塔").await["structuredContent"]["results"][0]["page"], 2);
    let nothing = search(&mut client, "hidden").await;
    assert_has(text_of(&nothing), "No relevant content found.\n\n[Files left out for their size: 1.");
}

#[cfg(unix)]
#[tokio::test]
async fn ignored_hidden_and_secret_files_and_links_that_lead_outside_are_neither_found_nor_read() {
    use std::os::unix::fs::symlink;
    let skipped = [
        "build/out.md",
        ".hidden.md",
        ".git/notes.md",
        "secrets.yaml",
        "opencode.json",
        "node_modules/a/README.md",
        "gbk/a.txt",
    ];
    let home = home_holding(&[
        (".gitignore", "build/\n"),
        ("kept.md", "marker: a key starts with -----BEGIN PRIVATE KEY-----"),
    ]);
    skipped.iter().for_each(|name| put(&home, name, "marker"));
    put(&home, "pasted.txt", format!("marker\n-----BEGIN OPENSSH PRIVATE KEY-----\n{}\n", "b3Bl".repeat(17)));
    put(&home, "gbk/.gitignore", encoding_rs::GBK.encode("# 不要索引这些文件\r\n*.txt\r\n").0);
    let (docs, outside) = (home.work().join("docs"), home.work().join("outside.md"));
    fs::write(&outside, "marker").unwrap();
    let links = [("out.md", outside), ("up", home.work()), ("loop", docs.clone()), ("s.md", docs.join("secrets.yaml"))];
    links.iter().for_each(|(name, target)| symlink(target, docs.join(name)).unwrap());
    symlink("kept.md", docs.join("again.md")).unwrap();
    symlink("build/out.md", docs.join("ignored.md")).unwrap();
    fs::write(home.path().join("note.md"), "marker").unwrap();

    let own_home = home.path().to_str().unwrap();
    let mut client = plain_client(&home, &[BY_KEYWORD, &["--path", "docs", "--path", own_home]].concat()).await;
    let all = client.call_with("search_knowledge_base", json!({ "query": "marker", "top_k": 50 })).await;
    assert_eq!(all["structuredContent"]["results"].as_array().unwrap().len(), 1, "{all}");
    assert_eq!(found(&mut client, "marker").await, ["kept.md"]);
    for name in skipped.iter().chain(&["pasted.txt", "out.md", "../outside.md", "s.md"]) {
        let result = client.call_with("read_document", json!({ "source": docs.join(name) })).await;
        assert!(!failure_of(&result).contains("marker"), "{name}");
    }
}

#[tokio::test]
async fn the_text_around_a_hit_can_be_read() {
    let section = |number| format!("## Step {number}\n\n{}\n\n", format!("Turn valve v{number}. ").repeat(20));
    let home = home_holding(&[("steps.md", &(0..9).map(section).collect::<String>())]);
    let mut client = plain_client(&home, BY_KEYWORD).await;
    let hit = search(&mut client, "v4").await["structuredContent"]["results"][0].take();
    for place in [json!({ "passage": hit["passage"] }), json!({ "line": hit["lines"][0] })] {
        let mut arguments = place;
        (arguments["source"], arguments["context"]) = (hit["source"].clone(), 1.into());
        let around = client.call_with("read_document", arguments).await;
        let steps = text_of(&around).lines().filter_map(|line| line.strip_prefix("## Step ")).collect::<Vec<_>>();
        assert_eq!(steps, ["3", "4", "5"]);
    }
    let beyond = client.call_with("read_document", json!({ "source": "steps.md", "line": 999 })).await;
    assert_has(failure_of(&beyond), "no such place");
}

#[tokio::test]
async fn an_empty_query_says_so_and_an_empty_index_says_how_to_add_a_folder() {
    let home = home_with(json!({ "mcpServers": { "docs": { "builtin": "docs", "prefix": "" } } }));
    for command in [BY_KEYWORD, &["stdio"]] {
        let mut client = plain_client(&home, command).await;
        assert_has(failure_of(&search(&mut client, " \u{3000}").await), "The query is empty");
        assert_has(failure_of(&search(&mut client, &"x".repeat(20_000)).await), "over the limit");
        assert_has(text_of(&search(&mut client, "disk").await), "toolbay add docs --path DIR");
    }
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_mounted_config_map_and_a_name_in_gbk_are_read() {
    use std::os::unix::{ffi::OsStrExt, fs::symlink};
    let home = home_holding(&[("..2027_01/mounted.md", "apples")]);
    let docs = home.work().join("docs");
    symlink("..2027_01", docs.join("..data")).unwrap();
    symlink("..data/mounted.md", docs.join("mounted.md")).unwrap();
    fs::write(docs.join(std::ffi::OsStr::from_bytes(&encoding_rs::GBK.encode("运维手册.md").0)), "pears").unwrap();
    let mut client = plain_client(&home, BY_KEYWORD).await;
    assert_eq!(
        [found(&mut client, "apples").await, found(&mut client, "手册").await],
        [["mounted.md"], ["运维手册.md"]]
    );
}
