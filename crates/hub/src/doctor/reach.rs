//! Finds other users' keys, and grants, whose profile names no servers and so gives them less than the local user.

use toolbay_config::{Builtin, Config, Launch};
use toolbay_gateway::DEFAULT_PROFILE;

use super::{Finding, Subject};
use crate::{Hub, LOCAL_USER, reach::list_reachable_servers};

pub async fn examine(hub: &Hub) -> Vec<Finding> {
    let config = hub.config();
    let keys = hub.keys().list().await.unwrap_or_default();
    let keys = keys.iter().filter(|key| key.user != LOCAL_USER && key.is_valid());
    let of_keys = keys.map(|key| (format!("key {} of {} ({})", key.name, key.user, key.id), key.profiles.clone()));
    let grants = config.oidc.iter().flat_map(|oidc| &oidc.grants).enumerate();
    let of_grants = grants.map(|(index, grant)| {
        let profiles = if grant.profiles.is_empty() { vec![DEFAULT_PROFILE.into()] } else { grant.profiles.clone() };
        (format!("oidc.grants[{index}]"), profiles)
    });
    let check_holder = |(holder, profiles): (String, Vec<String>)| {
        Vec::from_iter(profiles.into_iter().filter_map(|profile| check_profile(&config, &holder, profile)))
    };
    of_keys.chain(of_grants).flat_map(check_holder).collect()
}

fn check_profile(config: &Config, holder: &str, profile: String) -> Option<Finding> {
    let list_servers = |is_owner| list_reachable_servers(config, Some(std::slice::from_ref(&profile)), is_owner);
    // Nobody should be advised to hand these out.
    let acts_as_owner = |name: &str| {
        let launch = config.server(name).map(|server| &server.launch);
        matches!(launch, Some(Launch::Builtin(Builtin::Devops(_) | Builtin::Memory { file: Some(_) })))
    };
    let reached = list_servers(false);
    let mut missing = list_servers(true);
    missing.retain(|name| !reached.contains(name) && !acts_as_owner(name));
    let message = format!("does not reach {:.300}, because profile `{profile}` has no `servers`", missing.join(", "));
    let fix = format!(
        "list the servers that other users may use in `profiles.{profile}.servers`, or give them a profile of their \
         own; they call those servers with your credentials"
    );
    (!missing.is_empty()).then(|| Subject(holder.into()).warning(message, fix))
}
