//! Gives a command a running hub, and stops every server when the command or a signal ends it.

use std::{pin::Pin, process::ExitCode, sync::Arc, time::Duration};

use anyhow::Result;
use tokio::time::{sleep, timeout};
use toolbay_gateway::Gateway;
use toolbay_hub::{Config, Home, Hub, Narrow};

use crate::signals::StopRequests;

/// What a shell reports for a command that Ctrl-C has stopped.
pub const INTERRUPTED: u8 = 130;
/// Each server takes three descriptors and each client one or two, and macOS starts us with 256.
const OPEN_FILES: u64 = 65_536;
/// Under steady large traffic, memory is reused for this long before it is returned.
const MEMORY_RETURN_DELAY: Duration = Duration::from_secs(3);
/// By then, idle connections to servers have closed and idle blocking threads have exited, which frees more.
const IDLE_RESOURCE_TIMEOUT: Duration = Duration::from_secs(12);

#[derive(Clone, Copy, PartialEq)]
pub enum OnSignal {
    /// A signal is how a server is meant to be stopped.
    Succeed,
    /// Succeed, but on SIGTERM first give the calls in flight this long. The command ends when they are done.
    Drain(Duration),
    Fail,
    /// Fail, but for Ctrl-C, which the command handles.
    LeaveCtrlC,
}

pub async fn with_hub(
    home: &Home,
    narrow: impl Fn(Config) -> Config + Send + Sync + 'static,
    on_signal: OnSignal,
    command: impl AsyncFnOnce(&Hub) -> Result<ExitCode>,
) -> Result<ExitCode> {
    let hub = open(home, Box::new(narrow), None).await?;
    host(&hub, on_signal, Box::pin(command(&hub))).await
}

/// `own_port` is as for [`Hub::join_metatool`].
pub async fn open(home: &Home, narrow: Narrow, own_port: Option<u16>) -> Result<Hub> {
    let _keeps_the_old_limit = rlimit::increase_nofile_limit(OPEN_FILES);
    let hub = Hub::open(home, narrow, &std::env::current_exe()?).await?;
    tokio::spawn(return_freed_memory(hub.gateway.clone()));
    hub.join_metatool(own_port).await?;
    if hub.gateway.status().is_empty() && !hub.lacks_metatool_list() {
        let place = home.config_place();
        tracing::warn!("there are no servers: `toolbay import` or `toolbay add` puts some in {place}");
    }
    Ok(hub)
}

/// The allocator returns freed pages only during later allocations, of which an idle gateway makes none.
async fn return_freed_memory(gateway: Arc<Gateway>) {
    loop {
        gateway.wait_for_freed_memory().await;
        loop {
            sleep(MEMORY_RETURN_DELAY).await;
            collect_free_pages().await;
            if timeout(IDLE_RESOURCE_TIMEOUT, gateway.wait_for_freed_memory()).await.is_err() {
                break;
            }
        }
        collect_free_pages().await;
    }
}

async fn collect_free_pages() {
    // Another thread does the slow unmapping. Only this one can collect its own pages.
    let _cannot_fail = tokio::task::spawn_blocking(|| mimalloc::collect(true)).await;
    mimalloc::collect(true);
}

pub async fn host(
    hub: &Hub,
    on_signal: OnSignal,
    mut command: Pin<Box<dyn Future<Output = Result<ExitCode>> + '_>>,
) -> Result<ExitCode> {
    let mut stop_requests =
        if on_signal == OnSignal::LeaveCtrlC { StopRequests::terminations() } else { StopRequests::listen() }?;
    let outcome = tokio::select! {
        outcome = &mut command => outcome,
        is_sigterm = stop_requests.next_is_sigterm() => match on_signal {
            OnSignal::Drain(time) if is_sigterm => tokio::select! {
                outcome = drain(hub, time, &mut command) => outcome,
                () = stop_requests.next() => return Ok(ExitCode::SUCCESS),
            },
            OnSignal::Succeed | OnSignal::Drain(_) => Ok(ExitCode::SUCCESS),
            OnSignal::Fail | OnSignal::LeaveCtrlC => Ok(ExitCode::from(INTERRUPTED)),
        },
    };
    drop(command);
    // Asked again, we leave the servers to the watchdog.
    tokio::select! {
        () = hub.clone().close() => {}
        () = stop_requests.next() => {}
    }
    outcome
}

async fn drain(hub: &Hub, time: Duration, command: impl Future<Output = Result<ExitCode>>) -> Result<ExitCode> {
    tracing::info!("stopping: calls in flight have {} s to finish, and another signal ends them", time.as_secs());
    hub.gateway.drain();
    timeout(time, command).await.unwrap_or_else(|_| {
        tracing::warn!("the time is up, and any call that is left fails (--drain-seconds)");
        Ok(ExitCode::SUCCESS)
    })
}
