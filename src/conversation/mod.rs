//! The agent in a terminal, as `chat` and `run` share it: its flags, and one turn from start to end.

mod activity;
mod form;
pub mod input;
pub mod region;
mod speech;
mod transcript;

use std::{io, time::Duration};

use anyhow::Result;
use futures_util::future::OptionFuture;
use tokio::{sync::mpsc, time::MissedTickBehavior};
use tokio_util::sync::CancellationToken;
use toolbay_agent::{Agent, Choices, Event, Outcome};
use toolbay_gateway::{DEFAULT_PROFILE, LocalClient};
use toolbay_hub::{AgentOptions, Hub, Waiting};
pub use transcript::{Answers, Transcript};

use self::input::TypedAhead;
use crate::{
    attendant::Attendant,
    signals::StopRequests,
    terminal::{console::Console, prompt},
};

const FRAME: Duration = Duration::from_millis(40);
const QUEUED_EVENTS: usize = 256;

#[derive(clap::Args)]
pub struct AgentFlags {
    /// The profile whose tools and rules apply.
    #[arg(long, default_value = DEFAULT_PROFILE)]
    profile: String,
    /// Go on from the latest conversation: of this folder, or else of any.
    #[arg(long = "continue", short = 'c')]
    pub resumes: bool,
    /// Print each event as a line of JSON.
    #[arg(long)]
    pub json: bool,
    /// The model's name.
    #[arg(long)]
    model: Option<String>,
    /// An OpenAI-compatible API, such as http://localhost:11434/v1.
    #[arg(long, value_name = "URL")]
    base_url: Option<String>,
    /// Its key. Other users of the machine can see this; a variable or the config is safer.
    #[arg(long, value_name = "KEY")]
    api_key: Option<String>,
    /// From 0 to 2 [default: the provider's].
    #[arg(long, value_parser = parse_temperature)]
    temperature: Option<f64>,
    /// The most replies of the model to one task [default: 50].
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    max_steps: Option<u32>,
    /// How many tokens the model takes in [default: as its endpoint says].
    #[arg(long, value_name = "TOKENS", value_parser = clap::value_parser!(u32).range(1..))]
    context_window: Option<u32>,
}

impl AgentFlags {
    pub fn options(&self) -> AgentOptions {
        AgentOptions {
            choices: Choices {
                model: self.model.clone(),
                base_url: self.base_url.clone(),
                api_key: self.api_key.clone(),
            },
            temperature: self.temperature,
            context_window: self.context_window.map(|tokens| tokens as usize),
            max_steps: self.max_steps,
        }
    }
}

/// The user's side of a conversation.
pub struct Desk<'a> {
    pub hub: &'a Hub,
    pub client: LocalClient,
    pub console: Option<Console>,
    pub transcript: Transcript,
    pub interrupts: StopRequests,
    /// Absent if no prompt of ours follows the work, and the keys are for the shell.
    pub typed_ahead: Option<TypedAhead>,
    waiting: Waiting,
}

impl<'a> Desk<'a> {
    pub fn new(hub: &'a Hub, flags: &AgentFlags, answers: Answers) -> Result<Self> {
        let console = Console::open();
        let client = LocalClient::new(&hub.gateway, hub.local_caller("the agent", "Agent"), Some(&flags.profile))?;
        Attendant::new(hub).with_terminal().attend_without_asking();
        Ok(Self {
            hub,
            client: client.conversing(console.is_some()).into_sole(),
            console,
            transcript: Transcript::new(if flags.json { Answers::AsEvents } else { answers }),
            interrupts: StopRequests::interrupts()?,
            typed_ahead: None,
            waiting: hub.own_approvals(),
        })
    }

    /// For a new conversation, in which no approval of the last one holds.
    pub fn renew_client(&mut self) {
        self.client = self.client.conversing(self.console.is_some());
    }

    pub async fn turn(&mut self, agent: &mut Agent, task: &str) -> Result<Outcome> {
        self.attend(async |events, stop| agent.turn(task, events, stop).await).await
    }

    /// Shows the events of some work, asks the person what it needs asked, and has Ctrl-C stop it.
    pub async fn attend<T>(
        &mut self,
        work: impl AsyncFnOnce(mpsc::Sender<Event>, &CancellationToken) -> T,
    ) -> Result<T> {
        let ((sender, events), stop) = (mpsc::channel(QUEUED_EVENTS), CancellationToken::new());
        let mut view = View {
            hub: self.hub,
            console: self.console.as_ref(),
            transcript: &mut self.transcript,
            typed_ahead: self.typed_ahead.as_mut(),
            waiting: &mut self.waiting,
        };
        let showing = async {
            let shown = view.show(events, &stop).await;
            // Nobody would see what the work went on to do.
            stop.cancel();
            shown
        };
        let mut both = std::pin::pin!(async { tokio::join!(work(sender, &stop), showing) });
        loop {
            tokio::select! {
                (outcome, shown) = &mut both => return Ok(shown.map(|()| outcome)?),
                () = self.interrupts.next() => stop.cancel(),
            }
        }
    }
}

struct View<'a> {
    hub: &'a Hub,
    console: Option<&'a Console>,
    transcript: &'a mut Transcript,
    typed_ahead: Option<&'a mut TypedAhead>,
    waiting: &'a mut Waiting,
}

impl View<'_> {
    async fn show(&mut self, mut events: mpsc::Receiver<Event>, stop: &CancellationToken) -> io::Result<()> {
        let mut frames = tokio::time::interval(FRAME);
        frames.set_missed_tick_behavior(MissedTickBehavior::Skip);
        // What is typed meanwhile is kept for the next prompt, and would only spoil the drawing.
        let (is_live, keeps_keys) = (self.transcript.is_live(), self.typed_ahead.is_some());
        let keyboard = self.console.filter(|_| is_live);
        let mute = || keyboard.map(if keeps_keys { Console::capture } else { Console::mute });
        let mut _muted = mute();
        self.transcript.begin();
        loop {
            let can_ask = self.console.is_some() && !stop.is_cancelled();
            let question = tokio::select! {
                biased;
                _ = frames.tick(), if is_live => self.transcript.draw().map(|()| None)?,
                Some(keys) = OptionFuture::from(keyboard.map(Console::read_keys)), if keeps_keys => {
                    self.typed_ahead.iter_mut().for_each(|ahead| ahead.push(&keys));
                    None
                }
                event = events.recv() => match event {
                    Some(event) => self.transcript.take(event)?.map(Some),
                    None => break,
                },
                true = async { self.waiting.wait_for(|all| !all.is_empty()).await.is_ok() }, if can_ask => Some(None),
            };
            let (Some(question), Some(console)) = (question, self.console) else { continue };
            self.transcript.make_way()?;
            self.hold_typed_ahead();
            _muted = None;
            let asking = async {
                match question {
                    Some(question) => form::ask(console, question).await,
                    None => prompt::ask_first(console, self.hub.approvals(), self.waiting, "the terminal").await,
                }
            };
            match stop.run_until_cancelled(asking).await {
                Some(asked) => asked?,
                None => console.write("\n").await?,
            }
            _muted = mute();
        }
        if stop.is_cancelled() {
            self.hold_typed_ahead();
        }
        self.transcript.end()
    }

    fn hold_typed_ahead(&mut self) {
        self.typed_ahead.iter_mut().for_each(|ahead| ahead.hold());
    }
}

fn parse_temperature(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|number| (0.0..=2.0).contains(number)).ok_or("give a number from 0 to 2")
}
