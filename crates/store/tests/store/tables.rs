//! Approvals, memory, logins, pins, vectors and conversations, and the feed that tells of them.

use std::{cell::Cell, ops::ControlFlow};

use futures_util::future::join_all;
use toolbay_store::{Approval, Conversation, ToolVersion};
use toolbay_testkit::eventually;

use super::*;

on_both!(
    memory_keeps_any_text_in_the_order_of_its_bytes,
    of_many_answers_to_an_approval_one_counts_and_leases_lapse,
    one_process_at_a_time_refreshes_a_login,
    a_changed_tool_waits_until_it_is_accepted,
    vectors_and_conversations_come_back,
    processes_that_start_together_migrate_once_and_write_without_deadlock,
    a_follower_hears_of_another_processes_change_and_tries_again_after_a_failure,
);

/// It cannot be compressed to fit an index.
fn noise(bytes: usize) -> String {
    (0..bytes / 64).map(|_| toolbay_store::random_hex::<32>().unwrap()).collect()
}

async fn names(store: &Store, user: &str, first: &str, clues: &[&str]) -> Vec<String> {
    let (mut names, clues) = (Vec::new(), Vec::from_iter(clues.iter().map(ToString::to_string)));
    let visit = |name, _| {
        names.push(name);
        ControlFlow::Continue(())
    };
    store.scan_variables(user, first, &clues, visit).await.unwrap();
    names
}

pub fn approval(id: &str) -> Approval {
    Approval { id: id.into(), request: "{}".into(), asked_at: now(), expires_at: 9, decision: None, decided_at: None }
}

pub fn version(tool: &str, fingerprint: &str) -> ToolVersion {
    ToolVersion { tool: tool.into(), fingerprint: fingerprint.into(), definition: format!("of {fingerprint}") }
}

async fn memory_keeps_any_text_in_the_order_of_its_bytes(database: &Database) {
    let (store, user) = (database.open().await, noise(8000) + "\0");
    let odd = ["a", "B", "a.b", "a_b", "ab", "a%", "é", "中", "a\0", "a\0z", "a\u{1}", "a\u{1}\u{1}", "a\u{2}", "\\"];
    let mut all: Vec<_> = odd.map(String::from).into_iter().chain((0..80).map(|n| format!("n{n}"))).collect();
    all.extend([noise(1024), "\0".repeat(1024)]);
    for name in &all {
        store.save_variable(&user, name, &format!("{name}\0\u{1}\u{2}")).await.unwrap();
        assert_eq!(store.variable(&user, name).await.unwrap().unwrap(), format!("{name}\0\u{1}\u{2}"));
    }
    all.sort();
    assert_eq!(names(&store, &user, "", &[]).await, all);
    assert_eq!(names(&store, &user, "a\0", &[]).await, all[all.partition_point(|name| &**name < "a\0")..]);
    assert!(names(&store, &user[..8000], "", &[]).await.is_empty());

    store.save_variable(&user, "B", "\0 INDIA").await.unwrap();
    assert_eq!(names(&store, &user, "", &["india", "中"]).await, ["B", "中"]);
    assert!(names(&store, &user, "", &["\\"]).await.contains(&"\\".into()));
    assert!(store.delete_variable(&user, "a\0").await.unwrap() && !store.delete_variable(&user, "a\0").await.unwrap());
}

async fn of_many_answers_to_an_approval_one_counts_and_leases_lapse(database: &Database) {
    let (holder, other) = (database.open().await, database.open().await);
    for id in ["answered", "lost"] {
        holder.add_approval(&approval(id), "holder").await.unwrap();
    }
    holder.renew_approvals("holder").await.unwrap();
    assert_eq!(other.waiting_approvals().await.unwrap(), ["answered", "lost"]);
    let answers =
        [&holder, &other].repeat(4).into_iter().map(|one| one.decide_approval("answered", "{}", "1", "other"));
    assert_eq!(join_all(answers).await.into_iter().filter(|counts| *counts.as_ref().unwrap()).count(), 1);
    assert_eq!(holder.undecided_approvals("holder").await.unwrap(), ["lost"]);
    assert_eq!(holder.approval("\0").await.unwrap(), None);

    other.renew_watcher("page", 60_000).await.unwrap();
    assert!(holder.has_watchers().await.unwrap());
    other.remove_watcher("page").await.unwrap();
    assert!(!holder.has_watchers().await.unwrap());

    database.run("UPDATE approvals SET held_until = held_until - 60000").await;
    eventually("the lease to lapse", async || other.waiting_approvals().await.unwrap().is_empty()).await;
    assert!(!other.decide_approval("lost", "{}", "1", "other").await.unwrap());
    let decided = other.decided_approvals(9, "other").await.unwrap();
    assert_eq!(Vec::from_iter(decided.into_iter().map(|one| one.decision)), [Some("1".into()), None]);
}

async fn one_process_at_a_time_refreshes_a_login(database: &Database) {
    let (first, second, url) = (database.open().await, database.open().await, "https://example.com/mcp");
    first.save_challenge(url, "", "Bearer").await.unwrap();
    assert!(second.login(url).await.unwrap().unwrap().is_unmet);
    first.save_login(url, "issuer", "old").await.unwrap();
    let login = second.login(url).await.unwrap().unwrap();
    let (one, another) = tokio::join!(first.begin_refresh(url, &login), second.begin_refresh(url, &login));
    assert_ne!(one.unwrap(), another.unwrap());

    first.end_refresh(url, &login, Some("new")).await.unwrap();
    assert!(!second.begin_refresh(url, &login).await.unwrap(), "that revision is spent");
    let renewed = second.login(url).await.unwrap().unwrap();
    assert_eq!(
        (&*renewed.sealed, renewed.revision, &*renewed.challenge, renewed.is_unmet),
        ("new", 1, "Bearer", false)
    );
    second.forget_login(url).await.unwrap();
    assert_eq!(first.login(url).await.unwrap().unwrap().sealed, "");
}

async fn a_changed_tool_waits_until_it_is_accepted(database: &Database) {
    let (store, tool) = (database.open().await, noise(8000));
    assert_eq!(store.note_tools("old", "s", Some("s"), &[version(&tool, "1")]).await.unwrap(), ["1"]);
    for fingerprint in ["2", "3"] {
        assert_eq!(store.note_tools("new", "s", Some("s"), &[version(&tool, fingerprint)]).await.unwrap(), ["1"]);
    }
    let waiting = store.unaccepted_tools().await.unwrap();
    let waiting = waiting.iter().map(|tool| (&*tool.version.fingerprint, tool.before.as_deref()));
    assert_eq!(Vec::from_iter(waiting), [("3", Some("of 1"))]);
    assert_eq!(store.accept_tools("new", &["2".into(), "3".into(), "\0".into()], "ann").await.unwrap(), 1);
    assert_eq!(store.accepted_tools("new").await.unwrap().len(), 2);
}

async fn vectors_and_conversations_come_back(database: &Database) {
    let store = database.open().await;
    let vectors = Vec::from_iter((0..600_u16).map(|number| (number.to_string(), number.to_be_bytes().to_vec())));
    for some in [&vectors[..7], &vectors] {
        store.save_tool_vectors("model", some).await.unwrap();
    }
    store.trim_tool_vectors().await.unwrap();
    assert_eq!(store.tool_vectors("model").await.unwrap(), vectors.into_iter().collect());

    let (mut first, mut second) = (Conversation::new("ann", "/here"), Conversation::new("ann", "/elsewhere"));
    store.extend_conversation(&mut first, &["1".into(), "2".into()]).await.unwrap();
    assert_eq!(store.resume_conversation(&mut second).await.unwrap(), ["1", "2"]);
    store.extend_conversation(&mut second, &["3".into()]).await.unwrap();
    assert_eq!(store.resume_conversation(&mut Conversation::new("ann", "/here")).await.unwrap(), ["1", "2"]);
    assert!(store.resume_conversation(&mut Conversation::new("bob", "/here")).await.unwrap().is_empty());
    assert_eq!(store.forget_conversations("ann").await.unwrap(), 3);
}

async fn processes_that_start_together_migrate_once_and_write_without_deadlock(database: &Database) {
    let start = async |number: usize| {
        let (store, mut names) = (database.open().await, Vec::from_iter((0..20).map(|name| name.to_string())));
        names.rotate_left(number * 3);
        store.save_catalogs(names.iter().map(|name| new_catalog(name, "{}"))).await.unwrap();
        let tools = Vec::from_iter(names.iter().map(|name| version(name, name)));
        assert_eq!(store.note_tools("server", "s", Some("s"), &tools).await.unwrap().len(), 20);
        join_all(names.iter().map(async |name| store.save_variable("ann", name, "v").await.unwrap())).await;
        store.secret("seal").await.unwrap()
    };
    let secrets = join_all((0..6).map(start)).await;
    assert!(secrets.iter().all(|secret| *secret == secrets[0]));
}

async fn a_follower_hears_of_another_processes_change_and_tries_again_after_a_failure(database: &Database) {
    let (here, there, runs) = (database.open().await, database.open().await, Cell::new(0));
    let catch_up = || std::future::ready(if runs.replace(runs.get() + 1) == 0 { Err(()) } else { Ok(()) });
    let changes = async {
        eventually("a second try", async || runs.get() == 2).await;
        for count in 1..=20 {
            there.revoke_key("none").await.unwrap();
            assert_eq!(there.version(Topic::Keys).await.unwrap(), count, "its own write is known at once");
            eventually("the change", async || runs.get() == 2 + count).await;
            assert_eq!(here.version(Topic::Keys).await.unwrap(), count);
        }
    };
    tokio::select! {
        never = here.follow(Topic::Keys, None, catch_up) => never,
        () = changes => {}
    }
}
