//! Takes over the servers of a MetaTool proxy that some client runs.

use std::path::{Path, PathBuf};

use serde_json::Value;
use toolbay_config::clients::{self, Found};

use super::{
    app::{App, DEFAULT_URL, Failure},
    listing::{self, Listed},
};
use crate::{Members, resolve::expand};

/// Each proxy's package, what its variables start with, and the app that it asks by default.
const PROXIES: [(&str, &str, &str); 2] =
    [("mcp-server-metatool", "METATOOL", DEFAULT_URL), ("mcp-server-metamcp", "METAMCP", "https://api.metamcp.com")];

#[derive(Default)]
pub struct Proxied {
    pub servers: Vec<Found>,
    /// The files that some of them run, with their code.
    pub scripts: Vec<(PathBuf, String)>,
}

/// Nothing unless it is a proxy. Its scripts are to be in `folder`.
pub async fn behind_proxy(proxy: &Found, folder: &Path) -> Option<Result<Proxied, String>> {
    let entry = proxy.server.as_ref().ok()?;
    let (package, words) = (clients::package_of(entry), clients::words_of(entry));
    let written = |name: &str| {
        let flag = format!("--{}", name.to_lowercase().replace('_', "-"));
        clients::value_of_flag(&words, &flag).or_else(|| entry.get("env")?[name].as_str())
    };
    let is_it = |(own, lead, _): &(_, &str, _)| package == *own || written(&format!("{lead}_API_KEY")).is_some();
    let (_, lead, default_url) = PROXIES.into_iter().find(is_it)?;
    let setting = |name: &str, default: &str| {
        let name = format!("{lead}_{name}");
        expand(written(&name).unwrap_or(&format!("${{{name}{default}}}"))).map_err(|unset| format!("it {unset}"))
    };
    let fetched = async {
        let app = App::new(&setting("API_BASE_URL", &format!(":-{default_url}"))?, setting("API_KEY", "")?);
        let app = app.map_err(|error| error.to_string())?;
        fetch(&app, proxy, folder).await.map_err(|failure| format!("{} gave no list ({failure})", app.title()))
    };
    Some(fetched.await)
}

async fn fetch(app: &App, proxy: &Found, folder: &Path) -> Result<Proxied, Failure> {
    let mut rows = app.list("mcp-servers", "").await?;
    // Older apps lack these routes.
    let optional = async |route, pointer| match app.list(route, pointer).await {
        Err(Failure::NoSuchRoute) => Ok(Vec::new()),
        outcome => outcome,
    };
    let scripts = listing::scripts(&optional("custom-mcp-servers", "").await?, folder);
    let inactive = listing::inactive_tools(&optional("tools?status=INACTIVE", "/results").await?);
    // A copy of the app's token would soon expire.
    rows.iter_mut().filter_map(Value::as_object_mut).for_each(|row| drop(row.remove("oauth_tokens")));
    let found = |listed: &Listed| {
        let tools: Vec<_> = inactive.iter().filter(|(id, _)| *id == listed.id).map(|(_, tool)| tool.clone()).collect();
        let adopt = |entry: Value| {
            let mut entry: Members = entry.as_object().cloned().unwrap_or_default();
            entry.retain(|_, value| !value.as_object().is_some_and(Members::is_empty));
            entry.extend((!tools.is_empty()).then(|| ("excludeTools".into(), tools.into())));
            entry.extend(proxy.server.as_ref().is_ok_and(clients::is_off).then(|| ("disabled".into(), true.into())));
            entry
        };
        let notes = vec![format!("it was behind the proxy `{}`", proxy.name)];
        let found = Found::new(proxy.place.clone(), listed.name.clone(), listed.entry.clone().map(adopt), notes);
        Found { untranslated_rule: find_untranslated_rule(proxy), ..found }
    };
    let servers = listing::servers(&rows).iter().chain(&scripts).map(found).collect();
    let codes = scripts.into_iter().filter_map(|script| script.code);
    Ok(Proxied { servers, scripts: codes.map(|code| (listing::script_file(folder, &code), code)).collect() })
}

/// The proxy names a tool `SERVER__TOOL` by the server's `serverInfo.name`, which is unknown until the server runs.
fn find_untranslated_rule(proxy: &Found) -> Option<String> {
    let entry = proxy.server.as_ref().ok()?;
    let globs = clients::FILTER_KEYS.into_iter().filter_map(|key| entry.get(key)?.as_array()).flatten();
    let may_name_tool = |glob: &str| glob.contains("__") || glob.contains('*');
    let has_filters = entry.contains_key("includeTools") || globs.filter_map(Value::as_str).any(may_name_tool);
    let describe_filters = || format!("the client's tool rules for the proxy `{}` cannot be translated", proxy.name);
    proxy.untranslated_rule.clone().or_else(|| has_filters.then(describe_filters))
}
