//! The `memory` part: large arguments and slow readers of large results, under `RLIMIT_DATA`.

mod large_calls;
mod small_calls;

use super::{
    Size,
    gateway::{Gateway, Setup},
    mcp::{
        server::{RemoteServers, Transport},
        worker,
    },
};
use crate::{
    e2e::Report,
    measuring::{
        figures::{median, megabytes, milliseconds, percentile},
        usage,
    },
    paths,
    process::POLL_INTERVAL,
    team::marks,
    toolbay::Toolbay,
};
use anyhow::{Result, bail, ensure};
use clap::ValueEnum;
use large_calls::LargeCalls;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use serde_json::json;
use small_calls::SmallCalls;
use std::{
    path::Path,
    time::{Duration, Instant},
};
use tokio::time::sleep;

const DATA_LIMIT_BYTES: u64 = 2_000_000_000;
const DEFAULT_BUFFER_BYTES: usize = 512 << 20;
/// Detects only a hang: a debug build takes minutes to process the full load.
const REQUEST_TIMEOUT: Duration = Duration::from_mins(15);
const RELEASE_TIMEOUT: Duration = Duration::from_secs(30);
const MAX_FINAL_MEGABYTES: f64 = 80.0;
/// Applies instead of `MAX_FINAL_MEGABYTES` if it allows more, as for a debug build with its larger code.
const MAX_RETAINED_MEGABYTES: f64 = 40.0;
/// The text of a result without a payload.
const SMALL_RESULT: &str = "done";

pub async fn run_part(binary: &Path, size: Size, report: &mut Report) -> Result<()> {
    // Each large call holds a socket here, and one in its server.
    let open_files = getrlimit(Resource::Nofile);
    setrlimit(Resource::Nofile, Rlimit { current: open_files.maximum, ..open_files })?;

    let directory = paths::fresh_run("soak-memory")?;
    let call_log = directory.join("calls.txt");
    let role_args = ["worker", &call_log.to_string_lossy(), "--identity", SMALL_RESULT];
    let mut remotes = RemoteServers::default();
    let mut entries = json!({});
    for transport in Transport::value_variants() {
        entries[transport.get_name()] = remotes.create_entry(&directory, *transport, &role_args).await?;
    }
    let mut toolbay = Toolbay::new(binary, &directory, &entries)?.with_data_limit(DATA_LIMIT_BYTES);
    if let Some(buffer_bytes) = size.buffer_bytes {
        toolbay = toolbay.with("limits", &json!({ "bufferBytes": buffer_bytes }))?;
    }
    let setup = Setup::new(toolbay, &directory).await?;
    let mut gateway = setup.start().await?;
    let (port, process_id) = (gateway.server.port, gateway.server.process.id);
    let buffer_bytes = size.buffer_bytes.unwrap_or(DEFAULT_BUFFER_BYTES);
    let scale = buffer_bytes as f64 / DEFAULT_BUFFER_BYTES as f64;
    let large_calls = LargeCalls::connect(&setup.toolbay, port, size, scale).await?;
    let small_calls = SmallCalls::start(port, &setup.toolbay.create_key().await?).await?;
    let initial_megabytes = usage::resident_megabytes(process_id)?;

    let start_time = Instant::now();
    let outcomes = large_calls.run_all().await;
    let load_duration = start_time.elapsed();
    let latencies = small_calls.stop().await;

    println!("{}\n{} large calls in {load_duration:.0?}", outcomes.format_table(), outcomes.get_count());
    let liveness = check_running(&mut gateway).await;
    let is_running = liveness.is_ok();
    report.record("memory: the gateway stays up", liveness);
    let latencies = latencies.map(|seconds| {
        let [median, maximum] = [median(seconds.clone()), percentile(seconds.clone(), 100)].map(milliseconds);
        println!("{} small calls: median latency {median}, maximum {maximum}", seconds.len());
    });
    report.record("memory: every small call is answered", latencies);
    report.record(
        "memory: each large call has an intact result, or names `limits.bufferBytes`",
        outcomes.check_responses(),
    );
    report.record(
        "memory: a large call runs once, or not at all after a 503",
        outcomes.check_runs(&marks::count(&call_log)?),
    );
    if !is_running {
        return Ok(());
    }
    let peak_megabytes = usage::peak_megabytes(process_id)?;
    println!("RSS was {} before the load, and {} at its peak", megabytes(initial_megabytes), megabytes(peak_megabytes));
    let final_limit = MAX_FINAL_MEGABYTES.max(initial_megabytes + MAX_RETAINED_MEGABYTES);
    report.record(
        "memory: peak RSS is bounded by `limits.bufferBytes`",
        check_peak(peak_megabytes, final_limit, buffer_bytes),
    );
    report.record("memory: RSS falls after the load", wait_for_release(process_id, final_limit).await);
    gateway.stop().await
}

fn format_tool_name(transport: Transport) -> String {
    format!("{}__{}", transport.get_name(), worker::TOOL_NAME)
}

async fn check_running(gateway: &mut Gateway) -> Result<()> {
    if let Some(status) = gateway.server.process.leader.try_wait()? {
        bail!("toolbay exited with {status}");
    }
    gateway.get("/api/state").await.map(drop)
}

/// Allows half of `buffer_bytes` again, for allocator fragmentation and the buffers of each connection.
fn check_peak(peak_megabytes: f64, idle_megabytes: f64, buffer_bytes: usize) -> Result<()> {
    let limit = idle_megabytes + 1.5 * buffer_bytes as f64 / 1e6;
    ensure!(peak_megabytes <= limit, "peak RSS was {}, limit {}", megabytes(peak_megabytes), megabytes(limit));
    Ok(())
}

/// The clients are still connected, as idle clients would be.
async fn wait_for_release(process_id: u32, limit_megabytes: f64) -> Result<()> {
    let start_time = Instant::now();
    loop {
        let resident = usage::resident_megabytes(process_id)?;
        let summary = format!("RSS is {} after {:.1?}", megabytes(resident), start_time.elapsed());
        if resident < limit_megabytes {
            println!("{summary}");
            return Ok(());
        }
        ensure!(start_time.elapsed() < RELEASE_TIMEOUT, "{summary}, limit {}", megabytes(limit_megabytes));
        sleep(5 * POLL_INTERVAL).await;
    }
}
