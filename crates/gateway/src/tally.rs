//! Counts for the metrics, kept in memory. No label is a client's to choose, so their number is bounded.

use std::{collections::BTreeMap, time::Duration};

use foldhash::HashMap;

use crate::{Gateway, Health, Outcome};

/// The upper bounds of the histogram of durations, in seconds.
pub const DURATION_BOUNDS: [f64; 16] =
    [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0, 30.0, 60.0, 300.0];
/// A server may keep inventing tools. Those beyond this many are counted under no name.
const MOST_NAMES: usize = 500;

/// In the order of [`Outcome::ALL`].
type ByOutcome = [u64; Outcome::ALL.len()];

/// One server's, with all its copies, and across edits of it.
#[derive(Clone, Debug, Default)]
pub struct ServerTally {
    /// By tool or prompt. Resources, and names that the server does not have, are under the empty name.
    pub calls: HashMap<String, ByOutcome>,
    /// For each of [`DURATION_BOUNDS`], and then for what is beyond them.
    pub durations: [u64; DURATION_BOUNDS.len() + 1],
    pub seconds: f64,
    pub restarts: u64,
}

#[derive(Clone, Debug, Default)]
pub struct GatewayTally {
    /// The calls that reached no server.
    pub unrouted: ServerTally,
    pub approved: u64,
    pub refused: u64,
    /// The HTTP requests that were turned away, by status.
    pub refusals: BTreeMap<u16, u64>,
}

/// All of it at one moment.
#[derive(Debug)]
pub struct Readings {
    pub servers: Vec<(String, Health, ServerTally)>,
    pub gateway: GatewayTally,
    pub sessions: usize,
    pub requests_in_flight: usize,
    pub is_draining: bool,
}

impl ServerTally {
    pub(crate) fn count(&mut self, name: &str, outcome: Outcome, took: Duration) {
        let seconds = took.as_secs_f64();
        self.seconds += seconds;
        self.durations[DURATION_BOUNDS.partition_point(|bound| *bound < seconds)] += 1;
        let name = if self.calls.len() < MOST_NAMES || self.calls.contains_key(name) { name } else { "" };
        match self.calls.get_mut(name) {
            Some(counts) => counts[outcome as usize] += 1,
            None => self.calls.entry(name.into()).or_default()[outcome as usize] += 1,
        }
    }
}

impl Gateway {
    pub fn readings(&self) -> Readings {
        let servers = self.servers();
        let servers = servers.iter().map(|one| (one.name().clone(), one.base.health(), one.base.tally.lock().clone()));
        let (servers, gateway) = (servers.collect(), self.context.tally.lock().clone());
        let (sessions, requests_in_flight) = (self.context.client_sessions.count(), self.requests.count());
        Readings { servers, gateway, sessions, requests_in_flight, is_draining: self.is_draining() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_server_that_keeps_inventing_tools_has_a_bounded_number_of_names_and_loses_no_call() {
        let mut tally = ServerTally::default();
        (0..2 * MOST_NAMES).for_each(|number| tally.count(&number.to_string(), Outcome::Ok, Duration::from_secs(1)));
        assert_eq!(tally.calls.len(), MOST_NAMES + 1);
        assert_eq!(tally.calls[""][Outcome::Ok as usize], MOST_NAMES as u64);
        assert_eq!((DURATION_BOUNDS[9], tally.durations[9]), (1.0, 2 * MOST_NAMES as u64));
    }
}
