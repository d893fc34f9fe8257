//! The store, on real files and on a real PostgreSQL.

#![cfg(test)]

#[macro_use]
mod database;

mod calls;
mod config;
mod damage;
#[cfg(unix)]
mod moving;
#[cfg(unix)]
mod postgres_only;
#[cfg(unix)]
mod relay;
mod tables;

use std::path::PathBuf;

use tempfile::TempDir;
use toolbay_store::{Catalog, Error, KeyDigest, NewKey, Store, Topic, now};

use self::database::Database;

on_both!(
    a_key_is_found_until_it_is_revoked_and_is_not_stored,
    an_expired_key_is_not_valid,
    catalogs_and_secrets_outlast_the_process,
    old_identities_of_an_entry_are_evicted_except_the_last_pinned,
    a_database_from_a_newer_version_is_refused_untouched,
);

fn new_file() -> (TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("状态 #1 100%20.db");
    (folder, file)
}

fn new_key(expires_at: Option<i64>) -> NewKey {
    NewKey {
        name: "it's".into(),
        user: "李".into(),
        profiles: vec!["a\"b".into()],
        is_admin: true,
        may_read_config: true,
        expires_at,
        limits: Default::default(),
        config_source: String::new(),
    }
}

fn new_catalog(identity: &str, document: &str) -> Catalog {
    Catalog { identity: identity.into(), config_entry: identity.into(), document: document.into() }
}

async fn a_key_is_found_until_it_is_revoked_and_is_not_stored(database: &Database) {
    let store = database.open().await;
    let secret = store.create_key(new_key(None)).await.unwrap();
    let key = store.valid_key(KeyDigest::of(&secret)).await.unwrap().unwrap();
    assert_eq!(
        (&*key.name, &*key.user, &key.profiles[..], key.is_admin),
        ("it's", "李", &["a\"b".to_owned()][..], true)
    );

    let before = store.version(Topic::Keys).await.unwrap();
    store.revoke_key(&key.id).await.unwrap();
    assert_eq!(store.valid_key(KeyDigest::of(&secret)).await.unwrap(), None);
    assert!(store.version(Topic::Keys).await.unwrap() > before);

    store.close().await;
    let stored = match &database.file {
        Some(file) => String::from_utf8_lossy(&std::fs::read(file).unwrap()).into_owned(),
        None => database.texts("SELECT keys::text FROM keys").await.concat(),
    };
    assert!(stored.contains(&key.id) && !stored.contains(&secret));
}

async fn an_expired_key_is_not_valid(database: &Database) {
    let store = database.open().await;
    for (expires_at, is_valid) in [(now() - 1, false), (now() + 3_600_000, true)] {
        let secret = store.create_key(new_key(Some(expires_at))).await.unwrap();
        assert_eq!(store.valid_key(KeyDigest::of(&secret)).await.unwrap().is_some(), is_valid);
    }
}

async fn catalogs_and_secrets_outlast_the_process(database: &Database) {
    let store = database.open().await;
    let secret = store.secret("a").await.unwrap();
    store.save_catalogs([new_catalog("one", "old"), new_catalog("one", "new")]).await.unwrap();
    store.close().await;

    let store = database.open().await;
    assert_eq!(store.secret("a").await.unwrap(), secret);
    assert_ne!(store.secret("b").await.unwrap(), secret);
    assert_eq!(store.catalogs(&["two", "one"]).await.unwrap(), [("one".into(), "new".into())]);
}

async fn old_identities_of_an_entry_are_evicted_except_the_last_pinned(database: &Database) {
    let store = database.open().await;
    store.save_catalogs([new_catalog("other entry", "{}")]).await.unwrap();
    for index in 0..20 {
        let (identity, pinned_as) = (index.to_string(), (index == 0).then_some("s"));
        store.note_tools(&identity, "s", pinned_as, &[tables::version("tool", &identity)]).await.unwrap();
        store.save_catalogs([Catalog { config_entry: "s".into(), ..new_catalog(&identity, "{}") }]).await.unwrap();
    }
    assert_eq!(store.catalogs(&["other entry", "19"]).await.unwrap().len(), 2);
    for identity in ["without a catalog", "also without"] {
        store.note_tools(identity, "s", None, &[tables::version("tool", identity)]).await.unwrap();
    }
    for table in ["tool_versions", "watched_servers", "catalogs WHERE config_entry = 's'"] {
        let identities = database.texts(&format!("SELECT identity FROM {table}")).await;
        assert!((6..=9).contains(&identities.len()), "{table}: {identities:?}");
    }
    assert_eq!(
        store.note_tools("pinned again", "s", Some("s"), &[tables::version("tool", "new")]).await.unwrap(),
        ["0"]
    );
}

async fn a_database_from_a_newer_version_is_refused_untouched(database: &Database) {
    database.open().await.close().await;
    database.run("INSERT INTO migrations VALUES (99); DELETE FROM secrets").await;
    let bytes = || database.file.as_ref().map(|file| std::fs::read(file).unwrap());
    let before = bytes();
    assert!(matches!(database.try_open().await, Err(Error::TooNew { found: 99, .. })));
    assert!(bytes() == before && database.texts("SELECT name FROM secrets").await.is_empty());
}

#[tokio::test]
async fn a_database_of_the_first_format_opens_whole() {
    let (_folder, file) = new_file();
    let options = sqlx::sqlite::SqliteConnectOptions::new().filename(&file).create_if_missing(true);
    let pool = sqlx::SqlitePool::connect_with(options).await.unwrap();
    let filling = "CREATE TABLE migrations (version BIGINT PRIMARY KEY); INSERT INTO migrations VALUES (1);
                   INSERT INTO secrets VALUES ('seal', 'kept');
                   INSERT INTO keys VALUES ('id', 'digest', 'old', 'local', '[]', 1, 0, NULL, NULL)";
    for sql in [include_str!("../../migrations/0001_gateway.sql"), filling] {
        sqlx::raw_sql(sql).execute(&pool).await.unwrap();
    }
    pool.close().await;

    let store = Store::open_file(&file).await.unwrap();
    store.save_variable("ann", "k", "v").await.unwrap();
    assert_eq!(
        (store.secret("seal").await.unwrap(), store.variable("ann", "k").await.unwrap()),
        ("kept".into(), Some("v".into()))
    );
    store.create_key(new_key(None)).await.unwrap();
    let rights: Vec<_> = store.keys().await.unwrap().iter().map(|key| (key.is_admin, key.may_read_config)).collect();
    assert_eq!(rights, [(true, false), (true, true)]);
}
