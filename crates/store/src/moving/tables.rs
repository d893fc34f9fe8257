//! How each table is moved. A table that is in neither list stops the move.

use super::copying::Record;
use crate::{Error, Result, Vault, logins::purpose_by_digest, secrets::sealed, tool_versions::DEFINITION};

/// What only a running process needs, and what the move writes by itself. A home's config is a file.
pub const LEFT_BEHIND: [&str; 8] =
    ["call_counters", "changes", "config", "config_profiles", "migrations", "moved_homes", "passes", "watchers"];

/// Nobody can say which of the two is wanted, so a clash stops the move.
const REFUSE: &str = "";
const KEEP_THE_DATABASES: &str = "ON CONFLICT DO NOTHING";
/// A row without an id only says that the server has asked for a login.
const KEEP_A_LOGIN: &str = "ON CONFLICT (url_digest) DO UPDATE
                            SET id = excluded.id, issuer = excluded.issuer, sealed = excluded.sealed, is_unmet = excluded.is_unmet
                            WHERE logins.id = ''";
const KEEP_A_PIN: &str =
    "ON CONFLICT (identity) DO UPDATE SET pinned_as = COALESCE(watched_servers.pinned_as, excluded.pinned_as)";

pub const TABLES: [Table; 13] = [
    table("keys", REFUSE),
    table("variables", REFUSE),
    Table { adapt: reseal_login, ..table("logins", KEEP_A_LOGIN) },
    Table { adapt: seal_secret, ..table("secrets", KEEP_THE_DATABASES) },
    table("approvals", REFUSE),
    table("conversation_entries", REFUSE),
    table("watched_servers", KEEP_A_PIN),
    Table { adapt: seal_definition, ..table("tool_versions", KEEP_THE_DATABASES) },
    Table { adapt: seal_catalog, ..table("catalogs", KEEP_THE_DATABASES) },
    table("tool_vectors", KEEP_THE_DATABASES),
    Table { adapt: renumber_calls, ..table("calls", REFUSE) },
    Table { adapt: renumber_calls, ..table("call_gaps", REFUSE) },
    table("call_totals", crate::calls::ADD_TOTALS),
];

pub struct Table {
    pub name: &'static str,
    pub on_conflict: &'static str,
    pub adapt: fn(&mut Record<'_>, &Circumstances<'_>) -> Result<()>,
}

pub struct Circumstances<'a> {
    pub vault: &'a Vault,
    pub old_vault: Vault,
    /// The last id that the database's own calls have.
    pub calls_before: i64,
}

const fn table(name: &'static str, on_conflict: &'static str) -> Table {
    Table { name, on_conflict, adapt: |_, _| Ok(()) }
}

fn reseal_login(login: &mut Record<'_>, Circumstances { vault, old_vault, .. }: &Circumstances<'_>) -> Result<()> {
    let (issuer, old) = (login.text("issuer"), login.text("sealed"));
    if old.is_empty() {
        return Ok(());
    }
    let purpose = purpose_by_digest(login.text("url_digest"), issuer);
    let grant = vault.open(&purpose, old).or_else(|_| old_vault.open(&purpose, old)).map_err(|error| {
        Error::Refused(format!(
            "its login at {issuer:?} cannot be read: {error}\n\
             hint: put the home's key into that file, or drop the login with `toolbay logout` on the SQLite home"
        ))
    })?;
    login.set_text("sealed", vault.seal(&purpose, &grant)?);
    Ok(())
}

fn seal_secret(secret: &mut Record<'_>, circumstances: &Circumstances<'_>) -> Result<()> {
    let name = secret.text("name").to_owned();
    seal(secret, "value", &name, circumstances.vault)
}

fn seal_catalog(catalog: &mut Record<'_>, circumstances: &Circumstances<'_>) -> Result<()> {
    let identity = catalog.text("identity").to_owned();
    seal(catalog, "document", &identity, circumstances.vault)
}

fn seal_definition(version: &mut Record<'_>, circumstances: &Circumstances<'_>) -> Result<()> {
    seal(version, "definition", DEFINITION, circumstances.vault)
}

fn seal(row: &mut Record<'_>, column: &str, name: &str, vault: &Vault) -> Result<()> {
    row.set_text(column, sealed(Some(vault), name, row.text(column).into())?);
    Ok(())
}

fn renumber_calls(row: &mut Record<'_>, circumstances: &Circumstances<'_>) -> Result<()> {
    ["first_id", "last_id", "after_id"].into_iter().for_each(|column| row.add(column, circumstances.calls_before));
    Ok(())
}
