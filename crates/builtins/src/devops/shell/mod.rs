//! The tool `run_shell_command`.

mod allow;
mod capture;
mod environment;
mod interpreter;
mod run;

use std::{
    ffi::OsString,
    path::{Path, PathBuf},
    process::Stdio,
    sync::Arc,
    time::Duration,
};

use serde_json::json;
use tokio::process::Command;
use toolbay_gateway::{
    Children, Job,
    approval::{Decision, Kind, Proposal, Review, Verdict},
};
use toolbay_wire::{Json, Object};

use self::{allow::AllowList, interpreter::Interpreter, run::Outcome};
use super::{Devops, DevopsSettings, Places};
use crate::{
    arguments::Arguments,
    blocking::blocking,
    definition::{Effect, Tool, answer, field},
};

pub const NAME: &str = "run_shell_command";
/// Linux passes no longer argument to a program than 128 KiB.
const LONGEST_COMMAND: usize = 100_000;
const LONGEST_RUN: Duration = Duration::from_secs(6 * 3600);

pub struct Shell {
    interpreter: Interpreter,
    environment: Vec<(OsString, OsString)>,
    allowed: AllowList,
    timeout: Duration,
}

/// The folder that a command would run in.
struct Workplace {
    real: PathBuf,
    is_default: bool,
}

/// In words for a model.
pub fn system_and_shell() -> (&'static str, &'static str) {
    (interpreter::system(), Interpreter::find().name)
}

impl Shell {
    pub fn new(settings: &DevopsSettings) -> Result<Self, String> {
        Ok(Self {
            interpreter: Interpreter::find(),
            environment: environment::for_commands(settings),
            allowed: AllowList::new(&settings.allow)?,
            timeout: settings.timeout.min(LONGEST_RUN),
        })
    }

    pub fn definition(&self) -> Json {
        let description = format!(
            "Run a {} command on the user's {} machine, once a person has approved it. Each call starts a new shell with \
             no terminal and empty input, so nothing can prompt. It returns when the shell exits; of long output, the \
             start and the end are kept.",
            self.interpreter.name,
            interpreter::system(),
        );
        let timeout = format!(
            "Seconds after which it is killed, with all that it started. Default {}.",
            self.timeout.as_secs_f64()
        );
        let input = &[
            field("command", "string", "The command line."),
            field("cwd", "string", "The folder to run it in. Default: the server's working directory.").optional(),
            field("timeout", "number", &timeout).optional(),
        ];
        let output = &[
            field("approved", "boolean", "If false, nothing was run, and stderr says why."),
            field("command", "string", "The command line."),
            field("returncode", ["integer", "null"], "Negative for a signal; null if it did not run to its end."),
            field("stdout", "string", "Its standard output."),
            field("stderr", "string", "Its standard error."),
            field("timed_out", "boolean", "Whether it was killed at its timeout."),
            field("truncated", "boolean", "Whether the middle of its output was left out."),
        ];
        Tool {
            name: NAME,
            title: "Run a shell command",
            description: &description,
            effect: Effect::Anything,
            input,
            output,
        }
        .into()
    }

    /// Runs `words` as they are if there are any, and else has the shell read `line`.
    async fn command(&self, line: &str, words: Option<Vec<String>>, folder: &Path) -> Result<Command, String> {
        let mut command = match words.as_deref() {
            Some([program, arguments @ ..]) => {
                let search_path = environment::search_path(&self.environment);
                let (program, directory) = (program.clone(), folder.to_owned());
                let program_path = blocking(move |_| {
                    which::which_in(&program, search_path, directory).map_err(|_| format!("`{program}` was not found"))
                });
                let mut command = Command::new(program_path.await?);
                command.args(arguments);
                command
            }
            _ => self.interpreter.command(line),
        };
        command.env_clear().envs(self.environment.iter().cloned()).current_dir(folder).stdin(Stdio::null());
        Ok(command)
    }
}

impl Devops {
    pub(super) async fn plan_command<'a>(
        &'a self,
        arguments: &Arguments,
        places: Arc<Places>,
        children: &'a Children,
    ) -> Result<Job<'a>, String> {
        arguments.allow_only(&["command", "cwd", "timeout"])?;
        let line = command_line(arguments)?;
        let limit = time_limit(arguments)?.unwrap_or(self.shell.timeout);
        let place = Self::workplace(places.clone(), arguments.optional_text("cwd")?.unwrap_or_default()).await?;
        // In a folder of the model's choosing, even `git status` runs whatever a config there tells it to.
        let words = if place.is_default { self.match_allow_list(&line, places).await? } else { None };

        let ruling =
            if words.is_some() { Some(Decision::new(Verdict::Once, "the allow list")) } else { self.mode.ruling() };
        let (folder, options) = (Some(place.real.display().to_string()), arguments.summary(&["timeout"]));
        let proposal = Proposal { kind: Kind::Command, subject: line.clone(), folder, options };
        let refused = line.clone();
        let work = async move {
            let running =
                async { run::run(self.shell.command(&line, words, &place.real).await?, limit, children).await };
            report(
                true,
                &line,
                running.await.unwrap_or_else(|cause| Outcome::never_ran(format!("Could not run it: {cause}"))),
            )
        };
        Ok(Job {
            review: Some(Review { proposal, ruling }),
            work: Box::pin(work),
            refusal: Box::new(move |why| report(false, &refused, Outcome::never_ran(why.into()))),
        })
    }

    /// Returns the words of a command that needs no approval. One whose arguments name a secret file always needs it.
    async fn match_allow_list(&self, line: &str, places: Arc<Places>) -> Result<Option<Vec<String>>, String> {
        let Some(words) = self.shell.allowed.covering(line) else { return Ok(None) };
        let arguments = self.shell.allowed.strip_prefix(&words).unwrap_or_default().to_vec();
        let names_secret = blocking(move |_| Ok(arguments.iter().any(|argument| places.is_secret_argument(argument))));
        Ok((!names_secret.await?).then_some(words))
    }

    async fn workplace(places: Arc<Places>, cwd: String) -> Result<Workplace, String> {
        blocking(move |_| {
            let unusable =
                |cause: &dyn std::fmt::Display| format!("Cannot run in {}: {cause}", places.anchor(&cwd).display());
            let real = places.resolve(&cwd).map_err(|error| unusable(&error))?;
            if !real.is_dir() {
                return Err(unusable(&"it is not a folder"));
            }
            let is_default = places.resolve("").is_ok_and(|default| default == real);
            Ok(Workplace { is_default, real })
        })
        .await
    }
}

fn command_line(arguments: &Arguments) -> Result<String, String> {
    match arguments.text("command")? {
        line if line.trim().is_empty() => Err("`command` is empty.".into()),
        line if line.contains('\0') => Err("`command` holds a NUL character, which no shell can be given.".into()),
        line if line.len() > LONGEST_COMMAND => Err(format!("`command` is over the limit of {LONGEST_COMMAND} bytes.")),
        line => Ok(line),
    }
}

fn time_limit(arguments: &Arguments) -> Result<Option<Duration>, String> {
    let read =
        |seconds| Duration::try_from_secs_f64(seconds).ok().filter(|limit| !limit.is_zero() && *limit <= LONGEST_RUN);
    let invalid = || format!("`timeout` is in seconds: above 0, and at most {}.", LONGEST_RUN.as_secs());
    arguments.number("timeout")?.map(|seconds| read(seconds).ok_or_else(invalid)).transpose()
}

fn report(approved: bool, command: &str, outcome: Outcome) -> Object {
    let Outcome { code, stdout, stderr, timed_out, truncated } = outcome;
    let text = format!(
        "approved: {approved}\ncommand: {command}\nreturncode: {}\nstdout:\n{stdout}\nstderr:\n{stderr}",
        json!(code)
    );
    let data = json!({
        "approved": approved, "command": command, "returncode": code,
        "stdout": stdout, "stderr": stderr, "timed_out": timed_out, "truncated": truncated,
    });
    answer([&*text], data).with("isError", code != Some(0))
}
