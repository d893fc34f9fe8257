//! The soak of calls: starts the servers, the gateway and the clients, and looks for leaks once they are done.

mod call;
mod client;
mod editing;
pub mod fleet;
mod http;
mod ledger;
mod plan;
pub mod server;
mod transport;

use super::{
    Size,
    gateway::{Gateway, Setup},
    leaks,
};
use crate::{
    e2e::Report,
    measuring::{figures::megabytes, usage},
    paths,
    process::{MINUTE, POLL_INTERVAL, eventually, within},
    toolbay::Toolbay,
};
use anyhow::{Context, Result, ensure};
use client::{CLIENTS, Client, Key};
use fleet::{Fleet, Server};
use futures_util::{StreamExt, stream::FuturesUnordered};
use ledger::Ledger;
use serde_json::json;
use std::{
    cell::Cell,
    path::Path,
    time::{Duration, Instant},
};
use tokio::{sync::RwLock, time::sleep};

/// Short, so that what a client has left behind is soon due to go.
const SESSION_IDLE_SECONDS: u32 = 5;
/// With fewer calls, memory is still warming up at the end.
const LONG_RUN: usize = 100_000;
const MEMORY_SAMPLES: usize = 200;
const MOST_TIME_A_CALL: Duration = Duration::from_millis(3);

/// What the clients and the editor share.
struct Soak<'a> {
    size: Size,
    setup: &'a Setup,
    gateway: &'a Gateway,
    servers: &'a [Server],
    ledger: Ledger,
    /// Taken for writing while the config is broken, since no toolbay would start then.
    whole_config: RwLock<()>,
    is_over: Cell<bool>,
}

pub async fn run(binary: &Path, size: Size, report: &mut Report) -> Result<()> {
    let folder = paths::fresh_run("soak-calls")?;
    let fleet = Fleet::start(&folder)?;
    let toolbay = Toolbay::new(binary, &folder, &fleet.entries())?;
    let server_names: Vec<_> = fleet.servers.iter().map(|server| &server.name).collect();
    let toolbay = toolbay.with_default_profile(&json!({ "servers": server_names }))?;
    let toolbay = toolbay.with("limits", &json!({ "sessionIdleSeconds": SESSION_IDLE_SECONDS }))?;
    let (keys, setup) = (Key::create_all(&toolbay).await?, Setup::new(toolbay, &folder).await?);
    let gateway = setup.start().await?;
    let process = gateway.server.process.id;
    come_to_rest(&setup, &gateway, &fleet).await?;
    let descriptors = leaks::descriptors(process)?;

    let (ledger, whole_config, is_over) = Default::default();
    let soak = Soak { size, setup: &setup, gateway: &gateway, servers: &fleet.servers, ledger, whole_config, is_over };
    let (began, limit) = (Instant::now(), 5 * MINUTE + MOST_TIME_A_CALL * u32::try_from(size.calls)?);
    let load = async { tokio::try_join!(soak.call(&keys), editing::keep_editing(&soak), soak.sample_memory()) };
    let ((), edits, memory) = within(limit, load).await?;
    let ledger = soak.ledger;
    println!("{}", ledger.table(&fleet.servers));
    println!("{} calls and {edits} edits in {:.0?}, with the seed {}", ledger.calls(), began.elapsed(), size.seed);
    ledger.report_answers(report);

    if memory.len() == MEMORY_SAMPLES && size.is_long() {
        let (quarters, peak) = (leaks::by_quarter(&memory), megabytes(usage::peak_megabytes(process)?));
        report.record("calls: memory levels off", leaks::check_level(quarters));
        println!("        by quarter {}; at most {peak}", quarters.map(megabytes).join(", "));
    } else {
        println!("SKIPPED calls: memory is judged only after {LONG_RUN} calls");
    }
    report
        .record("calls: every server works again, and no process leaks", come_to_rest(&setup, &gateway, &fleet).await);
    let closed = eventually(async || {
        let open = leaks::descriptors(process)?;
        ensure!(open <= descriptors, "{open} are open, and {descriptors} were at the start");
        Ok(())
    });
    report.record("calls: no descriptor leaks", closed.await);
    gateway.stop().await?;
    report.record("calls: no process outlives toolbay", leaks::until_processes(&setup.folder, 0).await);
    ledger.report_records(&fleet.marks, &folder.join("home/state.db"), report).await?;
    fleet.stop().await;
    Ok(())
}

/// Waits until each server answers, and nothing runs but the always-on instances, the gateway and its watchdog.
async fn come_to_rest(setup: &Setup, gateway: &Gateway, fleet: &Fleet) -> Result<()> {
    let shared = || fleet.servers.iter().filter(|server| server.is_shared());
    for Server { name, .. } in shared() {
        let probe = async || gateway.call(&format!("{name}__{}", server::PROBE), json!({})).await.map(drop);
        eventually(probe).await.with_context(|| format!("{name} does not work"))?;
    }
    leaks::until_processes(&setup.folder, 2 + shared().filter(|server| server.is_child()).count()).await
}

impl Size {
    fn is_long(self) -> bool {
        self.calls >= LONG_RUN
    }
}

impl Soak<'_> {
    async fn call(&self, keys: &[Key]) -> Result<()> {
        let clients: FuturesUnordered<_> = (0..CLIENTS).map(|number| Client::new(self, number, keys).run()).collect();
        clients.count().await;
        self.is_over.set(true);
        Ok(())
    }

    /// The gateway's resident memory, at even steps of the calls.
    async fn sample_memory(&self) -> Result<Vec<f64>> {
        let mut samples = Vec::new();
        loop {
            let due = (self.ledger.calls() * MEMORY_SAMPLES / self.size.calls.max(1)).min(MEMORY_SAMPLES);
            samples.resize(due, usage::resident_megabytes(self.gateway.server.process.id)?);
            if self.is_over.get() {
                return Ok(samples);
            }
            sleep(5 * POLL_INTERVAL).await;
        }
    }
}
