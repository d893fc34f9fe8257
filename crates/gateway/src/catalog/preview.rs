//! What settings that are not in effect would do to the tools listed so far, for a warning before they are saved.

use std::sync::Arc;

use foldhash::HashMap;

use super::{Namer, View, pattern::Pattern, rules::Rules};
use crate::{Gateway, ProfileSettings};

impl Gateway {
    /// Returns the tool names and patterns in `settings` that match no tool.
    pub fn find_unmatched_rules(&self, settings: &ProfileSettings) -> Vec<String> {
        self.build_preview(settings, Rules::new(settings)).idle_rules()
    }

    /// Returns the usual and the resulting name of each tool whose name `settings` gives to another tool.
    pub fn find_displaced_tools(&self, settings: &ProfileSettings) -> Vec<(String, String)> {
        let plain = self.build_preview(settings, Rules::default());
        let plain_names: HashMap<_, _> =
            plain.tools().iter().map(|route| ((route.server_name(), route.own_name()), &route.exposed)).collect();
        let preview = self.build_preview(settings, Rules::new(settings));
        let not_renamed = preview.tools().iter().filter(|route| route.exposed == route.usual);
        let displaced = not_renamed.filter_map(|route| {
            let plain_name = *plain_names.get(&(route.server_name(), route.own_name()))?;
            (*plain_name != route.exposed).then(|| (plain_name.clone(), route.exposed.clone()))
        });
        displaced.collect()
    }

    /// Returns those of `globs` that match none of the server's own tool names.
    pub fn find_unmatched_filters(&self, server: &str, mut globs: Vec<String>) -> Vec<String> {
        let settings = ProfileSettings { servers: Some(vec![server.into()]), ..ProfileSettings::default() };
        let preview = self.build_preview(&settings, Rules::default());
        globs.retain(|glob| {
            let pattern = Pattern::glob(glob);
            !preview.tools().iter().any(|route| pattern.matches(route.own_name()))
        });
        globs
    }

    /// Returns `true` if a tool of `server` could be exposed as `name`, shortened or not. The server need not be running.
    pub fn may_expose_name(server: &str, prefix: &str, name: &str) -> bool {
        Namer::new(server, prefix, &[]).may_have_exposed(name)
    }

    fn build_preview(&self, settings: &ProfileSettings, rules: Rules) -> View {
        let servers = self.arrangement.lock().servers.clone();
        let included = servers
            .into_iter()
            .filter(|server| settings.servers.as_ref().is_none_or(|names| names.contains(server.name())));
        View::new(included.map(|server| (server.clone(), server.base.offer())).collect(), Arc::new(rules))
    }
}
