//! `toolbay db`.

use anyhow::{Result, bail};
use toolbay_hub::Home;

use crate::{signals::StopRequests, terminal};

#[derive(clap::Subcommand)]
pub enum Db {
    /// Copy the config, keys, logins, memory, pins and call log from SQLite into the database of TOOLBAY_DATABASE_URL.
    Move,
    /// Rebuild a damaged state.db from the rows that can still be read, and keep the damaged file beside it.
    Repair,
}

impl Db {
    pub async fn run(self, home: &Home) -> Result<()> {
        match self {
            Self::Move => move_database(home).await,
            Self::Repair => repair_database(home).await,
        }
    }
}

async fn move_database(home: &Home) -> Result<()> {
    let mut stop_requests = StopRequests::listen()?;
    // Dropping the move removes its copy of the database.
    let tables = tokio::select! {
        tables = home.move_to_postgres() => tables?,
        () = stop_requests.next() => bail!("the move was interrupted, and can be run again"),
    };
    let rows = tables.iter().map(|table| [table.name.into(), table.rows.to_string(), table.superseded.to_string()]);
    terminal::print_table([["TABLE", "ROWS", "THERE ALREADY"].map(String::from)].into_iter().chain(rows))?;
    tracing::info!(
        "The state is in PostgreSQL now. Every toolbay on this home needs TOOLBAY_DATABASE_URL from now on."
    );
    Ok(())
}

async fn repair_database(home: &Home) -> Result<()> {
    let repair = home.repair_database().await?;
    let rows = repair
        .tables
        .into_iter()
        .map(|table| [table.name, table.row_count.to_string(), if table.is_complete { "none" } else { "some" }.into()]);
    terminal::print_table([["TABLE", "ROWS KEPT", "ROWS LOST"].map(String::from)].into_iter().chain(rows))?;
    tracing::info!("The damaged file is now {}.", repair.damaged_file.display());
    Ok(())
}
