//! The loop: ask the model, make the calls that it wants, and go on until it answers.

use std::time::Duration;

use futures_util::{StreamExt, stream};
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;
use toolbay_gateway::LocalClient;
use toolbay_reply::{Failure, Kind, Reply, ToolCall};
use toolbay_wire::Json;

use crate::{
    Endpoint, Event, Journal, Outcome, Redactor, Surroundings,
    event::Events,
    history::{History, Message, Role},
    journal::Saver,
    provider::{Prompt, Provider},
    runaway::Runaway,
    tools::{Caller, Toolbox},
    window::Window,
};

const PARALLEL_CALLS: usize = 8;
/// The limit of OpenAI, DeepSeek and others.
const MANY_TOOLS: usize = 128;

pub struct Settings {
    pub endpoint: Endpoint,
    pub redactor: Redactor,
    pub surroundings: Surroundings,
    pub temperature: Option<f64>,
    /// How long the provider may be silent.
    pub timeout: Duration,
    /// In tokens. When absent, the endpoint is asked.
    pub context_window: Option<usize>,
    /// The most replies in one turn.
    pub max_steps: u32,
}

pub struct Agent {
    provider: Provider,
    toolbox: Toolbox,
    history: History,
    window: Window,
    saver: Saver,
    redactor: Redactor,
    surroundings: Surroundings,
    max_steps: u32,
    has_been_answered: bool,
}

impl Agent {
    /// `past` is what the journal was given before, for a conversation that goes on.
    pub fn new(settings: Settings, client: LocalClient, journal: Box<dyn Journal>, past: &[Json]) -> Self {
        let Settings { endpoint, redactor, surroundings, temperature, timeout, context_window, max_steps } = settings;
        Self {
            provider: Provider::new(endpoint, temperature, timeout, redactor.clone()),
            toolbox: Toolbox::new(client),
            history: History::replay(past),
            window: Window::new(context_window),
            saver: Saver::new(journal, redactor.clone()),
            redactor,
            surroundings,
            max_steps,
            has_been_answered: false,
        }
    }

    /// Continues the conversation with other settings. What was learned about the previous provider is discarded.
    pub fn replace_settings(&mut self, settings: Settings) {
        let Settings { endpoint, redactor, surroundings, temperature, timeout, context_window, max_steps } = settings;
        self.provider = Provider::new(endpoint, temperature, timeout, redactor.clone());
        self.window = Window::new(context_window);
        self.saver.set_redactor(redactor.clone());
        (self.redactor, self.surroundings, self.max_steps) = (redactor, surroundings, max_steps);
    }

    pub fn endpoint(&mut self) -> &mut Endpoint {
        &mut self.provider.endpoint
    }

    /// Whether the endpoint has replied to the latest task.
    pub fn has_been_answered(&self) -> bool {
        self.has_been_answered
    }

    /// The user's last message and the answer to it, to remind them.
    pub fn last_exchange(&self) -> Option<(String, String)> {
        let answer = self.history.messages.last().filter(|message| message.role == Role::Assistant);
        Some((self.history.task()?.text(), answer.map(Message::text).unwrap_or_default()))
    }

    /// Does one task. However it ends, the conversation is saved and can go on. The last event has the outcome too.
    pub async fn turn(&mut self, task: &str, sender: mpsc::Sender<Event>, stop: &CancellationToken) -> Outcome {
        self.has_been_answered = false;
        self.history.mend("");
        self.history.push_text("user", &self.redactor.apply(task.into()));
        self.go_on(sender, stop).await
    }

    /// Takes up a turn at the request whose key was rejected, so that nothing is said or run twice.
    pub async fn go_on(&mut self, sender: mpsc::Sender<Event>, stop: &CancellationToken) -> Outcome {
        let events = Events(Some(&sender));
        let outcome = self.work(events, stop).await.unwrap_or_else(|failure| self.give_up(failure));
        self.toolbox.client.abandon_questions();
        if outcome == Outcome::Interrupted {
            self.history.mend(&std::mem::take(&mut self.provider.unfinished));
        }
        self.saver.save(&mut self.history).await;
        events.emit(Event::End(outcome.clone())).await;
        outcome
    }

    async fn work(&mut self, events: Events<'_>, stop: &CancellationToken) -> Result<Outcome, Failure> {
        let (mut runaway, stopped) = (Runaway::default(), |cause: String| Err(Failure::new(Kind::Final, cause)));
        for step in 1..=self.max_steps {
            events.emit(Event::Step(step)).await;
            let Some(mut reply) = stop.run_until_cancelled(self.ask(events)).await.transpose()? else {
                return Ok(Outcome::Interrupted);
            };
            self.has_been_answered = true;
            self.history.push(reply.message);
            events.emit_all(reply.usage.map(Event::Usage)).await;
            runaway.refuse_repeats(&mut reply.calls);
            match (reply.calls.is_empty(), reply.cut) {
                (true, None) => return Ok(Outcome::Answered(reply.answer)),
                (true, Some(why)) => return stopped(format!("the answer is incomplete: {why}")),
                (false, _) => self.make_calls(&reply.calls, &mut runaway, events, stop).await,
            }
            if stop.is_cancelled() {
                return Ok(Outcome::Interrupted);
            }
            if runaway.end_step() {
                return stopped("stopped, since the model keeps repeating the same calls".into());
            }
        }
        stopped(format!("stopped at the limit of {} steps (--max-steps), with the task unfinished", self.max_steps))
    }

    /// The task stays for another try, unless it may be what the provider objects to, and would spoil every later turn.
    fn give_up(&mut self, failure: Failure) -> Outcome {
        let mut cause = self.redactor.apply(failure.cause);
        if failure.kind.is_about_the_request() && !self.has_been_answered {
            self.history.retract();
            cause += "\nYour message is not kept in the conversation.";
        }
        if failure.kind == Kind::Key { Outcome::KeyRejected(cause) } else { Outcome::Failed(cause) }
    }

    async fn ask(&mut self, events: Events<'_>) -> Result<Reply, Failure> {
        let mut overflow = None;
        loop {
            self.toolbox.refresh().await.map_err(|cause| Failure::new(Kind::Final, cause))?;
            if self.switch_to_search(events).await {
                overflow = None;
                continue;
            }
            let system = self.redactor.apply(self.surroundings.prompt(self.toolbox.instructions.as_deref()).await);
            let tools = self.toolbox.definitions.clone();
            let messages = self.history.prompt(&system);
            let prompt = Prompt { messages: &messages, tools: tools.as_ref() };
            if self.window.fit(prompt.bytes(), &mut self.history, &mut self.provider, events).await? {
                overflow = None;
                continue;
            }
            if let Some(failure) = overflow {
                return Err(self.with_advice(failure));
            }
            // The last results are saved while the model reads them.
            let saving = self.saver.save(&mut self.history);
            let outcome = match tokio::join!(self.provider.complete(&prompt, events), saving).0 {
                Ok(reply) => self.reject_if_truncated(&prompt, reply, events).await,
                failure => failure,
            };
            match outcome {
                Ok(reply) => {
                    self.window.measure(&prompt, reply.usage.map_or(0, |usage| usage.input));
                    return Ok(reply);
                }
                Err(failure @ Failure { kind: Kind::Overflow { window }, .. }) => {
                    self.window.shrink_below(&prompt, window);
                    overflow = Some(failure);
                }
                Err(failure) => return Err(self.with_advice(failure)),
            }
        }
    }

    /// Discards a reply to a prompt that the endpoint has truncated.
    async fn reject_if_truncated(
        &mut self,
        prompt: &Prompt<'_>,
        reply: Reply,
        events: Events<'_>,
    ) -> Result<Reply, Failure> {
        let reported_tokens = reply.usage.map_or(0, |usage| usage.input);
        let outcome = self.window.check_truncation(prompt, reported_tokens, &self.history, &self.provider).await;
        if outcome.is_err() {
            events.emit(Event::Void).await;
            events.emit_all(reply.usage.map(Event::Usage)).await;
        }
        outcome.map(|()| reply)
    }

    /// Says whether it did, which it does once the tools would not fit.
    async fn switch_to_search(&mut self, events: Events<'_>) -> bool {
        let tools = self.toolbox.count();
        let is_too_much = tools > MANY_TOOLS || self.window.is_crowded_by(self.toolbox.bytes(), &self.provider).await;
        let switches = is_too_much && self.toolbox.start_searching();
        events.emit_all(switches.then_some(Event::SearchMode { tools })).await;
        switches
    }

    /// Neighbouring calls that only read run together. Any other runs alone, and only once it is on record.
    /// Each gets a result, even after a stop.
    async fn make_calls(
        &mut self,
        calls: &[ToolCall],
        runaway: &mut Runaway,
        events: Events<'_>,
        stop: &CancellationToken,
    ) {
        let room = stop.run_until_cancelled(self.window.room_for_results(calls.len(), &self.provider)).await;
        let (toolbox, redactor) = (&self.toolbox, &self.redactor);
        let caller = Caller { toolbox, redactor, room: room.unwrap_or(0), events, stop };
        for group in calls.chunk_by(|a, b| toolbox.is_read_only(a) && toolbox.is_read_only(b)).collect::<Vec<_>>() {
            if !toolbox.is_read_only(&group[0]) && !stop.is_cancelled() {
                self.saver.save(&mut self.history).await;
            }
            let running: Vec<_> = group.iter().map(|call| caller.make(call)).collect();
            let mut results = stream::iter(running).buffered(PARALLEL_CALLS).zip(stream::iter(group));
            while let Some((text, call)) = results.next().await {
                self.history.push_result(&call.id, &format!("{text}{}", runaway.note(call, &text)));
            }
        }
    }

    fn with_advice(&self, failure: Failure) -> Failure {
        let task_bytes = self.history.task().map_or(0, Message::bytes);
        let tool_bytes = self.toolbox.bytes();
        let advice = match (failure.kind, self.toolbox.count()) {
            (Kind::Overflow { .. }, _) if task_bytes > tool_bytes => {
                "\nhint: the message is too long for the model; shorten it, or name a file that holds it".into()
            }
            (Kind::Overflow { .. }, count) => {
                format!("\nhint: the task and the {count} tools alone are too much; --profile can pick fewer")
            }
            (Kind::Refused, count) if count > MANY_TOOLS => {
                format!("\nhint: {count} tools may be too many; --profile can pick fewer")
            }
            _ => return failure,
        };
        Failure { cause: failure.cause + &advice, ..failure }
    }
}
