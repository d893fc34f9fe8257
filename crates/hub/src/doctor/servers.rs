//! Checks each server, from its variables and its command to its login and its tools, and then the profiles' rules.

use std::{path::Path, time::Duration};

use toolbay_builtins::in_home;
use toolbay_config::{Launch, SERVERS, Server};
use toolbay_gateway::{Health, LocalClient, ServerStatus};

use super::{Finding, Subject};
use crate::{Hub, resolve::expand, variables};

const START_WAIT: Duration = Duration::from_secs(20);
/// What brings each of the commands that servers' READMEs name.
const PACKAGES: [(&[&str], &str); 6] = [
    (&["npx", "npm", "node"], "Node.js"),
    (&["uvx", "uv"], "uv"),
    (&["docker"], "Docker"),
    (&["bunx", "bun"], "Bun"),
    (&["deno"], "Deno"),
    (&["python", "python3"], "Python"),
];

struct Patient<'a> {
    hub: &'a Hub,
    server: &'a Server,
    subject: Subject,
}

pub async fn examine(hub: &Hub) -> Vec<Finding> {
    let (metatool, fix) =
        (Subject("MetaTool".into()), "check METATOOL_API_KEY and METATOOL_API_BASE_URL, and that its app runs");
    let joined = hub.join_metatool(None).await.err().map(|error| metatool.problem(format!("{error:#}"), fix));
    hub.gateway.settle(START_WAIT).await;
    let (config, statuses) = (hub.config(), hub.gateway.status());
    let mut findings = Vec::from_iter(joined);
    findings.extend(hub.lacks_metatool_list().then(|| metatool.problem(hub.notices().join(" "), fix)));
    let changes = hub.tool_changes().await.unwrap_or_default();
    for server in &config.servers {
        let patient = Patient { hub, server, subject: Subject(format!("server {}", server.name)) };
        match statuses.iter().find(|status| status.name == server.name) {
            Some(status) => findings.extend(patient.examine(status)),
            None => findings.push(patient.subject.ok("is switched off")),
        }
        let changed: Vec<_> = changes.iter().filter(|one| one.server == server.name).map(|one| &*one.tool).collect();
        if !changed.is_empty() {
            let state = if server.is_pinned { ", which its pin withholds" } else { "" };
            let message = format!("has new or changed tools{state}: {:.300}", changed.join(", "));
            findings
                .push(patient.subject.warning(message, format!("review them with `{}`", patient.command("accept"))));
        }
    }
    if config.servers.is_empty() {
        findings.push(Subject("servers".into()).warning("there are none", "run `toolbay import` or `toolbay add`"));
    }
    // A server that is down may have the tools that a rule is for.
    if statuses.iter().all(|status| matches!(status.health, Health::Ready | Health::Idle)) {
        findings.extend(config.profiles.iter().flat_map(|profile| idle_rules(hub, &profile.name)));
    }
    findings
}

fn idle_rules(hub: &Hub, profile: &str) -> Vec<Finding> {
    let client = hub.command_line_client(Some(profile));
    let (subject, fix) = (Subject(format!("profile {profile}")), "correct it by the names that `toolbay tools` shows");
    let rules = client.iter().flat_map(LocalClient::idle_rules);
    rules.map(|rule| subject.warning(format!("{rule:?} matches no tool"), fix)).collect()
}

impl Patient<'_> {
    fn examine(&self, status: &ServerStatus) -> Vec<Finding> {
        let subject = &self.subject;
        match &status.health {
            Health::Failed(trouble) if trouble.needs_login => {
                vec![subject.problem("needs a login", format!("run `{}`", self.command("login")))]
            }
            Health::Failed(trouble) => {
                let cause = self.unset_variables().or_else(|| self.missing_command());
                vec![cause.unwrap_or_else(|| subject.problem(trouble.to_string(), self.usual_fix(&trouble.cause)))]
            }
            Health::Starting => {
                let message = self.hub.slow_start(&status.name, START_WAIT).to_string();
                let fix = "try again, in case it was being downloaded; otherwise check that it speaks MCP and waits for no input";
                vec![subject.problem(message, fix)]
            }
            Health::Ready | Health::Idle => {
                let login = self.hub.login_status(&status.name);
                let issuer = login.as_ref().and_then(|login| login.issuer.as_ref());
                let signed_in = issuer.map(|issuer| format!(", signed in at {issuer}")).unwrap_or_default();
                let count = if status.tools == 1 { "1 tool".into() } else { format!("{} tools", status.tools) };
                let lack = login.and_then(|login| login.lack).map(|lack| {
                    subject.warning(format!("for some requests, {lack}"), format!("run `{}`", self.command("login")))
                });
                [Some(subject.ok(count + &signed_in)), lack, self.command_of_this_terminal()]
                    .into_iter()
                    .flatten()
                    .collect()
            }
        }
    }

    fn unset_variables(&self) -> Option<Finding> {
        let (entry, mut unset) = (self.hub.config().document[SERVERS][&self.server.name].to_string(), Vec::new());
        let value_of =
            |unset: &[String], name: &str| variables::value_of(name).or(unset.iter().find(|one| *one == name).cloned());
        while let Err(toolbay_config::ExpandError::UnsetVariable(name)) =
            toolbay_config::expand(&entry, |name| value_of(&unset, name))
        {
            unset.push(name);
        }
        let fix = "set each where toolbay is started, or write its value into the config";
        (!unset.is_empty())
            .then(|| self.subject.problem(format!("needs variables that are not set: {}", unset.join(", ")), fix))
    }

    fn missing_command(&self) -> Option<Finding> {
        let command = self.bare_command().filter(|command| !is_in(command, self.hub.home.search_path()))?;
        let package = PACKAGES.iter().find(|(commands, _)| commands.contains(&&*command));
        let fix =
            format!("install {}, or give the whole path as `command`", package.map_or("it", |(_, package)| package));
        Some(self.subject.problem(format!("its command `{command}` is in no folder of PATH"), fix))
    }

    fn command_of_this_terminal(&self) -> Option<Finding> {
        let command = self.bare_command().filter(|command| !is_in(command, self.hub.home.desktop_path()))?;
        let message = format!("its command `{command}` is found only by this terminal's PATH, which desktop apps lack");
        Some(
            self.subject
                .warning(message, "run `toolbay connect CLIENT` here, which remembers it, or give the whole path"),
        )
    }

    /// The command, if it is one word that is looked up in toolbay's PATH.
    fn bare_command(&self) -> Option<String> {
        let Launch::Process { command, env, .. } = &self.server.launch else { return None };
        let command = in_home(&expand(command).ok()?).into_os_string().into_string().ok()?;
        let is_bare = !command.contains(|character| std::path::is_separator(character) || character == ' ');
        (is_bare && env.iter().all(|(name, _)| !name.eq_ignore_ascii_case("PATH"))).then_some(command)
    }

    fn usual_fix(&self, cause: &str) -> String {
        let check = match self.server.launch {
            Launch::Remote { .. } if cause.contains("HTTP 401") || cause.contains("HTTP 403") => {
                "the key in its `headers`"
            }
            Launch::Remote { .. } => "its `url`, and that the server is up",
            Launch::Process { .. } => "its `command`, `args`, `env` and `cwd`",
            Launch::Builtin(_) => "its settings",
        };
        format!("check {check}, or drop it with `{}`", self.command("remove"))
    }

    fn command(&self, verb: &str) -> String {
        self.hub.home.command_line(&[verb, &self.server.name])
    }
}

fn is_in(command: &str, path: std::ffi::OsString) -> bool {
    which::which_in(command, Some(path), Path::new(".")).is_ok()
}
