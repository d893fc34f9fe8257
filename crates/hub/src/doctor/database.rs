//! Checks where the state is kept.

use toolbay_store::{Error, KEY_VARIABLE, ensure_not_moved};

use super::{Finding, Subject};
use crate::{Home, Hub, home::DATABASE_VARIABLE};

const DAMAGE_FIX: &str = "stop toolbay and the clients that start it. Then restore state.db from a backup, or run \
                          `toolbay db repair`, which keeps every row that can still be read";

pub async fn examine(hub: &Hub) -> Vec<Finding> {
    let subject = Subject("database".into());
    let facts = match hub.store.server_facts().await {
        Ok(Some(facts)) => facts,
        Ok(None) => return Vec::from_iter(check_integrity(hub).await),
        Err(error) => return vec![unopened(&error.into())],
    };
    let mut findings =
        vec![subject.ok(format!("`{}` as `{}`, on PostgreSQL {}", facts.database, facts.role, facts.version))];
    if facts.is_exposed {
        let fix = format!("turn on TLS in the server, and add ?sslmode=verify-full to {DATABASE_VARIABLE}");
        findings.push(subject.warning("the connection to it is not encrypted", fix));
    }
    if !facts.syncs_to_disk {
        findings.push(subject.warning("a power cut would take writes that it has acknowledged", "set `fsync = on`"));
    }
    let file = hub.home.database_file();
    if file.exists() && !facts.has_moved_home {
        let message = format!("the keys, logins and memory in {} are not in use", file.display());
        findings.push(subject.warning(message, "run `toolbay db move`, or delete the file"));
    } else if file.exists() && ensure_not_moved(&file).await.is_ok() {
        let message = format!("a command that starts without {DATABASE_VARIABLE} would use {}", file.display());
        findings
            .push(subject.warning(message, "run `toolbay db move`, which copies no home twice, and marks it as moved"));
    }
    findings
}

/// An intact SQLite database has nothing to report.
async fn check_integrity(hub: &Hub) -> Option<Finding> {
    match hub.store.find_damage().await {
        Ok(damage) if damage.is_empty() => None,
        Ok(damage) => {
            let message = format!("{} is damaged: {}", hub.home.database_file().display(), damage.join(", "));
            Some(Subject("state".into()).problem(message, DAMAGE_FIX))
        }
        Err(error) => Some(unopened(&error.into())),
    }
}

pub fn unopened(error: &anyhow::Error) -> Finding {
    let message = format!("{error:#}");
    let (cause, hint) = message.split_once("\nhint: ").map_or((&*message, None), |(cause, hint)| (cause, Some(hint)));
    match error.downcast_ref() {
        Some(Error::Corrupt(_)) => return Subject("state".into()).problem(cause, DAMAGE_FIX),
        Some(Error::MovedToPostgres { .. }) => return Subject("state".into()).problem(cause, hint.unwrap_or_default()),
        Some(Error::DiskFull) => {
            return Subject("state".into()).problem(message, "make room on that disk. Nothing in the file is lost");
        }
        Some(Error::TooNew { .. }) => {
            return Subject("state".into()).problem(message, "install the newer toolbay. Nothing is lost");
        }
        _ => {}
    }
    if Home::database_url().is_none() {
        let fix = "make that folder yours and writable, or set TOOLBAY_HOME to another";
        return Subject("state".into()).problem(message, fix);
    }
    let usual = format!("see that PostgreSQL runs, and that {DATABASE_VARIABLE} and {KEY_VARIABLE} are the team's");
    Subject("database".into()).problem(cause, hint.unwrap_or(&usual))
}
