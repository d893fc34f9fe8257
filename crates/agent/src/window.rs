//! Keeps a conversation inside the model's context window, by having its older part summarized.

use tokio::sync::OnceCell;
use toolbay_reply::{Failure, Kind, clip::SMALLEST_EXCERPT};

use crate::{
    Event,
    event::Events,
    history::{History, Message, Role},
    provider::{Prompt, Provider, ReportedWindow},
    summary::summarize,
    truncation::{MIN_WINDOW_TOKENS, detect_truncation},
};

/// For an endpoint that does not tell. If it is smaller, the first overflow says so.
const USUAL_TOKENS: usize = 128_000;
/// No model takes in less, so a prompt of this size needs no asking.
const SAFE_TOKENS: usize = 3000;
/// Right for Chinese, and on the safe side for English.
const BYTES_PER_TOKEN: usize = 3;
/// The most that one result takes up, however large the window.
const LARGEST_RESULT: usize = 72 << 10;

pub struct Window {
    tokens: Option<usize>,
    has_asked: bool,
    /// What the endpoint reported after a reply, and so with the model loaded.
    loaded_window: OnceCell<Option<ReportedWindow>>,
    /// A prompt's bytes, and the tokens that the provider counted in it.
    measured: Option<(usize, usize)>,
}

impl Window {
    pub fn new(tokens: Option<usize>) -> Self {
        Self { tokens, has_asked: false, loaded_window: OnceCell::new(), measured: None }
    }

    pub fn measure(&mut self, prompt: &Prompt<'_>, tokens: u64) {
        self.measured = Some((prompt.bytes(), usize::try_from(tokens).unwrap_or(0).min(u32::MAX as usize)));
    }

    /// Takes the provider's word that this prompt is too large.
    pub fn shrink_below(&mut self, prompt: &Prompt<'_>, stated: Option<u64>) {
        let stated = stated.and_then(|tokens| usize::try_from(tokens).ok());
        let known = self.tokens.into_iter().chain(stated).min().unwrap_or(USUAL_TOKENS);
        self.tokens = Some(known.min(self.estimate(prompt.bytes()) * 9 / 10));
    }

    /// Fails with [`Kind::Overflow`] if the endpoint answered a truncated `prompt`, of which it counted `reported_tokens`.
    pub async fn check_truncation(
        &mut self,
        prompt: &Prompt<'_>,
        reported_tokens: u64,
        history: &History,
        provider: &Provider,
    ) -> Result<(), Failure> {
        let prompt_bytes = prompt.bytes();
        if prompt_bytes < MIN_WINDOW_TOKENS || provider.endpoint.is_a_vendors() {
            return Ok(());
        }
        let known_window = match *self.loaded_window.get_or_init(|| provider.window()).await {
            Some(window) if !window.truncates_prompts => return Ok(()),
            window => window.map(|window| window.tokens),
        };
        // Ollama's window holds even if `context_window` is larger.
        self.tokens = self.tokens.into_iter().chain(known_window).min();
        let estimated_tokens = self.estimate(prompt_bytes);
        let reported_tokens = usize::try_from(reported_tokens).unwrap_or(0).min(u32::MAX as usize);
        // The count does not always show that old messages were dropped, so a summary replaces them if they may have been.
        let needs_compaction = |window: &usize| {
            estimated_tokens > *window
                && outdated(history, prompt_bytes, window * prompt_bytes / estimated_tokens).is_some()
        };
        let window = detect_truncation(prompt_bytes, reported_tokens, known_window).filter(|_| reported_tokens > 0);
        let Some(window) = window.or(known_window.filter(needs_compaction)) else { return Ok(()) };
        let cause = format!(
            "{} truncated a prompt of about {estimated_tokens} tokens to fit its context window of {window} tokens\n\
             hint: for Ollama, raise OLLAMA_CONTEXT_LENGTH or the model's `num_ctx`",
            provider.endpoint.shown()
        );
        Err(Failure::new(Kind::Overflow { window: Some(window as u64) }, cause))
    }

    /// How many bytes each of so many results may have.
    pub async fn room_for_results(&mut self, count: usize, provider: &Provider) -> usize {
        (self.size(provider).await * BYTES_PER_TOKEN / 4 / count.max(1)).clamp(SMALLEST_EXCERPT, LARGEST_RESULT)
    }

    /// Whether so many bytes in every prompt would leave the conversation less than half of the window.
    pub async fn is_crowded_by(&mut self, bytes: usize, provider: &Provider) -> bool {
        let needed = bytes / BYTES_PER_TOKEN;
        (self.tokens.is_some() || needed >= SAFE_TOKENS) && needed > self.size(provider).await / 2
    }

    /// Compacts the history if a prompt of this many bytes leaves too little room for a reply. Says whether it did.
    pub async fn fit(
        &mut self,
        bytes: usize,
        history: &mut History,
        provider: &mut Provider,
        events: Events<'_>,
    ) -> Result<bool, Failure> {
        let needed = self.estimate(bytes);
        if (self.tokens.is_none() && needed < SAFE_TOKENS) || needed < self.size(provider).await * 4 / 5 {
            return Ok(false);
        }
        let room = self.size(provider).await * bytes / needed.max(1);
        let Some(count) = outdated(history, bytes, room) else { return Ok(false) };
        events.emit(Event::Compacting { messages: count }).await;
        let summary = summarize(history.summary.as_deref(), &history.messages[..count], room, provider, events).await?;
        history.summarize(count, &summary);
        self.measured = None;
        Ok(true)
    }

    async fn size(&mut self, provider: &Provider) -> usize {
        if self.tokens.is_none() && !self.has_asked {
            self.tokens = provider.window().await.map(|window| window.tokens);
            // Before its first reply, an endpoint may not have loaded the model.
            self.has_asked = self.measured.is_some();
        }
        self.tokens.unwrap_or(USUAL_TOKENS)
    }

    fn estimate(&self, bytes: usize) -> usize {
        match self.measured.filter(|(then, _)| *then <= bytes) {
            // Some providers count only what was not in their cache.
            Some((then, tokens)) => tokens.max(then / (BYTES_PER_TOKEN + 1)) + (bytes - then) / BYTES_PER_TOKEN,
            None => bytes / BYTES_PER_TOKEN,
        }
    }
}

/// How many messages to replace by a summary, if that would help a prompt of so many bytes into the room. The rest starts
/// with one of the model's, so calls and their results stay together.
fn outdated(history: &History, bytes: usize, room: usize) -> Option<usize> {
    let messages = &history.messages[..];
    let (task, all) = (history.task()?.bytes(), size_of_all(messages));
    // No summary shortens the system prompt, the tools or the task.
    let spare = room.checked_sub(bytes.saturating_sub(all) + task);
    if spare.is_none() && history.last_role() == Some(Role::User) {
        return None;
    }
    let mut size = 0;
    let mut tails = messages.iter().enumerate().rev().filter_map(|(start, message)| {
        size += message.bytes();
        (message.role == Role::Assistant).then_some((start, size))
    });
    let (latest, latest_size) = tails.next()?;
    let count = tails.take_while(|(_, size)| *size <= room / 4).last().map_or(latest, |(start, _)| start);
    // The user's last message among the old ones stays too.
    let staying =
        |count| messages[..count].iter().rfind(|message| message.role == Role::User).map_or(0, Message::bytes);
    // The model has yet to read the results of its last calls, so they go only if nothing else makes room.
    let overflows_alone = spare.is_some_and(|spare| staying(latest) + latest_size > spare + task);
    let count = if overflows_alone { messages.len() } else { count };
    (size_of_all(&messages[..count]) - staying(count) > (room / 10).min(bytes / 4)).then_some(count)
}

fn size_of_all(messages: &[Message]) -> usize {
    messages.iter().map(Message::bytes).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Takes each message as its role's initial and its size. The room is 10,000 bytes, and the tools take 1000.
    fn outdated_of(messages: &str) -> Option<usize> {
        let mut history = History::default();
        for (initial, size) in messages.split(' ').map(|message| message.split_at(1)) {
            let role = ["user", "assistant", "tool"].into_iter().find(|role| role.starts_with(initial)).unwrap();
            history.push_text(role, &"x".repeat(size.parse().unwrap()));
        }
        outdated(&history, size_of_all(&history.messages) + 1000, 10_000)
    }

    #[test]
    fn the_newest_results_stay_unless_they_alone_overflow() {
        assert_eq!(outdated_of("u9 a9 t3000 a9 t3000 a9 t3000"), Some(5));
        assert_eq!(outdated_of("u9 a9 t7000 a9 t500 a9 t500"), Some(3));
        assert_eq!(outdated_of("u9 a9 t8000"), None);
        assert_eq!(outdated_of("u9 a9 t9500"), Some(3));
    }

    #[test]
    fn nothing_is_summarized_for_a_task_that_can_never_fit() {
        assert_eq!(outdated_of("u9 a9 t3000 a9 u80000"), None);
        assert_eq!(outdated_of("u9 a9 t3000 a9 u6000"), Some(3));
        assert_eq!(outdated_of("u5000 a9 u6000"), Some(3));
    }

    #[test]
    fn an_overflow_never_widens_the_window() {
        let (mut window, huge) = (Window::new(Some(8000)), [(&*"x".repeat(80_000)).into()]);
        window.shrink_below(&Prompt { messages: &huge, tools: None }, Some(20_000));
        assert_eq!(window.tokens, Some(8000));
    }
}
