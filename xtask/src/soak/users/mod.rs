//! The `users` part: several users on servers of every `scope`, and an audit that no data crosses between them.

mod audit;
mod eviction;
mod marker;
pub mod server;
mod workload;

use super::{
    Size,
    gateway::Setup,
    leaks,
    mcp::server::{RemoteServers, Transport},
};
use crate::{e2e::Report, paths, toolbay::Toolbay};
use anyhow::Result;
use audit::Audit;
use futures_util::future::join_all;
use serde_json::{Value, json};
use std::path::Path;
use tokio::time::sleep;
use workload::UserClient;

const SCOPES: [Option<&str>; 4] = [None, Some("shared"), Some("user"), Some("session")];
/// A stateless HTTP server is absent: it has no instances, and no stream for late messages.
const TRANSPORTS: [Transport; 3] = [Transport::Stdio, Transport::StdioStateless, Transport::HttpSse];
/// Its `servers` lists every server except the private ones. The `default` profile has no `servers`.
const TEAM_PROFILE: &str = "team";

struct MockServer {
    name: String,
    scope: Option<&'static str>,
    transport: Transport,
    /// No profile names it, so only the owner may reach it.
    is_private: bool,
}

impl MockServer {
    fn create_all() -> Vec<Self> {
        let create = |label: &str, scope, transport: Transport, is_private| Self {
            name: format!("{label}-{}", transport.get_name()),
            scope,
            transport,
            is_private,
        };
        let mut servers = Vec::new();
        for scope in SCOPES {
            servers.extend(TRANSPORTS.map(|transport| create(scope.unwrap_or("unscoped"), scope, transport, false)));
        }
        servers.push(create("private", None, Transport::Stdio, true));
        servers.push(create("private", Some("shared"), Transport::HttpSse, true));
        servers
    }

    fn is_shared(&self) -> bool {
        self.scope == Some("shared") && !self.is_private
    }

    fn get_tool_name(&self) -> String {
        format!("{}__{}", self.name, server::TOOL_NAME)
    }

    async fn create_entry(&self, remotes: &mut RemoteServers, directory: &Path, event_log: &Path) -> Result<Value> {
        let event_log = event_log.to_string_lossy();
        let owner_marker = marker::format_marker(marker::OWNER, 0, 0);
        let mut args = vec!["stateful-server", &self.name, &event_log];
        args.extend(self.is_shared().then_some("--shared"));
        if self.is_private {
            args.extend(["--initial-marker", &owner_marker]);
        }
        let mut entry = remotes.create_entry(directory, self.transport, &args).await?;
        if let Some(scope) = self.scope {
            entry["scope"] = scope.into();
        }
        Ok(entry)
    }
}

pub async fn run_part(binary: &Path, size: Size, report: &mut Report) -> Result<()> {
    run_scenario(binary, size.user_requests, None, size.seed, report).await?;
    run_scenario(binary, size.user_requests / 4, Some(eviction::COPY_LIMIT), size.seed, report).await
}

/// `copy_limit` is the value of `limits.copies`, or `None` for its default.
async fn run_scenario(
    binary: &Path,
    request_count: usize,
    copy_limit: Option<usize>,
    seed: u64,
    report: &mut Report,
) -> Result<()> {
    let directory = paths::fresh_run(if copy_limit.is_some() { "soak-users-eviction" } else { "soak-users" })?;
    let label = copy_limit.map_or("users".into(), |limit| format!("users, with `copies` {limit}"));
    let mut record = |check: &str, outcome| report.record(&format!("{label}: {check}"), outcome);
    let event_log = directory.join("events.jsonl");
    let servers = MockServer::create_all();
    let mut remotes = RemoteServers::default();
    let mut entries = json!({});
    for server in &servers {
        entries[&server.name] = server.create_entry(&mut remotes, &directory, &event_log).await?;
    }
    let team_servers: Vec<_> = servers.iter().filter(|server| !server.is_private).map(|server| &server.name).collect();
    let toolbay = Toolbay::new(binary, &directory, &entries)?
        .with("profiles", &json!({ TEAM_PROFILE: { "servers": team_servers } }))?
        .with("limits", &copy_limit.map_or(json!({}), |limit| json!({ "copies": limit })))?;
    let setup = Setup::new(toolbay, &directory).await?;
    let gateway = setup.start().await?;
    let clients = UserClient::connect_all(&setup.toolbay, gateway.server.port, &servers).await?;

    workload::overlap_late_messages(&clients, &servers).await?;
    if copy_limit.is_some() {
        record("the least recently used idle instance is stopped", eviction::check_eviction(&clients, &servers).await);
    }
    let requests_per_client = request_count.div_ceil(clients.len());
    let workloads = clients.iter().map(|client| client.run_workload(requests_per_client, copy_limit.is_some(), seed));
    record("each request gets its own response", join_all(workloads).await.into_iter().collect());
    let probes = join_all(clients.iter().map(|client| client.check_unreachable(&servers))).await;
    record("a server that the profile does not name is unreachable", probes.into_iter().collect());
    sleep(2 * workload::MAX_LATE_DELAY).await;
    gateway.stop().await?;
    record("no process outlives toolbay", leaks::until_processes(&setup.folder, 0).await);

    let audit = Audit::load(&event_log, &servers, &clients).await?;
    record("no client receives a marker of another user", audit.check_transcripts());
    record("each elicitation is answered by the user who caused it", audit.check_elicitation_answers());
    record("each unshared instance serves one user, or one session", audit.check_instances());
    // The shorter eviction scenario may stop an instance before it sends its late messages.
    if copy_limit.is_none() {
        record("late messages were sent, and users receive their own data", audit.check_coverage());
    }
    println!("        {} requests; {}", requests_per_client * clients.len(), audit.format_summary());
    Ok(())
}
