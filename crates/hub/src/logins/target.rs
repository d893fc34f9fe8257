//! A server that may be signed in to, with its variables expanded.

use reqwest::Url;
use serde_json::json;
use toolbay_config::{self as config, OAuth};

use crate::Home;
use crate::resolve::expand;

#[derive(Clone)]
pub struct Target {
    pub url: Url,
    pub oauth: OAuth,
    /// Whether its credentials may be `headers`, with no `oauth` to say otherwise, or the key that a bridge lacks.
    pub may_use_a_key: bool,
    /// The commands to tell people of.
    pub login_command: String,
    pub logout_command: String,
}

impl Target {
    /// Nothing if it takes no login. The gateway reports a URL that is not one.
    pub fn of(server: &config::Server, home: &Home) -> Result<Option<Self>, String> {
        let (config::Launch::Remote { url, headers, .. }, Some(oauth)) = (&server.launch, &server.oauth) else {
            return Ok(None);
        };
        let Ok(url) = Url::parse(&expand(url)?) else { return Ok(None) };
        let has_own_header = headers.iter().any(|(name, _)| name.eq_ignore_ascii_case("authorization"));
        if has_own_header || !url.username().is_empty() || url.password().is_some() {
            return Ok(None);
        }
        let expanded = |text: &Option<String>| {
            let text = text.as_deref().map(expand).transpose();
            text.map(|text| text.map(|text| text.trim().to_owned()).filter(|text| !text.is_empty()))
        };
        let command = |verb| match server.is_bridged {
            true => home.command_line(&[verb, "--url", &without_secrets(&url)]),
            false => home.command_line(&[verb, &server.name]),
        };
        let (login_command, logout_command) = (command("login"), command("logout"));
        Ok(Some(Self {
            url,
            may_use_a_key: (server.is_bridged || !headers.is_empty()) && *oauth == OAuth::default(),
            oauth: OAuth {
                client_id: expanded(&oauth.client_id)?,
                client_secret: expanded(&oauth.client_secret)?,
                issuer: expanded(&oauth.issuer)?,
                client_metadata_url: expanded(&oauth.client_metadata_url)?,
                scopes: expanded(&oauth.scopes)?,
                callback_port: oauth.callback_port,
            },
            login_command,
            logout_command,
        }))
    }

    /// What its login is stored under.
    pub fn key(&self) -> &str {
        self.url.as_str()
    }

    /// The command that signs out when the config no longer has the server.
    pub fn format_url_logout_command(&self, home: &Home) -> String {
        home.command_line(&["logout", "--url", &without_secrets(&self.url)])
    }

    /// Whether the config names this issuer as the one.
    pub fn trusts(&self, issuer: &str) -> bool {
        self.oauth.issuer.as_deref().is_some_and(|own| own.trim_end_matches('/') == issuer.trim_end_matches('/'))
    }

    /// An address that the server has named, if it may be opened or called. Under `https` its certificate also keeps a
    /// name from leading to some service of the local network.
    pub fn endpoint(&self, address: &str) -> Result<Url, String> {
        let is_safe = |url: &Url| url.scheme() == "https" || (url.scheme(), self.url.scheme()) == ("http", "http");
        Url::parse(address).ok().filter(is_safe).ok_or_else(|| format!("{address:.200} is not an https address"))
    }
}

fn without_secrets(url: &Url) -> String {
    config::conceal(&json!({ "url": url.as_str() })).entry["url"].as_str().unwrap_or_default().into()
}
