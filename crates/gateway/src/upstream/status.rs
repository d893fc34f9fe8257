//! How a server is doing, as its owner is told.

use std::fmt;

use toolbay_wire::Revision;

use super::{
    Instance,
    error_line::{find_error_line, strip_colors},
    instance::Phase,
};
use crate::{Caller, Launch, NEEDS_LOGIN, catalog::Kind};

pub struct ServerStatus {
    pub name: String,
    pub health: Health,
    pub revision: Option<Revision>,
    pub tools: usize,
    pub prompts: usize,
    /// With the templates.
    pub resources: usize,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Health {
    /// It starts when it is next needed.
    Idle,
    Starting,
    Ready,
    Failed(Trouble),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Trouble {
    /// Goes on from the server's name: "exited with code 1".
    pub cause: String,
    /// What it printed last. Clients are not shown this, as it may hold secrets or other users' data.
    pub last_words: Vec<String>,
    /// Whether signing in would mend it. The cause then has the command.
    pub needs_login: bool,
}

impl Instance {
    pub fn get_status(&self) -> ServerStatus {
        let offer = self.offer();
        ServerStatus {
            name: self.settings.name.clone(),
            health: self.health(),
            revision: offer.about.as_ref().map(|about| about.revision),
            tools: offer.list(Kind::Tools).len(),
            prompts: offer.list(Kind::Prompts).len(),
            resources: offer.list(Kind::Resources).len() + offer.list(Kind::Templates).len(),
        }
    }

    /// What `caller` is told in place of a cause that names the gateway's paths, variables or commands.
    pub fn redact_failure(&self, caller: &Caller) -> Option<&'static str> {
        let state = self.state.borrow();
        match caller.may_see_host_details() {
            true => None,
            false if state.needs_login() => Some("needs a login by the gateway's owner"),
            false => (self.settings.launch.is_err() || state.has_spawn_failed)
                .then_some("could not be started; an administrator can see the cause in toolbay's manager"),
        }
    }

    pub fn health(&self) -> Health {
        let state = self.state.borrow();
        let tools = &state.lists[Kind::Tools as usize];
        match &self.settings.launch {
            Err(cause) => return Health::Failed(Trouble::new(cause.clone(), Vec::new())),
            Ok(Launch::Builtin(_)) => return Health::Ready,
            Ok(_) => {}
        }
        match (&state.phase, &state.trouble) {
            (_, Some(trouble)) => Health::Failed(trouble.clone()),
            (Phase::Idle | Phase::Resting | Phase::Stopped, None) => Health::Idle,
            (Phase::Up(_), None) if tools.has_arrived() => tools.failure.as_ref().map_or(Health::Ready, |cause| {
                let occasion = if is_about_login(cause) { "" } else { ", when asked for its tools" };
                Health::Failed(Trouble::new(format!("{cause}{occasion}"), Vec::new()))
            }),
            (Phase::Down | Phase::Up(_), None) => Health::Starting,
        }
    }
}

impl Health {
    pub fn needs_login(&self) -> bool {
        matches!(self, Self::Failed(trouble) if trouble.needs_login)
    }
}

impl Trouble {
    pub fn new(cause: String, last_words: Vec<String>) -> Self {
        let needs_login = is_about_login(&cause);
        Self { cause, last_words: if needs_login { Vec::new() } else { last_words }, needs_login }
    }

    /// Returns the line of `last_words` that states the error.
    pub fn find_error_line(&self) -> Option<String> {
        find_error_line(&self.last_words).map(|line| strip_colors(line))
    }
}

pub(super) fn is_about_login(cause: &str) -> bool {
    cause.starts_with(NEEDS_LOGIN)
}

impl fmt::Display for Trouble {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.cause)?;
        self.last_words.iter().try_for_each(|line| write!(f, "\n  | {line}"))
    }
}
