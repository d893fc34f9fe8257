//! Which configured servers a key or a grant reaches.

use toolbay_config::{Builtin, Config, Launch, Server};
use toolbay_gateway::{DEFAULT_PROFILE, ProfileSettings};

use crate::resolve;

/// Only a memory in the database holds nothing of the local user's: no credential, no file and no process.
pub fn is_open_to_all_users(server: &Server) -> bool {
    matches!(server.launch, Launch::Builtin(Builtin::Memory { file: None }))
}

/// The enabled servers in any of `profiles`, which stands for all profiles when `None`.
pub fn list_reachable_servers(config: &Config, profiles: Option<&[String]>, is_owner: bool) -> Vec<String> {
    let mut all = Vec::from_iter(config.profiles.iter().cloned().map(resolve::profile));
    if config.profile(DEFAULT_PROFILE).is_none() {
        all.push(ProfileSettings { name: DEFAULT_PROFILE.into(), ..ProfileSettings::default() });
    }
    all.retain(|profile| profiles.is_none_or(|names| names.contains(&profile.name)));
    let is_reachable = |server: &&Server| {
        !server.disabled
            && all.iter().any(|profile| profile.includes_server(&server.name, is_open_to_all_users(server), is_owner))
    };
    config.servers.iter().filter(is_reachable).map(|server| server.name.clone()).collect()
}
