//! Progress of the gateway's own making, which keeps a client from giving up on a call that waits.

use std::time::Duration;

use serde_json::Value;
use tokio::{
    sync::watch,
    time::{sleep, timeout},
};
use toolbay_wire::{Method, Object, meta};

use crate::call::Recipient;

const PAUSE: Duration = Duration::from_secs(2);
/// Progress must rise. Ours does so in steps too small to overtake what a server goes on to report.
const STEP: f64 = 1e-6;

impl Recipient {
    /// Runs `work`, and says `message` at once and then every so often, if the client asked for progress.
    pub async fn reporting<T>(&mut self, message: &str, work: impl Future<Output = T>) -> T {
        let mut work = std::pin::pin!(work);
        loop {
            self.report(None, message);
            if let Ok(outcome) = timeout(PAUSE, &mut work).await {
                return outcome;
            }
        }
    }

    /// Runs a built-in's work and passes on its reports. Of work that is slow and silent, it says that it goes on.
    pub async fn relaying<T>(
        &mut self,
        mut reports: watch::Receiver<Option<(f64, String)>>,
        work: impl Future<Output = T>,
    ) -> T {
        let mut work = std::pin::pin!(work);
        loop {
            let outcome = tokio::select! {
                biased;
                outcome = &mut work => Some(outcome),
                Ok(()) = reports.changed() => None,
                () = sleep(PAUSE) => None,
            };
            match (reports.borrow_and_update().clone(), &outcome) {
                (Some((percent, message)), _) => self.report(Some(percent), &message),
                (None, None) => self.report(None, "Running"),
                (None, Some(_)) => {}
            }
            if let Some(outcome) = outcome {
                return outcome;
            }
        }
    }

    /// Whether a server's report would set the client's progress back.
    pub fn is_past(&self, report: &Object) -> bool {
        let progress = || report.get("progress")?.as_number::<f64>();
        self.own_progress > 0.0 && progress().is_some_and(|progress| progress <= self.own_progress)
    }

    fn report(&mut self, percent: Option<f64>, message: &str) {
        let Some(token) = self.progress_token.clone().filter(|_| self.own_progress < 100.0) else { return };
        self.own_progress = (self.own_progress + STEP).max(percent.unwrap_or(0.0));
        let mut report =
            Object::new().with(meta::PROGRESS_TOKEN, token).with("progress", Value::from(self.own_progress));
        if percent.is_some() {
            report.set("total", 100);
        }
        self.notify(Method::Progress, report.with("message", message));
    }
}
