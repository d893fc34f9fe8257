//! `toolbay chat`.

use std::process::ExitCode;

use anyhow::{Result, anyhow, bail};
use futures_util::FutureExt;
use toolbay_agent::{Agent, Event, Outcome};
use toolbay_gateway::approval::Language;
use toolbay_hub::Hub;
use toolbay_wire::Json;

use super::{INTERRUPTED, arguments, call, tools};
use crate::{
    conversation::{
        AgentFlags, Answers, Desk,
        input::{Input, TypedAhead},
        region,
    },
    terminal,
};

const HELP: [&str; 2] = [
    "tools           list the tools\n\
     call TOOL JSON  call one yourself\n\
     /new            start a new conversation\n\
     /forget         delete all saved conversations and typed lines\n\
     exit, quit      leave; so does Ctrl-D\n\
     Ctrl-C stops a turn, and Alt-Enter starts another line.",
    "tools           列出工具\n\
     call TOOL JSON  手动调用工具\n\
     /new            开始新对话\n\
     /forget         删除所有已保存的对话和输入历史\n\
     exit, quit      退出；也可按 Ctrl-D\n\
     Ctrl-C 停止当前回合，Alt-Enter 换行。",
];
const REMINDER_CHARS: usize = 100;

#[derive(clap::Args)]
pub struct Chat {
    #[command(flatten)]
    flags: AgentFlags,
}

enum Line<'a> {
    Empty,
    Exit,
    Help,
    Tools,
    New,
    Forget,
    /// The tool and its arguments.
    Call(&'a str, &'a str),
    /// A word after a slash that is no command.
    Mistyped(&'a str),
    Task(&'a str),
}

struct Session<'a> {
    desk: Desk<'a>,
    flags: AgentFlags,
    /// Or why there is none.
    agent: Result<Agent, String>,
    language: Language,
}

impl Chat {
    pub async fn run(self, hub: &Hub) -> Result<ExitCode> {
        let mut desk = Desk::new(hub, &self.flags, Answers::AsTheyCome)?;
        let open_input = |flags: &AgentFlags| Input::open(hub.home.chat_history_file(), hub.redactor(&flags.options()));
        let mut input = open_input(&self.flags).await?;
        desk.typed_ahead = input.is_terminal().then(TypedAhead::default);
        desk.client.start_servers();
        let mut session =
            Session { desk, flags: self.flags, agent: Err(String::new()), language: Language::of_locale() };
        session.begin(session.flags.resumes, input.is_terminal()).await?;
        let (is_piped, mut has_failed) = (!input.is_terminal(), false);
        loop {
            let ahead = session.desk.typed_ahead.as_mut().map(std::mem::take).unwrap_or_default();
            let line = tokio::select! {
                line = input.next(ahead) => line?,
                () = session.desk.interrupts.next(), if is_piped => return Ok(ExitCode::from(INTERRUPTED)),
            };
            // Ctrl-C is often pressed twice, and the second must not stop the next turn.
            session.desk.interrupts.next().now_or_never();
            let done = match line.as_deref().map_or(Line::Exit, |line| understand(line, session.agent.is_ok())) {
                // A person has seen the errors; a script has only the exit code.
                Line::Exit => return Ok(if is_piped && has_failed { ExitCode::FAILURE } else { ExitCode::SUCCESS }),
                Line::Empty => continue,
                Line::Help => Ok(session.desk.transcript.say(session.language.pick(HELP[0], HELP[1]))?),
                Line::Tools => session.list_tools().await,
                Line::New => session.begin(false, !is_piped).await,
                Line::Forget => match session.forget().await {
                    Ok(()) if !is_piped => open_input(&session.flags).await.map(|fresh| input = fresh),
                    outcome => outcome,
                },
                Line::Call(tool, arguments) => session.call(tool, arguments).await,
                Line::Mistyped(word) => Err(anyhow!("there is no command /{word}\nhint: /help lists them")),
                Line::Task(task) => session.take_turn(task).await,
            };
            has_failed |= done.is_err();
            done.unwrap_or_else(|error| tracing::error!("{error:#}"));
            session.desk.transcript.rest()?;
        }
    }
}

/// A command needs no slash, as long as it cannot be a sentence such as "call me tomorrow".
fn understand(line: &str, has_model: bool) -> Line<'_> {
    fn first_word(text: &str) -> (&str, &str) {
        text.split_once(char::is_whitespace).map_or((text, ""), |(word, rest)| (word, rest.trim_start()))
    }
    let line = line.trim();
    let (word, rest) = first_word(line.strip_prefix('/').unwrap_or(line));
    let (tool, arguments) = first_word(rest);
    let is_marked = line.starts_with('/') || !has_model;
    match (&*word.to_lowercase(), rest) {
        ("", _) => Line::Empty,
        ("exit" | "quit", "") => Line::Exit,
        ("tools", "") => Line::Tools,
        ("help" | "?", "") if is_marked => Line::Help,
        ("new" | "clear", "") if line.starts_with('/') => Line::New,
        ("forget", "") if line.starts_with('/') => Line::Forget,
        ("call", _) if is_marked || arguments.starts_with('{') || (tool.contains('_') && arguments.is_empty()) => {
            Line::Call(tool, arguments)
        }
        (_, "") if line.starts_with('/') && word.chars().all(|letter| letter.is_ascii_alphabetic()) => {
            Line::Mistyped(word)
        }
        _ => Line::Task(line),
    }
}

impl Session<'_> {
    async fn begin(&mut self, resumes: bool, greets: bool) -> Result<()> {
        self.desk.renew_client();
        let (hub, client, options) = (self.desk.hub, self.desk.client.clone(), self.flags.options());
        let agent = match hub.agent(client.clone(), &options, resumes).await {
            Err(error) if resumes => {
                hub.agent(client, &options, false).await.inspect(|_| tracing::warn!("{error:#}; this is a new one"))
            }
            agent => agent,
        };
        self.agent = agent.map_err(|error| format!("{error:#}"));
        let say = match &mut self.agent {
            Err(cause) => format!("{cause}\n\n{}", self.language.pick(HELP[0], HELP[1])),
            Ok(_) if !greets => return Ok(()),
            Ok(agent) => {
                let endpoint = agent.endpoint();
                let (model, url) =
                    (endpoint.model.as_ref().map(|name| format!("{name} · ")).unwrap_or_default(), endpoint.shown());
                let short = |text: &str| terminal::summary(text, REMINDER_CHARS);
                let last =
                    agent.last_exchange().map(|(task, answer)| format!("\n\n> {}\n{}", short(&task), short(&answer)));
                format!("toolbay · {model}{url} · /help{}", last.unwrap_or_default())
            }
        };
        self.desk.transcript.say(&say)?;
        Ok(self.desk.transcript.rest()?)
    }

    async fn take_turn(&mut self, task: &str) -> Result<()> {
        let agent = self.agent.as_mut().map_err(|cause| anyhow!("{cause}"))?;
        let outcome = self.desk.turn(agent, task).await?;
        match region::try_other(&mut self.desk, agent, &mut self.flags, outcome).await? {
            Outcome::Answered(_) | Outcome::Interrupted => Ok(()),
            Outcome::Failed(cause) | Outcome::KeyRejected(cause) => bail!(cause),
        }
    }

    async fn list_tools(&mut self) -> Result<()> {
        let client = self.desk.client.clone();
        let listed = self.desk.attend(async |_events, stop| stop.run_until_cancelled(client.tools()).await).await?;
        let listed = listed.transpose()?.unwrap_or_default();
        Ok(self.desk.transcript.print_rows(&if self.flags.json {
            Json::array(listed).to_string()
        } else {
            tools::as_table(&listed)
        })?)
    }

    async fn call(&mut self, tool: &str, arguments: &str) -> Result<()> {
        anyhow::ensure!(!tool.is_empty(), "name a tool: call TOOL JSON");
        let arguments =
            if arguments.is_empty() { Json::EMPTY_OBJECT } else { arguments::parse_object(arguments.into())? };
        let client = self.desk.client.clone();
        let calling = async |events, stop: &tokio_util::sync::CancellationToken| {
            stop.run_until_cancelled(toolbay_agent::call_asking(&client, tool, arguments, Some(&events))).await
        };
        let result = self.desk.attend(calling).await?;
        client.abandon_questions();
        let Some(result) = result.transpose()? else {
            return Ok(self.desk.transcript.take(Event::End(Outcome::Interrupted)).map(drop)?);
        };
        Ok(self.desk.transcript.print(&if self.flags.json {
            Json::from(result).to_string()
        } else {
            call::as_text(&result).join("\n")
        })?)
    }

    async fn forget(&mut self) -> Result<()> {
        self.desk.hub.forget_conversations(&self.desk.client.caller().user).await?;
        let history_file = self.desk.hub.home.chat_history_file();
        if let Err(error) = tokio::task::spawn_blocking(move || std::fs::remove_file(history_file)).await?
            && error.kind() != std::io::ErrorKind::NotFound
        {
            bail!("cannot delete the input history: {error}");
        }
        self.desk
            .transcript
            .say(self.language.pick("All saved conversations are deleted.", "已删除所有保存的对话。"))?;
        self.begin(false, false).await
    }
}
