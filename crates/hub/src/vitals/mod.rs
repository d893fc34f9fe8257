//! What probes and scrapers are told of this process.

mod metrics;

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use futures_util::future::BoxFuture;
use tokio::{sync::Mutex, time::timeout};
use toolbay_gateway::Vitals;
use toolbay_store::KeyDigest;

use self::metrics::Metrics;
use crate::Hub;

/// A variable and not a key, so that scraping goes on while the database is down.
const TOKEN_VARIABLE: &str = "TOOLBAY_METRICS_TOKEN";
const SHORTEST_TOKEN: usize = 16;
/// Kubernetes gives a probe one second.
const ANSWER_TIME: Duration = Duration::from_millis(500);
/// Anyone may probe, and must not load the database by it.
const FINDING_TIME: Duration = Duration::from_secs(1);

struct HubVitals {
    hub: Hub,
    scrapers_token: Option<KeyDigest>,
    /// Whether the database answered, and when that was found.
    finding: Mutex<Option<(bool, Instant)>>,
}

impl Hub {
    pub fn vitals(&self) -> Result<Box<dyn Vitals>> {
        let token = std::env::var_os(TOKEN_VARIABLE).unwrap_or_default();
        let token = token.to_string_lossy();
        let token = Some(token.trim()).filter(|token| !token.is_empty());
        ensure!(
            token.is_none_or(|token| token.len() >= SHORTEST_TOKEN && token.is_ascii()),
            "{TOKEN_VARIABLE} must have at least {SHORTEST_TOKEN} characters, all ASCII\nhint: `openssl rand -hex 16` makes one"
        );
        Ok(Box::new(HubVitals {
            hub: self.clone(),
            scrapers_token: token.map(KeyDigest::of),
            finding: Mutex::default(),
        }))
    }
}

impl Vitals for HubVitals {
    fn has_database(&self) -> BoxFuture<'_, bool> {
        Box::pin(async {
            let mut finding = self.finding.lock().await;
            if let Some((is_up, _)) = finding.filter(|(_, found_at)| found_at.elapsed() < FINDING_TIME) {
                return is_up;
            }
            let is_up = matches!(timeout(ANSWER_TIME, self.hub.store.is_reachable()).await, Ok(Ok(())));
            *finding = Some((is_up, Instant::now()));
            is_up
        })
    }

    fn get_database_fault(&self) -> Option<String> {
        self.hub.store.get_file_change().map(|change| change.to_string())
    }

    fn metrics(&self) -> BoxFuture<'_, String> {
        Box::pin(async {
            let (has_database, hub) = (self.has_database().await, &self.hub);
            let waiting_approvals = hub.own_approvals().borrow().len();
            let unlogged_calls = hub.call_writer.queue.lost();
            Metrics { readings: hub.gateway.readings(), has_database, waiting_approvals, unlogged_calls }.into_text()
        })
    }

    fn is_scraper(&self, token: &str) -> bool {
        self.scrapers_token == Some(KeyDigest::of(token))
    }
}
