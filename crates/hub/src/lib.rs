//! Assembles a running toolbay from its config and its database, and offers the operations that manage it.

mod agent;
mod approvals;
mod backing;
mod bridge;
mod builtins;
mod callers;
pub mod calls;
mod catalogs;
pub mod doctor;
mod editing;
mod home;
mod keys;
mod live;
mod logins;
mod metatool;
mod moving;
mod oidc;
mod passes;
mod presence;
mod printed;
mod reach;
mod resolve;
mod search_path;
mod servers;
mod sharing;
pub mod switching;
mod tool_changes;
mod tool_search;
mod variables;
mod vitals;

use std::{
    path::Path,
    sync::{Arc, OnceLock},
    time::Duration,
};

pub use agent::AgentOptions;
use anyhow::Result;
pub use approvals::{Approval, ApprovalError, Approvals, Attendant, Waiting, until_gone};
pub use backing::{ConfigCopy, Pushed};
pub use editing::{EditError, Entry, Shown};
pub use home::Home;
pub use keys::{KeyRequest, Keys, LOCAL_USER, key_to_json, parse_expiry};
pub use live::{ConfigState, Narrow};
pub use logins::{LOGIN_NEWS_TIME, LoginAttempt, LoginStatus};
pub use metatool::{Handout, INSTANCE_HEADER};
pub use passes::Passes;
pub use presence::{Presence, RunningGateway};

pub use servers::ServerReport;
pub use sharing::{ClientStream, Lobby, NotAttached};
pub use tool_changes::ToolChange;
pub use toolbay_builtins::{decode, embed_passages, in_home, read_as_child};
pub use toolbay_config::{Config, Members, servers_in};
use toolbay_gateway::{Caller, Callers, Gateway, LocalClient, NoProfile, Settings, approval::Language};
use toolbay_store::Store;
pub use toolbay_store::{Error as StoreError, Key, KeyDigest, KeyLimits, MAX_PASSES, Pass, random_hex};

use crate::{
    approvals::Broker, callers::KeyHolders, calls::CallWriter, catalogs::CatalogWriter, live::Live, logins::Logins,
    oidc::Everyone, resolve::Resolver, tool_changes::Ledger, tool_search::ToolSearch,
};

/// A database that is locked or dead must not keep the process from ending.
const SAVING_TIME: Duration = Duration::from_secs(5);

/// Clones share everything.
#[derive(Clone)]
pub struct Hub {
    pub gateway: Arc<Gateway>,
    pub home: Home,
    live: Arc<Live>,
    store: Store,
    logins: Arc<Logins>,
    catalogs: Arc<CatalogWriter>,
    call_writer: Arc<CallWriter>,
    broker: Arc<Broker>,
    ledger: Arc<Ledger>,
    tool_search: Arc<ToolSearch>,
    callers: Arc<OnceLock<Arc<Everyone>>>,
    versions: editing::Versions,
}

impl Hub {
    /// Starts no server, and follows the config until it is closed. `program` is the toolbay binary, some of whose
    /// hidden commands are run as children.
    pub async fn open(home: &Home, narrow: Narrow, program: &Path) -> Result<Self> {
        let live = Arc::new(Live::load(home, narrow, program).await?);
        let (config, store) = (live.config(), live.backing.store().await?);
        let secret = store.secret("seal").await?;
        let catalogs = CatalogWriter::start(store.clone(), home);
        let call_writer = CallWriter::start(store.clone(), &config.limits);
        let broker = Arc::new(Broker::new(Approvals::new(store.clone())?, config.limits.approval));
        let logins = Arc::new(Logins::new(home, &store));
        let resolver = Resolver::new(home, &store, &logins, program, &config);
        let (ledger, tool_search) =
            (Arc::new(Ledger::new(store.clone(), home)), Arc::new(ToolSearch::new(&resolver, &config).await));
        let gateway = Gateway::new(Settings {
            layout: live::layout(&resolver, &config, |_| false).await,
            is_replica: Home::database_url().is_some(),
            secret: secret.clone().into(),
            memory: catalogs.clone(),
            approver: broker.clone(),
            call_log: call_writer.queue.clone(),
            ranker: tool_search.clone(),
            history: ledger.clone(),
            reaper: vec![program.into(), "reap".into()],
            spill_directory: home.folder().into(),
        });
        let hub = Self {
            gateway,
            home: home.clone(),
            live,
            store,
            logins,
            catalogs,
            call_writer,
            broker,
            ledger,
            tool_search,
            callers: Arc::default(),
            versions: editing::Versions::new(&secret),
        };
        hub.configure_call_log();
        if !home.has_fixed_config() {
            tokio::spawn(hub.clone().follow_config());
        }
        tokio::spawn(hub.clone().follow_logins());
        tokio::spawn(hub.clone().follow_acceptances());
        Ok(hub)
    }

    pub fn program(&self) -> &Path {
        &self.live.program
    }

    pub fn keys(&self) -> Keys {
        Keys::new(self.store.clone(), &self.home)
    }

    pub fn approvals(&self) -> &Approvals {
        &self.broker.approvals
    }

    /// The requests of this process alone. Following them costs nothing while there are none.
    pub fn own_approvals(&self) -> Waiting {
        self.broker.own()
    }

    /// Only the first counts.
    pub fn attend(&self, attendant: impl Attendant + 'static) {
        self.broker.attendant.get_or_init(|| Box::new(attendant));
    }

    /// The person at this machine, who needs no key. The words say to them how they are calling.
    pub fn local_caller(&self, english: &str, chinese: &str) -> Arc<Caller> {
        let name = Language::of_locale().pick(english, chinese);
        Arc::new(Caller { name: name.into(), user: LOCAL_USER.into(), is_owner: true, ..Caller::default() })
    }

    pub fn stdio_caller(&self) -> Arc<Caller> {
        self.local_caller("a client over stdio", "stdio 客户端")
    }

    /// What a command that the person has typed calls tools with.
    pub fn command_line_client(&self, profile: Option<&str>) -> Result<LocalClient, NoProfile> {
        LocalClient::new(&self.gateway, self.local_caller("the command line", "命令行"), profile)
    }

    pub fn callers(&self) -> Arc<dyn Callers> {
        self.callers
            .get_or_init(|| Everyone::new(KeyHolders::start(self.store.clone(), self.live.clone()), &self.config()))
            .clone()
    }

    /// Stops the servers and saves what was learned of them, and the last calls.
    pub async fn close(self) {
        self.live.closing.cancel();
        self.gateway.stop().await;
        self.logins.close().await;
        let saving = async {
            tokio::join!(
                self.broker.approvals.close(),
                self.catalogs.finish(),
                self.call_writer.finish(),
                self.ledger.catch_up()
            );
            self.store.close().await;
        };
        let _given_up = tokio::time::timeout(SAVING_TIME, saving).await;
    }
}
