//! Claude Code's `deniedMcpServers`, `allowedMcpServers` and `managed-mcp.json`, which decide whether a server may run.

use serde_json::Value;
use url::Url;

use super::{Client, Restrictions, Source, glob, list_strings};
use crate::{clients::words_of, expand};

const ALLOW_LIST: &str = "allowedMcpServers";

/// What a list's items are compared with. Variables are expanded.
struct ServerIdentity<'a> {
    name: &'a str,
    command: Vec<String>,
    url: Option<String>,
    expand_variables: &'a dyn Fn(&str) -> String,
}

pub fn apply_server_lists(restrictions: &mut Restrictions<'_>, sources: &[&Source]) {
    let machine = restrictions.machine;
    let expand_variables =
        |text: &str| expand(text, |name| machine.variables.get(name).cloned()).unwrap_or_else(|_| text.into());
    let server = ServerIdentity {
        name: restrictions.name,
        command: words_of(restrictions.entry).iter().map(|word| expand_variables(word)).collect(),
        url: restrictions.entry.get("url").and_then(Value::as_str).map(expand_variables),
        expand_variables: &expand_variables,
    };
    let system_directory = machine.get_system_directory(Client::ClaudeCode);
    let is_denied_by = |source: &&Source| {
        let is_exclusive = source.path == system_directory.join("managed-mcp.json")
            && !source.document[crate::SERVERS][server.name].is_object();
        is_exclusive || list_items(source, "deniedMcpServers").any(|item| server.may_match(item))
    };
    let is_managed =
        |source: &Source| source.path.starts_with(&system_directory) || source.path.ends_with("remote-settings.json");
    let is_managed_only = sources.iter().any(|source| source.document["allowManagedMcpServersOnly"] == true);
    let has_allow_list =
        |source: &&Source| source.document[ALLOW_LIST].is_array() && (!is_managed_only || is_managed(source));
    let (global_lists, project_lists): (Vec<_>, Vec<_>) =
        sources.iter().copied().filter(has_allow_list).partition(|source| source.project.is_none());
    // The lists that apply together are merged. A project's must not widen the others for every project.
    let omitting_source = match global_lists.first() {
        Some(&first) => (!server.is_allowed_by(&global_lists)).then_some(first),
        None => project_lists.into_iter().find(|source| !server.is_allowed_by(&[source])),
    };
    if let Some(source) = sources.iter().copied().find(is_denied_by).or(omitting_source) {
        restrictions.deny_server(source);
    }
}

impl ServerIdentity<'_> {
    /// Errs towards a match: only the host of a `serverUrl` is compared.
    fn may_match(&self, item: &Value) -> bool {
        let matches_host = |(pattern, url): (&str, &str)| {
            let (pattern, url) = ((self.expand_variables)(pattern), Url::parse(url).ok());
            let host = url.as_ref().and_then(Url::host_str).map(|host| host.trim_end_matches('.'));
            host.is_none_or(|host| glob::matches(&UrlPattern::parse(&pattern).host, host))
        };
        item["serverName"] == self.name
            || self.matches_command(item)
            || item["serverUrl"].as_str().zip(self.url.as_deref()).is_some_and(matches_host)
    }

    /// A `serverName` counts only if no item identifies a server of this transport by its URL or command.
    fn is_allowed_by(&self, sources: &[&Source]) -> bool {
        let items: Vec<_> = sources.iter().flat_map(|source| list_items(source, ALLOW_LIST)).collect();
        let key = if self.url.is_some() { "serverUrl" } else { "serverCommand" };
        if items.iter().all(|item| item[key].is_null()) {
            return items.iter().any(|item| item["serverName"] == self.name);
        }
        let url = self.url.as_deref().and_then(|url| Url::parse(url).ok());
        let matches_url =
            |(pattern, url): (&str, &Url)| UrlPattern::parse(&(self.expand_variables)(pattern)).matches(url);
        items.iter().any(|item| {
            self.matches_command(item) || item["serverUrl"].as_str().zip(url.as_ref()).is_some_and(matches_url)
        })
    }

    fn matches_command(&self, item: &Value) -> bool {
        let command = list_strings(&item["serverCommand"]).map(self.expand_variables);
        !self.command.is_empty() && command.eq(self.command.iter().cloned())
    }
}

/// Each part is a glob.
struct UrlPattern<'a> {
    scheme: &'a str,
    host: String,
    port: Option<&'a str>,
    /// Without the leading slash.
    path: &'a str,
}

impl<'a> UrlPattern<'a> {
    fn parse(pattern: &'a str) -> Self {
        let (scheme, rest) = pattern.split_once("://").unwrap_or(("*", pattern));
        let (authority, path) = rest.split_once('/').unwrap_or((rest, "*"));
        let host_and_port = authority.rsplit_once(':').filter(|(_, port)| !port.contains(']'));
        let (host, port) = host_and_port.map_or((authority, None), |(host, port)| (host, Some(port)));
        Self { scheme, host: host.trim_end_matches('.').to_lowercase(), port, path }
    }

    fn matches(&self, url: &Url) -> bool {
        let matches_port = match self.port {
            Some(port) => glob::matches(port, &url.port_or_known_default().unwrap_or_default().to_string()),
            None => self.host.contains('*') || url.port().is_none(),
        };
        matches_port
            && glob::matches(self.scheme, url.scheme())
            && glob::matches(&self.host, url.host_str().unwrap_or_default().trim_end_matches('.'))
            && glob::matches(self.path, url.path().trim_start_matches('/'))
    }
}

fn list_items<'a>(source: &'a Source, key: &str) -> impl Iterator<Item = &'a Value> + use<'a> {
    source.document[key].as_array().into_iter().flatten()
}
