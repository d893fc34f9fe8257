//! Each configured server as its owner is shown it: its entry and how it fares, with no secret in either.

use std::{collections::HashMap, time::Duration};

use serde_json::{Value, json};
use toolbay_config as config;
use toolbay_gateway::{Health, ServerStatus, Trouble};

use crate::{Entry, Hub, LoginStatus, Shown};

const LAST_LINES: usize = 10;

pub struct ServerReport {
    pub name: String,
    pub is_from_metatool: bool,
    pub shown: Shown,
    /// Absent for one that is switched off.
    pub status: Option<ServerStatus>,
    pub login: Option<LoginStatus>,
}

impl Hub {
    pub fn servers(&self) -> Vec<ServerReport> {
        let config = self.config();
        let mut statuses: HashMap<_, _> =
            self.gateway.status().into_iter().map(|one| (one.name.clone(), one)).collect();
        let report = |server: &config::Server| {
            let status = statuses.remove(&server.name);
            let mut shown = self.show(&Entry::Server(server.name.clone()), &config);
            // One that is served alone need not be in the file.
            if let config::Launch::Builtin(builtin) = &server.launch {
                shown.entry["builtin"] = builtin.name().into();
            }
            let login = status.as_ref().and_then(|_| self.login_status(&server.name));
            ServerReport { name: server.name.clone(), is_from_metatool: server.is_from_metatool, shown, status, login }
        };
        config.servers.iter().map(report).collect()
    }

    /// The last lines that it printed, and what toolbay noted about it.
    pub fn server_log(&self, name: &str, count: usize) -> Option<Vec<String>> {
        self.config().server(name).map(|_| self.gateway.log_of(name, count))
    }

    /// What to report of a server that is still starting after `wait`.
    pub(crate) fn slow_start(&self, name: &str, wait: Duration) -> Trouble {
        Trouble::new(format!("has not listed its tools in {} s", wait.as_secs()), self.gateway.log_of(name, LAST_LINES))
    }
}

impl ServerReport {
    pub fn to_json(&self) -> Value {
        let (status, Shown { entry, version }) = (self.status.as_ref(), &self.shown);
        let (state, trouble) = match status.map(|status| &status.health) {
            None => ("disabled", None),
            Some(Health::Idle) => ("idle", None),
            Some(Health::Starting) => ("starting", None),
            Some(Health::Ready) => ("ready", None),
            Some(Health::Failed(trouble)) if trouble.needs_login => ("needsLogin", Some(trouble)),
            Some(Health::Failed(trouble)) => ("failed", Some(trouble)),
        };
        let count = |of: fn(&ServerStatus) -> usize| status.map_or(0, of);
        json!({
            "name": self.name,
            "source": if self.is_from_metatool { "metatool" } else { "config" },
            "entry": entry,
            "version": version,
            "state": state,
            "error": trouble.map(|trouble| &trouble.cause),
            "errorLine": trouble.and_then(Trouble::find_error_line),
            "lastWords": trouble.map_or(&[][..], |trouble| &trouble.last_words),
            "login": self.login.as_ref().map(LoginStatus::to_json),
            "revision": status.and_then(|status| status.revision).map(|revision| revision.as_str()),
            "tools": count(|status| status.tools),
            "prompts": count(|status| status.prompts),
            "resources": count(|status| status.resources),
        })
    }
}
