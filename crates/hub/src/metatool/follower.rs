//! Keeps a running gateway in line with the app's list, and says what is wrong when it cannot.

use std::time::Duration;

use anyhow::Result;
use parking_lot::Mutex;
use tokio::time::{sleep, timeout};
use toolbay_config::Config;

use super::{
    app::{App, Failure},
    join::join,
    keepsake::Keepsake,
    listing::{self, Listing},
};
use crate::Hub;

const POLL_PAUSE: Duration = Duration::from_secs(2);
/// With the wait for servers in a greeting, this stays under the ten seconds after which some clients give up.
const START_WAIT: Duration = Duration::from_secs(4);

pub struct Follower {
    app: App,
    keepsake: Keepsake,
    /// The config in effect, less what was joined to it.
    local: Mutex<Config>,
    knowledge: Mutex<Knowledge>,
    notices: Mutex<Vec<String>>,
}

#[derive(Clone, Default, PartialEq)]
struct Knowledge {
    /// Absent if the app has never given one, or has refused the key since.
    listing: Option<Listing>,
    trouble: Option<String>,
    is_ourselves: bool,
}

impl Hub {
    /// Adds the app's servers, if a key is set, and follows them until the hub is closed. `own_port` is one on which
    /// this process is about to listen for this machine.
    pub async fn join_metatool(&self, own_port: Option<u16>) -> Result<()> {
        let config = self.config();
        let is_whole = !config.is_narrowed() && !self.home.has_fixed_config();
        let Some(app) = is_whole.then(App::from_variables).transpose()?.flatten() else { return Ok(()) };
        let (keepsake, local) = (Keepsake::new(&self.home, &app), Mutex::new(Config::clone(&config)));
        let (knowledge, notices) = Default::default();
        let follower =
            self.live.metatool.get_or_init(|| Box::new(Follower { app, keepsake, local, knowledge, notices }));
        let keepsake = follower.keepsake.clone();
        let saved_listing = tokio::task::spawn_blocking(move || keepsake.load()).await?;
        follower.knowledge.lock().listing = saved_listing;

        let late = |_| Err(Failure::Down(format!("it gave no answer in {} s", START_WAIT.as_secs())));
        let outcome = match own_port.is_some_and(|port| follower.app.is_on_local_port(port)) {
            true => Err(Failure::IsOurselves),
            false => timeout(START_WAIT, follower.fetch()).await.unwrap_or_else(late),
        };
        follower.adopt(follower.conclude(outcome)).await;
        self.rejoin(follower).await;
        let hub = self.clone();
        tokio::spawn(async move { hub.live.closing.run_until_cancelled(hub.follow_metatool()).await });
        Ok(())
    }

    /// What the owner should know, such as that MetaTool is down.
    pub fn notices(&self) -> Vec<String> {
        self.live.metatool.get().map(|follower| follower.notices.lock().clone()).unwrap_or_default()
    }

    /// Whether a key is set, and yet there is no list, not even an old one.
    pub fn lacks_metatool_list(&self) -> bool {
        self.live.metatool.get().is_some_and(|follower| follower.knowledge.lock().gap().is_some())
    }

    /// Whether a request with this value in [`super::INSTANCE_HEADER`] comes from this very process.
    pub fn is_instance(&self, instance: &[u8]) -> bool {
        self.live.metatool.get().is_some_and(|follower| follower.app.instance.as_bytes() == instance)
    }

    async fn follow_metatool(&self) {
        let Some(follower) = self.live.metatool.get() else { return };
        while !follower.knowledge.lock().is_ourselves {
            sleep(POLL_PAUSE).await;
            let news = follower.conclude(follower.fetch().await);
            if news != *follower.knowledge.lock() {
                if news.trouble.is_none() && follower.knowledge.lock().trouble.is_some() {
                    tracing::info!("{} answers again", follower.app.title());
                }
                follower.adopt(news).await;
                self.rejoin(follower).await;
            }
        }
    }
}

impl Follower {
    pub fn local_config(&self) -> Config {
        self.local.lock().clone()
    }

    /// Adds the list to what is from now on the local config.
    pub fn join(&self, config: &mut Config) {
        *self.local.lock() = config.clone();
        let (knowledge, mut notices) = (self.knowledge.lock(), self.notices.lock());
        let complaints = join(config, knowledge.listing.as_ref().unwrap_or(&Listing::default()), knowledge.gap());
        let current: Vec<_> = knowledge.trouble.iter().cloned().chain(complaints).collect();
        current.iter().filter(|notice| !notices.contains(notice)).for_each(|notice| tracing::warn!("{notice}"));
        *notices = current;
    }

    /// The tools are asked for after their servers, so that no new server comes without its inactive ones.
    async fn fetch(&self) -> Result<Knowledge, Failure> {
        let servers = listing::servers(&self.app.list("mcp-servers", "").await?);
        let (scripts, tools) =
            tokio::join!(self.app.list("custom-mcp-servers", ""), self.app.list("tools?status=INACTIVE", "/results"));
        let (last, mut trouble) = (self.knowledge.lock().listing.clone(), None);
        // Without knowing which tools are switched off, none may run.
        let tools = match (tools, &last) {
            (Err(failure), None) if !matches!(failure, Failure::NoSuchRoute) => return Err(failure),
            (tools, _) => tools,
        };
        let last = last.unwrap_or_default();
        // Older apps lack these routes. One that fails must not switch a tool back on, nor hold up the rest.
        let mut rows = |outcome, had_none: bool| match outcome {
            Ok(rows) => Some(rows),
            Err(Failure::NoSuchRoute) if had_none => None,
            Err(failure) => {
                let cause =
                    if let Failure::NoSuchRoute = failure { "a route has gone".into() } else { failure.to_string() };
                trouble =
                    Some(format!("{} answers only in part ({cause}): the rest stays as it last was", self.app.title()));
                None
            }
        };
        let (scripts, tools) = (rows(scripts, last.scripts.is_empty()), rows(tools, last.inactive_tools.is_empty()));
        let scripts = scripts.map_or(last.scripts, |rows| listing::scripts(&rows, &self.keepsake.folder));
        let inactive_tools = tools.map_or(last.inactive_tools, |rows| listing::inactive_tools(&rows));
        Ok(Knowledge { listing: Some(Listing { servers, scripts, inactive_tools }), trouble, is_ourselves: false })
    }

    fn conclude(&self, outcome: Result<Knowledge, Failure>) -> Knowledge {
        let (title, is_ourselves) = (self.app.title(), matches!(outcome, Err(Failure::IsOurselves)));
        let (listing, trouble) = match outcome {
            Ok(knowledge) => return knowledge,
            Err(Failure::Refused(reason)) => (None, format!("{title} refuses METATOOL_API_KEY ({reason})")),
            Err(Failure::IsOurselves) => {
                (None, format!("{title} is this toolbay itself, so it takes no servers from there"))
            }
            Err(failure) => {
                let last = self.knowledge.lock().listing.clone();
                let effect =
                    if last.is_some() { "its last list stays in use" } else { "its servers are not known yet" };
                (last, format!("{title} is down ({failure}): {effect}"))
            }
        };
        Knowledge { listing, trouble: Some(trouble), is_ourselves }
    }

    /// The scripts are on the disk before their servers can start.
    async fn adopt(&self, news: Knowledge) {
        // Other processes share the folder, so only a refusal empties it.
        let is_refusal = news.gap().is_some() && self.knowledge.lock().listing.is_some();
        if news.listing.is_some() || is_refusal {
            let (keepsake, listing) = (self.keepsake.clone(), news.listing.clone());
            if let Ok(Err(error)) = tokio::task::spawn_blocking(move || keepsake.replace(listing.as_ref())).await {
                tracing::warn!("cannot keep MetaTool's list in {}: {error}", self.keepsake.folder.display());
            }
        }
        *self.knowledge.lock() = news;
    }
}

impl Knowledge {
    fn gap(&self) -> Option<&str> {
        self.trouble.as_deref().filter(|_| self.listing.is_none() && !self.is_ourselves)
    }
}
