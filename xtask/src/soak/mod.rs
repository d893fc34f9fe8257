//! `cargo xtask soak`: keeps toolbay busy while things go wrong around it, and then audits what it did.

mod approvals;
mod calls;
mod gateway;
mod leaks;
mod mcp;
mod memory;
mod storage;
mod users;

use crate::{e2e::Report, toolbay};
use anyhow::{Result, bail};
use clap::ValueEnum;
use std::{
    path::{Path, PathBuf},
    process::ExitCode,
};

#[derive(clap::Args)]
pub struct Args {
    /// The parts to run [default: all]
    parts: Vec<Part>,
    /// Test this binary instead of building one
    #[arg(long, value_name = "PATH")]
    toolbay: Option<PathBuf>,
    /// Use the sizes of the short run in `cargo xtask e2e`
    #[arg(long, conflicts_with = "Size")]
    short: bool,
    #[command(flatten)]
    size: Size,
}

#[derive(clap::Args, Clone, Copy)]
pub struct Size {
    /// How many calls to make, at least
    #[arg(long, value_name = "N", default_value_t = 1_000_000)]
    calls: usize,
    /// How often to kill toolbay while it writes
    #[arg(long, value_name = "N", default_value_t = 200)]
    kills: usize,
    /// How often to fill its disk
    #[arg(long, value_name = "N", default_value_t = 20)]
    fills: usize,
    /// How many requests the clients of `users` make
    #[arg(long, value_name = "N", default_value_t = 6000)]
    user_requests: usize,
    /// How many calls with 5 MB arguments to make at once
    #[arg(long, value_name = "N", default_value_t = 1000)]
    large_calls: usize,
    /// How many clients read a 40 MB result slowly
    #[arg(long, value_name = "N", default_value_t = 50)]
    slow_readers: usize,
    /// Set `limits.bufferBytes`, and scale the payload sizes and delays of `memory` in proportion to it
    #[arg(long, value_name = "N")]
    buffer_bytes: Option<usize>,
    /// How many times to edit the config while calls wait for approval
    #[arg(long, value_name = "N", default_value_t = 180)]
    approval_rounds: usize,
    /// Decides the calls, the writes and the faults, but not how they interleave
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
}

const SHORT_SIZE: Size = Size {
    calls: 3000,
    kills: 5,
    fills: 2,
    user_requests: 900,
    large_calls: 150,
    slow_readers: 20,
    buffer_bytes: Some(32 << 20),
    approval_rounds: 18,
    seed: 1,
};

#[derive(ValueEnum, Clone, Copy, Debug, PartialEq)]
enum Part {
    /// Calls from every kind of client, while servers and clients misbehave and the config is edited
    Calls,
    /// SIGKILL while toolbay writes memory, config and index
    Kills,
    /// A full disk while it does the same, and logs calls
    Disk,
    /// Several users on shared and unshared servers that keep state and send late messages
    Users,
    /// Large arguments and slow readers of large results, under a 2 GB memory limit
    Memory,
    /// Config edits while calls wait for approval
    Approvals,
}

/// What runs in a process of its own.
#[derive(clap::Subcommand)]
pub enum Role {
    Server(calls::server::Args),
    Disk(storage::disk::Args),
    StatefulServer(users::server::Args),
    Worker(mcp::worker::Args),
}

pub async fn run(args: Args) -> Result<ExitCode> {
    let mut report = Report::default();
    let size = if args.short { SHORT_SIZE } else { args.size };
    run_parts(&args.parts, &toolbay::binary(args.toolbay, "release").await?, size, &mut report).await;
    Ok(report.finish())
}

/// Every fault at least once, in little time.
pub async fn run_briefly(binary: &Path, report: &mut Report) -> Result<()> {
    run_parts(&[], binary, SHORT_SIZE, report).await;
    Ok(())
}

pub async fn play(role: Role) -> Result<ExitCode> {
    match role {
        Role::Server(args) => calls::server::serve(args).await.map(|()| ExitCode::SUCCESS),
        Role::Disk(args) => storage::disk::run_on_small_disk(args).await,
        Role::StatefulServer(args) => users::server::run_stateful_server(args).await.map(|()| ExitCode::SUCCESS),
        Role::Worker(args) => mcp::worker::run_worker(args).await.map(|()| ExitCode::SUCCESS),
    }
}

/// Fails with the number of `violations` and the first of them, unless there are none.
fn check_no_violations(mut violations: impl Iterator<Item = String>) -> Result<()> {
    match violations.next() {
        Some(first) => bail!("{} violations; the first: {first}", violations.count() + 1),
        None => Ok(()),
    }
}

async fn run_parts(named: &[Part], binary: &Path, size: Size, report: &mut Report) {
    for part in if named.is_empty() { Part::value_variants() } else { named } {
        let outcome = match part {
            Part::Calls => calls::run(binary, size, report).await,
            Part::Kills => storage::kills::run(binary, size, report).await,
            Part::Disk => match storage::disk::probe().await {
                Ok(()) => storage::disk::run(binary, size, report).await,
                Err(error) if named.is_empty() => {
                    println!("SKIPPED disk: {error:#}");
                    continue;
                }
                Err(error) => Err(error),
            },
            Part::Users => users::run_part(binary, size, report).await,
            Part::Memory => memory::run_part(binary, size, report).await,
            Part::Approvals => approvals::run_part(binary, size, report).await,
        };
        if outcome.is_err() {
            report.record(&format!("soak: {part:?}"), outcome);
        }
    }
}
