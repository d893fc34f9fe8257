//! Checks which instance is stopped when three users call a server that `limits.copies` limits to two.

use super::{
    MockServer,
    server::Arguments,
    workload::{UserClient, select_team_clients},
};
use crate::process::eventually;
use anyhow::{Context, Result, anyhow, ensure};
use futures_util::future::try_join_all;
use std::{path::Path, time::Duration};
use tokio::time::sleep;

pub const COPY_LIMIT: usize = 2;
const LONG_CALL_DURATION: Duration = Duration::from_secs(2);

pub async fn check_eviction(clients: &[UserClient<'_>], servers: &[MockServer]) -> Result<()> {
    let [ann, bob, cat] = select_team_clients(clients)?;
    let check_server = async |server: &MockServer| {
        let outcome = check_server(ann, bob, cat, server).await;
        outcome.with_context(|| format!("server {}", server.name))
    };
    let unshared_servers = servers.iter().filter(|server| !server.is_shared() && !server.is_private);
    try_join_all(unshared_servers.map(check_server)).await.map(drop)
}

async fn check_server(
    ann: &UserClient<'_>,
    bob: &UserClient<'_>,
    cat: &UserClient<'_>,
    server: &MockServer,
) -> Result<()> {
    let call = async |client| get_instance_id(client, server, Duration::ZERO).await;
    let ann_instance = call(ann).await?;
    let bob_instance = call(bob).await?;
    ensure!(ann_instance != bob_instance, "ann and bob share instance {ann_instance}");
    call(ann).await?;
    call(cat).await?;
    ensure!(call(ann).await? == ann_instance, "ann's instance was stopped, although bob's was less recently used");
    if !server.transport.is_stdio() {
        ensure!(call(bob).await? == bob_instance, "a remote session was counted against `limits.copies`");
        return Ok(());
    }
    let process_directory = Path::new("/proc").join(bob_instance.split('/').next().unwrap_or_default());
    eventually(async || {
        ensure!(!process_directory.exists(), "bob's instance {bob_instance} still runs beyond `limits.copies`");
        Ok(())
    })
    .await?;

    // Ann's instance becomes the least recently used, but is not idle.
    let replace_other_instance = async {
        sleep(LONG_CALL_DURATION / 10).await;
        call(cat).await?;
        call(bob).await
    };
    let (instance, _) = tokio::try_join!(get_instance_id(ann, server, LONG_CALL_DURATION), replace_other_instance)?;
    ensure!(instance == ann_instance, "ann's call ran on {instance}, expected {ann_instance}");
    Ok(())
}

async fn get_instance_id(client: &UserClient<'_>, server: &MockServer, response_delay: Duration) -> Result<String> {
    let (marker, response) = client.call_server(server, Arguments { response_delay, ..Arguments::default() }).await?;
    let text = response.get_text().map_err(|error| anyhow!("call {marker} failed: {error}"))?;
    Ok(text.split(' ').next().unwrap_or_default().into())
}
