//! `toolbay serve`, and the same for a built-in alone.

use std::{
    io::{IsTerminal, stderr, stdout},
    process::ExitCode,
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use futures_util::future::OptionFuture;
use tokio::net::{TcpListener, lookup_host};
use toolbay_gateway::{parse_public_url, web::is_loopback};
use toolbay_hub::{Home, Hub, Lobby, Presence, RunningGateway};

use super::hosting::{self, OnSignal};
use crate::{attendant::Attendant, browser, site::Site, terminal, variable};

const PORT: u16 = 12005;
const DRAIN_SECONDS: u32 = 30;
const SNIPPET_ADVICE: &str = "Paste the JSON above into your MCP client's config. Its key is shown only now; `toolbay key create NAME` makes more.";

#[derive(clap::Args)]
pub struct Serve {
    #[command(flatten)]
    http: HttpFlags,
}

#[derive(clap::Args)]
pub struct HttpFlags {
    /// The address to listen on.
    #[arg(long, default_value = "127.0.0.1")]
    host: String,
    /// The port to listen on; 0 takes any free one [default: 12005, or 8080 for a built-in alone].
    #[arg(long)]
    port: Option<u16>,
    /// Open the page in a browser, signed in [default for a built-in alone].
    #[arg(long, overrides_with = "no_open_browser")]
    open_browser: bool,
    /// Open no browser at the start [default for `serve`].
    #[arg(long)]
    no_open_browser: bool,
    /// Let MCP clients in without a key. Only on a loopback address.
    #[arg(long)]
    no_auth: bool,
    /// The address that clients use, behind a proxy, such as https://mcp.example.com [env: TOOLBAY_PUBLIC_URL].
    #[arg(long, value_name = "URL", value_parser = parse_public_url)]
    public_url: Option<String>,
    /// How long calls in flight may go on after SIGTERM [default: 30] [env: TOOLBAY_DRAIN_SECONDS].
    #[arg(long, value_name = "SECONDS")]
    drain_seconds: Option<u32>,
    /// Leave the terminal, and print no key and no link.
    #[arg(long, hide = true)]
    background: bool,
    /// Start the servers for the first client of `stdio --shared`, and end when none has come for long.
    #[arg(long, hide = true, requires = "background")]
    on_demand: bool,
}

/// What the flags leave open.
pub struct Defaults {
    pub port: u16,
    pub opens_browser: bool,
    /// `http` or `sse`, for the address and the snippet that are printed.
    pub transport: &'static str,
}

impl Serve {
    /// The port on which `localhost` will reach it, if that can be told beforehand.
    fn local_port(&self) -> Option<u16> {
        let HttpFlags { host, port, .. } = &self.http;
        (is_loopback(host) || host == "0.0.0.0").then(|| port.unwrap_or(PORT))
    }

    pub async fn run(self, home: Home) -> Result<ExitCode> {
        let on_signal = self.http.on_signal()?;
        let hub = hosting::open(&home, Box::new(std::convert::identity), self.local_port()).await?;
        let serving = self.http.serve(&hub, Defaults { port: PORT, opens_browser: false, transport: "http" });
        hosting::host(&hub, on_signal, Box::pin(serving)).await
    }
}

impl HttpFlags {
    pub fn on_signal(&self) -> Result<OnSignal> {
        let seconds = variable::unless_given(self.drain_seconds, "TOOLBAY_DRAIN_SECONDS", str::parse)?;
        Ok(OnSignal::Drain(Duration::from_secs(seconds.unwrap_or(DRAIN_SECONDS).into())))
    }

    pub async fn serve(self, hub: &Hub, defaults: Defaults) -> Result<ExitCode> {
        #[cfg(unix)]
        let _has_no_terminal_then = self.background.then(rustix::process::setsid);
        let host = self.host.trim_matches(['[', ']']);
        let listener = self.bind(host, self.port.unwrap_or(defaults.port)).await?;
        let public_url = self.public_url()?;
        let is_service = is_service(&listener, public_url.is_some());
        let shows_no_key = self.no_auth || self.background || (is_service && !stdout().is_terminal());
        let first_key = if shows_no_key { None } else { hub.keys().create_first().await? };
        if !self.on_demand {
            hub.gateway.start();
        }
        let anonymous =
            self.no_auth.then(|| hub.local_caller("a client over HTTP, without a key", "HTTP 客户端（无密钥）"));
        let (site, serving) = Site::start(hub, listener, host, anonymous, public_url)?;
        Attendant::new(hub).with_terminal().with_site(site.clone()).attend();

        let (presence, lobby) = if hub.config().is_narrowed() { (None, None) } else { announce(hub, &site).await };
        let found = presence.as_ref().and_then(|_| RunningGateway::find(&hub.home).ok()?);
        let other_gateway = found.filter(|found| found.url != site.base);
        ensure!(other_gateway.is_none() || !self.on_demand, "another gateway serves this config");

        let endpoint = format!("{}/{}", site.address(), if defaults.transport == "sse" { "sse" } else { "mcp" });
        // The log is written by another thread, so the snippet has a sure place only before it.
        first_key.iter().try_for_each(|key| show_snippet(defaults.transport, &endpoint, key))?;
        if site.address() != site.base {
            tracing::info!("toolbay is listening at {}", site.base);
        }
        tracing::info!("toolbay is serving MCP at {endpoint}");
        // A service's log has readers who are not meant to be admins.
        let is_log_shared = is_service && !stderr().is_terminal();
        if is_log_shared {
            tracing::info!("`toolbay key create NAME` makes a key, and `toolbay open --print` a link to the manager");
        } else if !self.background {
            let link = site.link_to_print().await?;
            tracing::info!("This link signs you in to the manager, once: {link}");
        }
        if first_key.is_some() {
            tracing::info!("{SNIPPET_ADVICE}");
        } else if is_service && !is_log_shared {
            tracing::info!("`toolbay key create NAME` makes a key for a client");
        }
        if let Some(RunningGateway { url, .. }) = other_gateway {
            tracing::warn!(
                "the gateway at {url} serves this config too, and has the `--shared` clients until `toolbay stop`"
            );
        }
        if self.open_browser || (defaults.opens_browser && !self.no_open_browser) {
            browser::open(site.link_to_open(None).await?).await;
        }
        tokio::select! {
            outcome = serving => outcome?,
            () = site.manager.stop_request.cancelled() => {}
            Some(()) = OptionFuture::from(lobby.map(|lobby| lobby.run(hub, self.on_demand, &site.visits))) => {}
        }
        Ok(ExitCode::SUCCESS)
    }

    /// One that is started on demand has a port that no proxy knows.
    fn public_url(&self) -> Result<Option<String>> {
        let url = variable::unless_given(self.public_url.clone(), "TOOLBAY_PUBLIC_URL", parse_public_url)?;
        ensure!(url.is_none() || !self.no_auth, "--no-auth with a public URL would let in all who reach the proxy");
        Ok(url.filter(|_| !self.on_demand))
    }

    async fn bind(&self, host: &str, port: u16) -> Result<TcpListener> {
        let cannot_listen = || format!("cannot listen on {}:{port}", self.host);
        let addresses: Vec<_> = lookup_host((host, port)).await.with_context(cannot_listen)?.collect();
        let is_loopback = addresses.iter().all(|address| address.ip().is_loopback());
        ensure!(is_loopback || !self.no_auth, "--no-auth is allowed only on a loopback address, which {host} is not");
        TcpListener::bind(&addresses[..]).await.with_context(cannot_listen)
    }
}

/// Whether its output is likely to be kept in a log, where no key belongs. systemd sets `JOURNAL_STREAM`.
fn is_service(listener: &TcpListener, is_public: bool) -> bool {
    let is_exposed = is_public || !listener.local_addr().is_ok_and(|address| address.ip().is_loopback());
    let is_collected = terminal::log::is_json() || std::env::var_os("JOURNAL_STREAM").is_some();
    is_exposed || is_collected || Home::database_url().is_some()
}

/// Lets `toolbay open` and `stdio --shared` find this gateway, while the results live. A failure is only logged.
async fn announce(hub: &Hub, site: &Site) -> (Option<impl Sized + use<>>, Option<Lobby>) {
    let lobby = Lobby::open(&hub.home);
    let lobby = lobby.inspect_err(|error| tracing::warn!("there is no socket for `stdio --shared`: {error}")).ok();
    let announcing = async {
        let (url, socket) = (site.base.clone(), lobby.as_ref().map(|lobby| lobby.address().into()));
        let public_url = site.manager.public_url.clone();
        anyhow::Ok(
            Presence::keep(&hub.home, RunningGateway { url, public_url, token: site.manager.lasting_token()?, socket })
                .await?,
        )
    };
    let presence = announcing.await;
    (presence.inspect_err(|error| tracing::warn!("`toolbay open` will not find this gateway: {error}")).ok(), lobby)
}

fn show_snippet(transport: &str, endpoint: &str, key: &str) -> std::io::Result<()> {
    terminal::print(&format!(
        r#"{{
  "mcpServers": {{
    "toolbay": {{
      "type": "{transport}",
      "url": "{endpoint}",
      "headers": {{ "Authorization": "Bearer {key}" }}
    }}
  }}
}}"#
    ))
}
