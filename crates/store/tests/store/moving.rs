//! Moving a SQLite home into PostgreSQL.

use std::fs;

use toolbay_store::{
    Conversation, MovedTable, Vault,
    calls::{CallBatch, CallFilter, Payload},
    login_purpose,
};

use super::{
    calls::{NOW, add, varied},
    database::team_vault,
    tables::{approval, version},
    *,
};

const URL: &str = "https://example.com/mcp";

/// It has something in every table that is moved. Also gives a key.
async fn used_home() -> (Database, String) {
    let home = Database::sqlite();
    let (store, vault) = (home.open().await, Vault::new(None, home.folder.path().join("key")));
    store.secret("seal").await.unwrap();
    store.save_variable("ann", "k\0", "v\0").await.unwrap();
    store.save_login(URL, "issuer", &vault.seal(&login_purpose(URL, "issuer"), b"token").unwrap()).await.unwrap();
    store.add_approval(&approval("asked"), "holder").await.unwrap();
    store.extend_conversation(&mut Conversation::new("ann", "/"), &["1".into(), "2".into()]).await.unwrap();
    store.note_tools("server", "s", Some("s"), &[version("tool", "pinned")]).await.unwrap();
    store.save_catalogs([new_catalog("server", "{}")]).await.unwrap();
    store.save_tool_vectors("model", &[("digest".into(), vec![1])]).await.unwrap();
    let mut batch = CallBatch::default();
    for (labels, measures) in (0..1500).map(varied) {
        batch.push(&labels, measures, Some(Payload { arguments: "x".repeat(800), result: None }));
    }
    store.add_calls(&batch).await.unwrap();
    let key = store.create_key(new_key(None)).await.unwrap();
    store.close().await;
    (home, key)
}

async fn take_in(store: &Store, home: &Database) -> Result<Vec<MovedTable>, String> {
    let outcome = store.take_in(home.file.as_ref().unwrap(), &home.folder.path().join("key"), None).await;
    outcome.map_err(|error| error.to_string())
}

/// This fails when a migration adds a table that the move does not know.
#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn every_table_arrives_once_and_the_home_stays_as_it_was() {
    let ((home, key), team) = (used_home().await, Database::postgres().await);
    let files = || {
        let paths = fs::read_dir(home.folder.path()).unwrap().map(|entry| entry.unwrap().path());
        std::collections::BTreeMap::from_iter(paths.map(|path| (path.clone(), fs::read(path).unwrap())))
    };
    let (before, store) = (files(), team.open().await);
    for table in take_in(&store, &home).await.unwrap() {
        assert!(table.rows > 0 && table.superseded == 0, "{}", table.name);
    }
    let marker_file = home.folder.path().join("state.moved");
    fs::remove_file(&marker_file).unwrap();
    assert!(files() == before);
    assert!(take_in(&store, &home).await.err().unwrap().contains("moved into this database already"));
    assert!(matches!(home.try_open().await, Err(Error::MovedToPostgres { .. })));
    fs::remove_file(&marker_file).unwrap();

    let (old, all) = (home.open().await, CallFilter::default());
    assert_eq!(store.valid_key(KeyDigest::of(&key)).await.unwrap(), old.keys().await.unwrap().pop());
    assert_eq!(store.secret("seal").await.unwrap(), old.secret("seal").await.unwrap());
    assert_eq!(store.variable("ann", "k\0").await.unwrap().unwrap(), "v\0");
    let sealed = store.login(URL).await.unwrap().unwrap().sealed;
    assert_eq!(team_vault().open(&login_purpose(URL, "issuer"), &sealed).unwrap(), b"token");
    assert_eq!(store.catalogs(&["server"]).await.unwrap(), [("server".into(), "{}".into())]);
    store.note_tools("server", "s", Some("s"), &[version("tool", "later")]).await.unwrap();
    let changed = store.unaccepted_tools().await.unwrap().remove(0);
    assert_eq!((&*changed.version.definition, changed.before.as_deref()), ("of later", Some("of pinned")));
    store.save_catalogs([new_catalog("other", "{}")]).await.unwrap();
    let stored = team.texts("SELECT document FROM catalogs UNION ALL SELECT definition FROM tool_versions").await;
    assert!(stored.len() == 4 && stored.iter().all(|text| text.starts_with("v1:")), "sealed: {stored:?}");
    assert_eq!(store.approval("asked").await.unwrap(), old.approval("asked").await.unwrap());
    assert_eq!(store.resume_conversation(&mut Conversation::new("ann", "/")).await.unwrap(), ["1", "2"]);
    assert_eq!(store.calls(&all, 2000).await.unwrap(), old.calls(&all, 2000).await.unwrap());
    assert_eq!(store.call_gaps(&all).await.unwrap(), old.call_gaps(&all).await.unwrap());
    assert_eq!(store.call_payload(7).await.unwrap(), old.call_payload(7).await.unwrap());
    assert_eq!(add(&store, &[varied(1)]).await, add(&old, &[varied(1)]).await);
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_database_in_use_keeps_its_own_and_a_refused_move_leaves_nothing() {
    let ((home, _), team) = (used_home().await, Database::postgres().await);
    let store = team.open().await;
    let secret = store.secret("seal").await.unwrap();
    add(&store, &[varied(1), varied(2)]).await;
    store.save_challenge(URL, "", "Bearer").await.unwrap();
    store.note_tools("server", "s", Some("s"), &[version("tool", "changed since")]).await.unwrap();
    store.save_variable("ann", "k\0", "another").await.unwrap();

    let refusal = async || take_in(&store, &home).await.err().unwrap();
    let running = home.open().await;
    let calls = running.last_call_id().await.unwrap();
    assert!(refusal().await.contains("a toolbay is using it"));
    running.close().await;
    assert!(refusal().await.contains("both databases have this in `variables`"));
    store.delete_variable("ann", "k\0").await.unwrap();
    let (key_file, aside) = (home.folder.path().join("key"), home.folder.path().join("aside"));
    fs::rename(&key_file, &aside).unwrap();
    assert!(refusal().await.contains("its login at \"issuer\" cannot be read"));
    fs::rename(&aside, &key_file).unwrap();
    home.run("CREATE TABLE later (id TEXT)").await;
    assert!(refusal().await.contains("\"later\""));
    home.run("DROP TABLE later").await;
    assert!(store.keys().await.unwrap().is_empty());

    take_in(&store, &home).await.unwrap();
    assert_eq!(store.secret("seal").await.unwrap(), secret);
    assert_eq!(store.accepted_tools("server").await.unwrap(), ["pinned"]);
    assert_eq!(store.login(URL).await.unwrap().unwrap().issuer, "issuer");
    let ids = store.calls(&CallFilter::default(), 2000).await.unwrap().into_iter().map(|call| call.id);
    assert!(ids.eq((1..=calls + 2).rev()));
    assert_eq!(store.call_totals(24, NOW + 3_600_000).await.unwrap().all.calls, calls + 2);
}
