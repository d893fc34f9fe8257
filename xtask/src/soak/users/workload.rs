//! The clients of each user, and the requests that they make.

use super::{
    MockServer, TEAM_PROFILE,
    marker::{OWNER, format_marker},
    server::{Arguments, format_state_uri},
};
use crate::{
    soak::mcp::client::{Client, ClientKind, ClientOptions, Response},
    toolbay::Toolbay,
};
use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use futures_util::future::try_join_all;
use serde_json::json;
use std::{cell::Cell, time::Duration};

pub const TEAM_USERS: [&str; 3] = ["ann", "bob", "cat"];
/// Has the `default` profile, which names no server.
const GUEST: &str = "guest";
pub const MAX_LATE_DELAY: Duration = Duration::from_millis(300);
const MIN_LATE_DELAY: Duration = Duration::from_millis(20);
const MAX_RESPONSE_DELAY: Duration = Duration::from_millis(100);

pub struct UserClient<'a> {
    pub user: &'static str,
    pub kind: ClientKind,
    pub client: Client,
    index: usize,
    reachable_servers: Vec<&'a MockServer>,
    call_count: Cell<usize>,
}

impl<'a> UserClient<'a> {
    /// Connects a client of each kind for each user. Each has its own key, which is a stateless client's session.
    pub async fn connect_all(toolbay: &Toolbay, port: u16, servers: &'a [MockServer]) -> Result<Vec<Self>> {
        let mut clients = Vec::new();
        for user in [OWNER].into_iter().chain(TEAM_USERS).chain([GUEST]) {
            let key_flags: &[&str] = match user {
                OWNER => &[],
                GUEST => &["--user", user],
                _ => &["--user", user, "--profile", TEAM_PROFILE],
            };
            let is_reachable = |server: &&MockServer| user == OWNER || (user != GUEST && !server.is_private);
            for kind in ClientKind::ALL {
                let index = clients.len();
                let options = ClientOptions {
                    elicitation_answer: format_marker(user, index, 0),
                    ..ClientOptions::new(kind, port, &toolbay.create_key_with(key_flags).await?)
                };
                let client = Client::connect(options).await?;
                let reachable_servers = servers.iter().filter(is_reachable).collect();
                clients.push(Self { user, kind, client, index, reachable_servers, call_count: Cell::new(0) });
            }
        }
        Ok(clients)
    }

    /// Calls `server` with a new marker, and returns that marker with the response.
    pub async fn call_server(&self, server: &MockServer, arguments: Arguments) -> Result<(String, Response)> {
        self.call_count.update(|count| count + 1);
        let marker = format_marker(self.user, self.index, self.call_count.get());
        let arguments = json!(Arguments { marker: marker.clone(), ..arguments });
        let response = self.client.call_tool(&server.get_tool_name(), arguments, true).await;
        let response = response.with_context(|| format!("call {marker} to {}", server.name))?;
        Ok((marker, response))
    }

    /// With `allows_copy_limit`, an error that names `limits.copies` is a valid response: every instance was busy.
    pub async fn run_workload(&self, request_count: usize, allows_copy_limit: bool, seed: u64) -> Result<()> {
        let mut random = Rng::with_seed(seed.wrapping_mul(1000).wrapping_add(self.index as u64));
        for _ in 0..request_count {
            let server = random.choice(&self.reachable_servers);
            let (method, params) = match (random.u8(..20), server) {
                (0, _) => ("tools/list", json!({})),
                (1, _) | (_, None) => ("resources/list", json!({})),
                (2, Some(server)) => ("resources/read", json!({ "uri": format_state_uri(&server.name) })),
                (_, Some(server)) => {
                    self.make_random_call(server, allows_copy_limit, &mut random).await?;
                    continue;
                }
            };
            let response = self.client.send_request(method, params).await?;
            let is_valid = response.get_text().is_ok() || (allows_copy_limit && is_copy_limit_error(&response));
            ensure!(is_valid, "{method} of {} failed: {:.300}", self.user, response.message.to_string());
        }
        Ok(())
    }

    async fn make_random_call(&self, server: &MockServer, allows_copy_limit: bool, random: &mut Rng) -> Result<()> {
        let fails = random.u8(..10) == 0;
        let arguments = Arguments {
            response_delay: MAX_RESPONSE_DELAY.mul_f64(random.f64()),
            late_delay: Some(MIN_LATE_DELAY + (MAX_LATE_DELAY - MIN_LATE_DELAY).mul_f64(random.f64())),
            elicits: random.u8(..5) == 0,
            fails,
            ..Arguments::default()
        };
        let (marker, response) = self.call_server(server, arguments).await?;
        let (Ok(text) | Err(text)) = response.get_text();
        let is_own_response = text.contains(&format!(" {marker}:")) && response.get_text().is_err() == fails;
        ensure!(
            is_own_response || (allows_copy_limit && is_copy_limit_error(&response)),
            "call {marker} to {} received {:.300}",
            server.name,
            response.message.to_string()
        );
        Ok(())
    }

    /// Checks that the servers outside this client's profile are not listed, and cannot be called or read.
    pub async fn check_unreachable(&self, servers: &[MockServer]) -> Result<()> {
        let user = self.user;
        let mut lists = String::new();
        for method in ["tools/list", "resources/list"] {
            lists += &self.client.send_request(method, json!({})).await?.message.to_string();
        }
        for server @ MockServer { name, .. } in servers {
            let uri = format_state_uri(name);
            if self.reachable_servers.iter().any(|reachable| reachable.name == *name) {
                ensure!(lists.contains(&server.get_tool_name()), "{name} is not listed for {user}");
                continue;
            }
            let (_, response) = self.call_server(server, Arguments::default()).await?;
            ensure!(response.get_text().is_err(), "{user} called {name}");
            let response = self.client.send_request("resources/read", json!({ "uri": uri })).await?;
            ensure!(response.get_text().is_err(), "{user} read {uri}");
            ensure!(!lists.contains(&server.get_tool_name()) && !lists.contains(&uri), "{name} is listed for {user}");
        }
        Ok(())
    }
}

/// Returns one client of each team user, each of a different kind.
pub fn select_team_clients<'a>(clients: &'a [UserClient<'a>]) -> Result<[&'a UserClient<'a>; 3]> {
    let [first, second, third] = [0, 1, 2].map(|index| {
        let (user, kind) = (TEAM_USERS[index], ClientKind::ALL[index]);
        let client = clients.iter().find(|client| client.user == user && client.kind == kind);
        client.with_context(|| format!("{user} has no {kind:?} client"))
    });
    Ok([first?, second?, third?])
}

/// On each shared server, makes one user's late messages arrive while only another user has a call in flight.
pub async fn overlap_late_messages(clients: &[UserClient<'_>], servers: &[MockServer]) -> Result<()> {
    let [first_client, _, second_client] = select_team_clients(clients)?;
    let overlap_calls = async |server| {
        first_client
            .call_server(server, Arguments { late_delay: Some(MAX_LATE_DELAY), ..Arguments::default() })
            .await?;
        second_client
            .call_server(server, Arguments { response_delay: 2 * MAX_LATE_DELAY, ..Arguments::default() })
            .await
    };
    try_join_all(servers.iter().filter(|server| server.is_shared()).map(overlap_calls)).await.map(drop)
}

fn is_copy_limit_error(response: &Response) -> bool {
    response.get_text().is_err_and(|error| error.contains("limits.copies"))
}
