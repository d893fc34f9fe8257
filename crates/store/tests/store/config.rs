//! The config document, and the manager's passes.

use std::time::Duration;

use futures_util::future::join_all;
use toolbay_store::{Pass, StoredConfig};

use super::{database::team_vault, *};

on_both!(of_saves_on_one_revision_one_counts, a_link_works_once_and_a_session_until_it_ends);

async fn of_saves_on_one_revision_one_counts(database: &Database) {
    let (stores, vault) = ([database.open().await, database.open().await], team_vault());
    assert!(!stores[0].has_config().await.unwrap());
    for revision in 0..2 {
        let save = async |writer: u8| {
            let config = StoredConfig { revision, document: vec![writer, 0, 255], pushed: vec![1], digests: vec![2] };
            stores[usize::from(writer % 2)]
                .save_config(&config, &Default::default(), &vault)
                .await
                .unwrap()
                .then_some(writer)
        };
        let winners: Vec<_> = join_all((0..6).map(save)).await.into_iter().flatten().collect();
        let stored = stores[1].config(&vault).await.unwrap().unwrap();
        assert_eq!((winners.len(), stored.revision), (1, revision + 1));
        assert_eq!([stored.document, stored.pushed, stored.digests], [vec![winners[0], 0, 255], vec![1], vec![2]]);
    }
    assert_eq!(database.open().await.version(Topic::Config).await.unwrap(), 2);
}

async fn a_link_works_once_and_a_session_until_it_ends(database: &Database) {
    let (here, there, hour) = (database.open().await, database.open().await, Duration::from_secs(3600));
    here.save_pass(Pass::Link, "link", "the key", hour).await.unwrap();
    here.save_pass(Pass::Session, "session", "the key", hour).await.unwrap();
    here.save_pass(Pass::Session, "over", "the key", Duration::ZERO).await.unwrap();
    assert!(!database.texts("SELECT credential FROM passes").await.concat().contains("the key"));
    for (pass, token) in [(Pass::Session, "link"), (Pass::Link, "session"), (Pass::Session, "over")] {
        assert_eq!(there.use_pass(pass, token).await.unwrap(), None);
    }
    for (pass, token, times) in [(Pass::Link, "link", 1), (Pass::Session, "session", 2)] {
        let uses = join_all([&here, &there].map(|store| store.use_pass(pass, token))).await;
        assert_eq!(Vec::from_iter(uses.into_iter().filter_map(Result::unwrap)), vec!["the key"; times]);
    }
    there.forget_pass("session").await.unwrap();
    assert_eq!(here.use_pass(Pass::Session, "session").await.unwrap(), None);
}
