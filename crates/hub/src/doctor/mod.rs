//! Checks all that a working setup needs, and says what to do about each thing that is amiss. It changes no setting.

mod clients;
mod database;
mod model;
mod oidc;
mod reach;
mod servers;

use std::path::Path;

use serde::Serialize;
use toolbay_config::Config;

use crate::{Home, Hub, backing::with_secrets, switching::quietly};

#[derive(Serialize)]
pub struct Finding {
    pub level: Level,
    /// Such as `config` or `server files`.
    pub subject: String,
    pub message: String,
    /// Whatever is not fine has one.
    pub fix: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Ok,
    Warning,
    Problem,
}

struct Subject(String);

impl Subject {
    fn ok(&self, message: impl Into<String>) -> Finding {
        Finding { level: Level::Ok, subject: self.0.clone(), message: message.into(), fix: None }
    }

    fn warning(&self, message: impl Into<String>, fix: impl Into<String>) -> Finding {
        Finding { level: Level::Warning, fix: Some(fix.into()), ..self.ok(message) }
    }

    fn problem(&self, message: impl Into<String>, fix: impl Into<String>) -> Finding {
        Finding { level: Level::Problem, ..self.warning(message, fix) }
    }
}

/// Starts every server once. `program` is the toolbay binary.
pub async fn examine(home: &Home, program: &Path) -> Vec<Finding> {
    let (_quiet, subject) = (quietly(), Subject("config".into()));
    let (config, reading) = match home.read_config().await {
        Ok(read) => read,
        Err(error) if home.is_config_in_database() && !error.is::<toolbay_config::Problem>() => {
            return vec![database::unopened(&error)];
        }
        Err(error) if error.is::<toolbay_store::Error>() => return vec![database::unopened(&error)],
        Err(error) => {
            let fix = "mend the config; nothing else can be checked before";
            return vec![subject.problem(format!("{error:#}"), fix)];
        }
    };
    let mut findings = of_config(&subject, home, &config);
    let fix = "push it, or have `toolbay config pull --force` overwrite it, or delete it";
    findings.extend(reading.idle_edit.map(|warning| subject.warning(warning, fix)));
    match Hub::open(home, Box::new(std::convert::identity), program).await {
        Ok(hub) => {
            findings.extend(database::examine(&hub).await);
            let (servers, model) = tokio::join!(servers::examine(&hub), model::examine(&hub));
            findings.extend(servers.into_iter().chain(reach::examine(&hub).await).chain([model]));
            hub.close().await;
        }
        Err(error) => findings.push(database::unopened(&error)),
    }
    if let Some(settings) = &config.oidc {
        findings.extend(oidc::examine(settings).await);
    }
    findings.extend(clients::examine(home, &config).await);
    findings
}

fn of_config(subject: &Subject, home: &Home, config: &Config) -> Vec<Finding> {
    let file = home.config_file();
    let is_there = file.exists() || home.is_config_in_database();
    let state = if is_there { "is valid" } else { "does not exist yet, so the built-ins are served" };
    let mut findings = vec![subject.ok(format!("{} {state}", home.config_place()))];
    findings.extend(config.warnings.iter().map(|warning| subject.warning(warning.to_string(), "correct or remove it")));
    if !home.is_config_in_database() && others_can_read(file) && !with_secrets(&config.document).is_empty() {
        let fix = format!("run `chmod 600 {}`", file.display());
        findings.push(subject.warning("other users of this machine can read it, and it seems to hold secrets", fix));
    }
    findings
}

#[cfg(unix)]
fn others_can_read(file: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    let allows = |path: &Path, bit: u32| path.metadata().is_ok_and(|metadata| metadata.mode() & bit != 0);
    file.canonicalize()
        .is_ok_and(|file| allows(&file, 0o004) && file.ancestors().skip(1).all(|above| allows(above, 0o001)))
}

#[cfg(windows)]
fn others_can_read(_file: &Path) -> bool {
    false
}
