//! `toolbay run`.

use std::{
    io::{IsTerminal, stdin},
    process::ExitCode,
};

use anyhow::{Result, bail, ensure};
use toolbay_agent::{Event, Outcome};
use toolbay_hub::Hub;

use super::INTERRUPTED;
use crate::{
    conversation::{AgentFlags, Answers, Desk, input},
    terminal,
};

#[derive(clap::Args)]
pub struct Run {
    /// What to do. With no words it is read from stdin; a `-` among them stands for stdin.
    task: Vec<String>,
    #[command(flatten)]
    flags: AgentFlags,
}

impl Run {
    pub async fn run(self, hub: &Hub) -> Result<ExitCode> {
        let mut desk = Desk::new(hub, &self.flags, Answers::AtTheEnd)?;
        let preparing = async {
            Ok::<_, anyhow::Error>((
                hub.agent(desk.client.clone(), &self.flags.options(), self.flags.resumes).await?,
                self.task().await?,
            ))
        };
        let prepared = tokio::select! {
            prepared = preparing => prepared,
            () = desk.interrupts.next() => return Ok(ExitCode::from(INTERRUPTED)),
        };
        if let (Err(error), true) = (&prepared, self.flags.json) {
            desk.transcript.take(Event::End(Outcome::Failed(format!("{error:#}"))))?;
        }
        let (mut agent, task) = prepared?;
        match desk.turn(&mut agent, &task).await? {
            Outcome::Answered(_) => Ok(ExitCode::SUCCESS),
            Outcome::Interrupted => Ok(ExitCode::from(INTERRUPTED)),
            Outcome::KeyRejected(cause) | Outcome::Failed(cause) => bail!(cause),
        }
    }

    async fn task(&self) -> Result<String> {
        ensure!(!self.task.is_empty() || !stdin().is_terminal(), "give a task, in words or on stdin");
        let words: Vec<_> = self.task.iter().map(String::as_str).filter(|word| *word != "-").collect();
        let mut task = words.join(" ");
        if words.is_empty() || words.len() < self.task.len() {
            task = format!("{task}\n\n{}", input::all_of_stdin().await?);
        } else if terminal::streams::has_unread_input() {
            tracing::warn!("stdin is not read when there is a task; add - to have it read too");
        }
        ensure!(!task.trim().is_empty(), "the task is empty");
        Ok(task.trim().into())
    }
}
