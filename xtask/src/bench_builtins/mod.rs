//! `cargo xtask bench-builtins`: measures the built-in servers beside the official ones, and prints the medians.

mod entries;
mod log_file;
mod memory;
mod sampling;
mod scale;
mod shell;
mod store;
mod tail;

use crate::{
    client::Client,
    paths,
    toolbay::{self, HOME_VARIABLE},
};
use anyhow::Result;
use clap::{ValueEnum, value_parser};
use sampling::{MOST_CALLS, MOST_TIME};
use std::path::{Path, PathBuf};
use tokio::process::Command;

#[derive(clap::Args)]
pub struct Args {
    /// Rounds to take the median of
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = value_parser!(u64).range(1..=99))]
    rounds: u64,
    /// Measure only these cases
    #[arg(long, value_name = "CASE", num_args = 1..)]
    only: Vec<Case>,
    /// Measure this binary instead of building one
    #[arg(long, value_name = "PATH")]
    toolbay: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Case {
    /// Writes and reads at 10,000 entries, beside server-memory
    Memory,
    /// Each memory tool at 1,000 keys and at 1,000,000
    Scale,
    /// The end of a small log and of a huge one, beside server-filesystem
    Tail,
    /// A command that does nothing, beside starting bash directly
    Shell,
}

pub async fn run(args: Args) -> Result<()> {
    let bench = Bench { binary: toolbay::binary(args.toolbay, "release").await?, rounds: args.rounds };
    for case in Case::value_variants().iter().filter(|case| args.only.is_empty() || args.only.contains(case)) {
        let table = match case {
            Case::Memory => memory::measure(&bench).await?,
            Case::Scale => scale::measure(&bench).await?,
            Case::Tail => tail::measure(&bench).await?,
            Case::Shell => shell::measure(&bench).await?,
        };
        println!("{table}");
    }
    println!(
        "Medians of {} rounds, each of {MOST_CALLS} calls or {MOST_TIME:?}, whichever ends first. \
         One client over stdio, one call at a time.",
        args.rounds
    );
    Ok(())
}

struct Bench {
    binary: PathBuf,
    rounds: u64,
}

impl Bench {
    fn builtin(&self, name: &str, home: &Path) -> Command {
        let mut command = Command::new(&self.binary);
        command.arg(name).env(HOME_VARIABLE, home);
        command
    }

    /// `toolbay devops`, which works in `data` and asks nobody.
    async fn devops(&self, folder: &Path, data: &Path) -> Result<Client> {
        let mut command = self.builtin("devops", &folder.join("home"));
        command.current_dir(data).env("MCP_APPROVAL_MODE", "auto");
        Client::start(command, folder).await
    }
}

fn fresh_folder(name: &str) -> Result<PathBuf> {
    paths::fresh_run(&format!("bench-builtins/{name}"))
}
