//! Gives each server its prefix. That depends on the others', and for a self-named server on what it says of itself.

use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use crate::{
    catalog::{Kind, Namer},
    context::Context,
    upstream::Server,
};

/// The servers that share one space of names. It keeps none from retiring.
#[derive(Default)]
pub struct Roster(Mutex<Vec<Weak<Server>>>);

impl Roster {
    /// Returns the names of those whose tools are now named otherwise.
    pub fn replace(&self, servers: &[Arc<Server>]) -> Vec<String> {
        *self.0.lock() = servers.iter().map(Arc::downgrade).collect();
        self.name_apart().iter().map(|server| server.name().clone()).collect()
    }

    pub fn get_servers(&self) -> Vec<Arc<Server>> {
        self.0.lock().iter().filter_map(Weak::upgrade).collect()
    }

    fn name_apart(&self) -> Vec<Arc<Server>> {
        let servers = self.get_servers();
        let prefixes = prefixes_of(&servers);
        let renamed = servers.into_iter().zip(&prefixes).filter(|(server, prefix)| {
            let namer = if server.settings.is_self_named { Namer::inherited } else { Namer::new };
            let namer = if server.settings.is_bridged { Namer::verbatim } else { namer };
            server.set_namer(namer(server.name(), prefix, &prefixes))
        });
        renamed.map(|(server, _)| server).collect()
    }
}

impl Context {
    /// For when a self-named server has introduced itself.
    pub fn rename_servers(&self) {
        let renamed = self.roster.name_apart();
        self.outdate_views();
        for kind in [Kind::Tools, Kind::Prompts] {
            let listed: Vec<_> = renamed.iter().filter(|server| server.base.offer().list(kind).len() > 0).collect();
            self.listeners.announce(kind, |client| listed.iter().any(|one| client.lists(kind, one.name())));
        }
    }
}

/// In a clash no self-named server keeps the prefix, so that which one a name means never depends on their order.
fn prefixes_of(servers: &[Arc<Server>]) -> Vec<String> {
    let wanted: Vec<_> =
        servers.iter().map(|one| one.own_prefix().unwrap_or_else(|| one.settings.prefix.clone())).collect();
    let is_contested = |prefix: &String| wanted.iter().filter(|other| *other == prefix).count() > 1;
    let settle = |(server, prefix): (&Arc<Server>, &String)| match server.settings.is_self_named && is_contested(prefix)
    {
        true => server.settings.prefix.clone(),
        false => prefix.clone(),
    };
    servers.iter().zip(&wanted).map(settle).collect()
}
