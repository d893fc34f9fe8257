//! One module a command.

mod accept;
mod add;
mod approve;
mod arguments;
mod builtin;
mod call;
mod chat;
mod completions;
mod config;
mod connect;
mod db;
mod doctor;
mod embed;
mod hosting;
mod import;
mod key;
mod login;
mod logs;
mod open;
mod run;
mod serve;
mod shared;
mod status;
mod stdio;
mod tools;

use std::{path::PathBuf, pin::Pin, process::ExitCode};

use anyhow::Result;
use toolbay_gateway::{DEFAULT_PROFILE, LocalClient};
use toolbay_hub::{Home, Hub};

use self::hosting::{INTERRUPTED, OnSignal, with_hub};
use crate::terminal;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Serve MCP over HTTP, at /mcp and /sse.
    Serve(serve::Serve),
    /// Serve MCP on standard input and output, for a client that starts a command.
    Stdio(stdio::Stdio),
    #[command(flatten)]
    Other(Other),
}

/// These stand apart so that a gateway does not have their code in memory: see `rare-code.ld`.
#[derive(clap::Subcommand)]
pub enum Other {
    /// Open the manager in a browser, signed in. It starts the gateway if none runs.
    Open(open::Open),
    /// Stop the gateway that serves this config.
    Stop,
    /// Add a server, after trying it.
    Add(Box<add::Add>),
    /// Remove servers.
    Remove(add::Remove),
    /// Take over the servers of other clients.
    Import(import::Import),
    /// Have a client use toolbay.
    Connect(connect::Connect),
    /// Print the config's JSON Schema, or copy a team's config out of its database and back in.
    #[command(subcommand)]
    Config(config::Config),
    /// Check the config, each server, the model and the clients, with a fix for each finding.
    Doctor(doctor::Doctor),
    /// List the tools.
    Tools(tools::Tools),
    /// Call a tool.
    Call(call::Call),
    /// Talk with a model that can use the tools.
    Chat(chat::Chat),
    /// Have a model do one task with the tools, and print its answer.
    Run(run::Run),
    /// Start each server once, and show how it fared.
    Status(status::Status),
    /// Sign in to a remote server that uses OAuth.
    Login(login::Login),
    /// Delete the login to a remote server.
    Logout(login::Logout),
    /// Review the tools that servers have added or changed, and accept them.
    Accept(accept::Accept),
    /// List the latest calls, oldest first.
    Logs(logs::Logs),
    /// Serve the shell and file tools alone.
    Devops(builtin::Devops),
    /// Serve the document search alone.
    Docs(builtin::Docs),
    /// Serve the memory tools alone.
    Memory(builtin::Memory),
    /// List and answer the calls that wait for approval.
    Approve(approve::Approve),
    /// Create, list and revoke the keys that HTTP clients use.
    #[command(subcommand)]
    Key(key::Key),
    /// Move this home's state into PostgreSQL, or repair its state.db.
    #[command(subcommand)]
    Db(db::Db),
    /// Print the script by which a shell completes these commands.
    Completions { shell: clap_complete::Shell },
    /// End the servers of a toolbay that was killed.
    #[command(hide = true)]
    Reap { servers: Vec<String> },
    /// Read the document on stdin, in a process whose crash harms nothing.
    #[command(hide = true)]
    ReadDocument { name: PathBuf },
    /// Print the vector of each JSON string on stdin, to check the encoder by.
    #[command(hide = true)]
    Embed { model: String },
}

#[derive(clap::Args)]
struct ProfileChoice {
    /// The profile whose servers and rules apply.
    #[arg(long, default_value = DEFAULT_PROFILE)]
    profile: String,
}

impl ProfileChoice {
    fn client(&self, hub: &Hub) -> Result<LocalClient> {
        Ok(hub.command_line_client(Some(&self.profile))?.into_sole())
    }
}

impl Command {
    pub async fn run(self, home: impl FnOnce() -> Result<Home>) -> Result<ExitCode> {
        let work: Pin<Box<dyn Future<Output = Result<ExitCode>>>> = match self {
            Self::Serve(serve) => Box::pin(serve.run(home()?)),
            Self::Stdio(stdio) => Box::pin(stdio.run(home()?)),
            Self::Other(other) => Box::pin(other.run(home)),
        };
        work.await
    }
}

impl Other {
    async fn run(self, home: impl FnOnce() -> Result<Home>) -> Result<ExitCode> {
        let (whole, interrupted) = (std::convert::identity, OnSignal::Fail);
        match self {
            Self::Tools(tools) => {
                with_hub(&home()?, whole, interrupted, async |hub| if_complete(hub, tools.run(hub).await)).await
            }
            Self::Call(call) => with_hub(&home()?, whole, interrupted, async |hub| call.run(hub).await).await,
            Self::Status(status) => {
                with_hub(&home()?, whole, interrupted, async |hub| if_complete(hub, status.run(hub).await)).await
            }
            Self::Login(login) => {
                with_hub(&login.remote.home(home()?)?, whole, interrupted, async |hub| login.run(hub).await).await
            }
            Self::Logout(logout) => {
                with_hub(&logout.remote.home(home()?)?, whole, interrupted, async |hub| logout.run(hub).await).await
            }
            Self::Accept(accept) => with_hub(&home()?, whole, interrupted, async |hub| accept.run(hub).await).await,
            Self::Chat(chat) => with_hub(&home()?, whole, OnSignal::LeaveCtrlC, async |hub| chat.run(hub).await).await,
            Self::Run(run) => with_hub(&home()?, whole, OnSignal::LeaveCtrlC, async |hub| run.run(hub).await).await,
            Self::Add(add) => add.run(&home()?).await,
            Self::Remove(remove) => remove.run(&home()?).await.map(|()| ExitCode::SUCCESS),
            Self::Import(import) => import.run(&home()?).await,
            Self::Connect(connect) => connect.run(&home()?).await.map(|()| ExitCode::SUCCESS),
            Self::Config(config) => config.run(home).await.map(|()| ExitCode::SUCCESS),
            Self::Doctor(doctor) => doctor.run(&home()?).await,
            Self::Devops(devops) => devops.run(&home()?).await,
            Self::Docs(docs) => docs.run(&home()?).await,
            Self::Memory(memory) => memory.run(&home()?).await,
            Self::Open(open) => open.run(&home()?).await.map(|()| ExitCode::SUCCESS),
            Self::Stop => open::stop(&home()?).await.map(|()| ExitCode::SUCCESS),
            Self::Logs(logs) => logs.run(&home()?).await.map(|()| ExitCode::SUCCESS),
            Self::Approve(approve) => approve.run(&home()?).await.map(|()| ExitCode::SUCCESS),
            Self::Key(key) => key.run(&home()?).await.map(|()| ExitCode::SUCCESS),
            Self::Db(db) => db.run(&home()?).await.map(|()| ExitCode::SUCCESS),
            Self::Completions { shell } => completions::print(shell).map(|()| ExitCode::SUCCESS),
            Self::ReadDocument { name } => {
                terminal::print(&toolbay_hub::read_as_child(&name)?)?;
                Ok(ExitCode::SUCCESS)
            }
            Self::Embed { model } => embed::run(model).await.map(|()| ExitCode::SUCCESS),
            Self::Reap { servers } => {
                toolbay_gateway::reap(&servers);
                Ok(ExitCode::SUCCESS)
            }
        }
    }
}

/// A list that lacks MetaTool's servers is no success. Why it does has been logged.
fn if_complete(hub: &Hub, outcome: Result<ExitCode>) -> Result<ExitCode> {
    outcome.map(|code| if hub.lacks_metatool_list() { ExitCode::FAILURE } else { code })
}
