//! Checks the installed clients, and the gateway that some of them share.

use toolbay_config::{
    Config, Launch, Scope,
    clients::{Client, Machine},
};

use toolbay_gateway::DEFAULT_PROFILE;

use super::{Finding, Subject};
use crate::{
    Home, RunningGateway,
    switching::{ClientReport, check_clients, has_profile, is_in_profile},
};

pub async fn examine(home: &Home, config: &Config) -> Vec<Finding> {
    let machine = Machine::current();
    let reports = check_clients(home, config, &machine).await;
    let mut findings: Vec<_> = reports.iter().flat_map(|report| of_client(report, home, config, &machine)).collect();
    let shared: Vec<_> =
        reports.iter().filter_map(|report| report.link.as_ref()).filter(|link| link.is_shared).collect();
    let is_shared = |server: &str| shared.iter().any(|link| is_in_profile(config, &link.profile, server));
    for server in
        config.servers.iter().filter(|one| !one.disabled && one.scope != Some(Scope::Session) && is_shared(&one.name))
    {
        let Launch::Process { command, args, cwd: None, .. } = &server.launch else { continue };
        let is_relative = |word: &&String| *word == "." || word.starts_with("./") || word.starts_with("../");
        findings.extend(args.iter().chain([command]).find(is_relative).map(|path| {
            let message = format!("has the relative path {path}, and under `--shared` runs in an empty folder");
            let fix = r#"give it a `cwd`, or `"scope": "session"` to follow each client's folder"#;
            Subject(format!("server {}", server.name)).warning(message, fix)
        }));
    }
    if let Ok(Some(gateway)) = RunningGateway::find(home) {
        findings.push(of_gateway(&gateway, home).await);
    }
    findings
}

fn of_client(report: &ClientReport, home: &Home, config: &Config, machine: &Machine) -> Vec<Finding> {
    let (id, file) = (report.client.id(), report.file.to_string_lossy());
    let subject = Subject(format!("client {id}"));
    if let Some(problem) = &report.problem {
        return vec![subject.warning(problem, "mend that file, which the client cannot read either")];
    }
    let has_several = machine.files_of(report.client).iter().filter(|file| file.exists()).count() > 1;
    let which_file = if has_several { &["--file", &file][..] } else { &[] };
    let connect = |flags: &[&str]| home.command_line(&[&["connect", id], which_file, flags].concat());
    let Some(link) = &report.link else {
        return vec![subject.ok(format!("is not connected; `{}` would do that", connect(&[])))];
    };
    let profile_flag = if has_profile(config, &link.profile) { &[][..] } else { &["--profile", DEFAULT_PROFILE] };
    let mut findings = vec![match link.faults.is_empty() {
        true => subject.ok(format!("is connected to the profile {}", link.profile)),
        false => subject.problem(link.faults.join("; "), format!("run `{}`", connect(profile_flag))),
    }];
    if !link.withheld.is_empty() {
        let message = format!("does not pass on variables that its servers need: {}", link.withheld.join(", "));
        let fix = match report.client {
            Client::ClaudeDesktop => "put the values in toolbay's config".into(),
            _ => format!("set them, and run `{}`", connect(&[])),
        };
        findings.push(subject.warning(message, fix));
    }
    if !report.duplicated.is_empty() {
        let message = format!("has these both by itself and from toolbay: {}", report.duplicated.join(", "));
        findings.push(subject.warning(message, format!("run `{}`", connect(&["--remove-imported"]))));
    }
    if !report.not_imported.is_empty() {
        let message = format!("has servers that toolbay lacks: {}", report.not_imported.join(", "));
        findings.push(subject.warning(message, format!("run `{}`", home.command_line(&["import", "--from", id]))));
    }
    findings
}

async fn of_gateway(gateway: &RunningGateway, home: &Home) -> Finding {
    let subject = Subject("gateway".into());
    let restart = format!("end it with `{}`, or else by its process, and start it again", home.command_line(&["stop"]));
    match gateway.version().await {
        Ok(version) if version == env!("CARGO_PKG_VERSION") => subject.ok(format!("runs at {}", gateway.url)),
        Ok(version) => subject.warning(format!("the one at {} is toolbay {version}", gateway.url), restart),
        Err(error) => subject.problem(format!("{error:#}"), restart),
    }
}
