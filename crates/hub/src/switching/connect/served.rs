//! Which of a client's own servers toolbay really serves it, so that their entries can go.

use std::{path::Path, time::Duration};

use anyhow::Result;
use toolbay_config::{
    Config,
    clients::{Found, Place, is_off, is_same_server, offers_more},
};

use super::Connection;
use crate::{
    Members,
    switching::{Tried, entries_of, is_in_profile, served_in, survey::Survey, trial::try_servers},
};

const START_WAIT: Duration = Duration::from_secs(15);

impl Connection {
    /// Starts the profile's servers once.
    pub async fn try_servers(&self, running: &Path) -> Result<Vec<Tried>> {
        let profile = self.profile.clone();
        let narrow = move |mut config: Config| {
            let is_in: Vec<_> =
                config.servers.iter().map(|server| is_in_profile(&config, &profile, &server.name)).collect();
            config.servers.iter_mut().zip(is_in).for_each(|(server, is_in)| server.disabled |= !is_in);
            config
        };
        try_servers(&self.home, Box::new(narrow), running, &self.profile, START_WAIT).await
    }

    /// Each of the client's other entries, with why it has to stay unless toolbay serves it.
    pub async fn verdicts(&self, tried: &[Tried]) -> Vec<(Place, Option<String>)> {
        let servers = Survey::of(&self.file, &self.home, &self.machine).await.servers;
        let verdict = |(place, _): (Place, _)| {
            let why =
                servers.iter().filter(|found| found.place == place).find_map(|found| self.why_not_served(found, tried));
            (place, why)
        };
        self.file.entries().into_iter().filter(|(place, _)| *place != self.place).map(verdict).collect()
    }

    fn why_not_served(&self, found: &Found, tried: &[Tried]) -> Option<String> {
        let theirs = match &found.server {
            Ok(theirs) => theirs,
            Err(why) => return Some(why.clone()),
        };
        if let Some(rule) = &found.untranslated_rule {
            let is_served = served_in(&self.config, &self.profile).iter().any(|(_, ours)| is_same_server(theirs, ours));
            let warning = ". toolbay serves it too, without that rule: use a --profile that omits it";
            return Some(format!("{rule}{}", if is_served { warning } else { "" }));
        }
        let why_not = |(name, ours): &(String, Members)| {
            Some(match tried.iter().find(|one| one.name == *name) {
                None if is_in_profile(&self.config, &self.profile, name) => "it is switched off in toolbay".into(),
                None => format!("it is not in the profile `{}`", self.profile),
                Some(Tried { trouble: Some(trouble), .. }) => {
                    format!("in toolbay it {}", trouble.lines().next().unwrap_or_default())
                }
                Some(Tried { is_denied: true, .. }) => format!("the profile `{}` denies all its tools", self.profile),
                _ if offers_more(ours, theirs) => {
                    "toolbay offers tools of it that are hidden here, or that need approval here".into()
                }
                _ if is_off(theirs) => "it is disabled here, and enabled in toolbay".into(),
                _ if !self.own_entry().withheld_variables(ours).is_empty() => {
                    "toolbay would not get its variables".into()
                }
                _ => return None,
            })
        };
        let reasons =
            entries_of(&self.config).iter().filter(|(_, ours)| is_same_server(theirs, ours)).map(why_not).min();
        reasons.unwrap_or_else(|| Some("it is not imported (`toolbay import` does that)".into()))
    }
}
