//! The prompt: a line editor with history.

use std::{
    io::{ErrorKind, IsTerminal, stdout},
    path::{Path, PathBuf},
};

use anyhow::Result;
use rustyline::{
    Behavior, Cmd, Config, DefaultEditor, Event, EventHandler, KeyCode, KeyEvent, Modifiers, error::ReadlineError,
};
use toolbay_agent::Redactor;

use super::{
    TypedAhead,
    ahead::with_newlines,
    keys::{Draft, Exit, Keys},
};
use crate::terminal::{
    console::{Console, Modes},
    printable,
};

const PROMPT: &str = "> ";
const HISTORY_LINES: usize = 1000;
const LINE_UP: &str = "\x1b[A";

pub struct Editor {
    /// It is away on another thread while it waits for a line.
    inner: Option<DefaultEditor>,
    keys: Option<Keys>,
    history: PathBuf,
    redactor: Redactor,
    /// A signal may end us while the editor has the terminal in its own modes.
    _restored: Option<Modes>,
}

impl Editor {
    pub async fn open(history: PathBuf, redactor: Redactor) -> Result<Self> {
        // Stdout is for data, and may be a file.
        let behavior = if stdout().is_terminal() { Behavior::Stdio } else { Behavior::PreferTerm };
        let mut inner =
            DefaultEditor::with_config(Config::builder().max_history_size(HISTORY_LINES)?.behavior(behavior).build())?;
        inner.bind_sequence(KeyEvent(KeyCode::Enter, Modifiers::ALT), Cmd::Newline);
        let keys = Console::open().map(Keys::new);
        if let Some(keys) = &keys {
            inner.bind_sequence(Event::Any, EventHandler::Conditional(Box::new(keys.clone())));
        }
        let _restored = keys.as_ref().map(|keys| keys.console.keep_modes());
        let mut editor = Self { inner: Some(inner), keys, history, redactor, _restored };
        editor.access_history_file(DefaultEditor::load_history::<Path>).await?;
        Ok(editor)
    }

    pub async fn read(&mut self, ahead: TypedAhead) -> Result<Option<String>> {
        let line = match (ahead.entered_line(), &self.keys) {
            (Some(line), Some(keys)) => {
                keys.console.write(&format!("{PROMPT}{}\n", printable(&line))).await?;
                Some(line)
            }
            _ => self.edit(Draft(ahead.text(), String::new())).await?,
        };
        if let (Some(line), Some(inner)) = (&line, &mut self.inner)
            && inner.add_history_entry(self.redactor.apply(line.clone()))?
        {
            self.access_history_file(DefaultEditor::append_history::<Path>).await?;
        }
        Ok(line)
    }

    /// Runs `operation` off the runtime thread. Its error is ignored, since the history is only a convenience.
    async fn access_history_file(
        &mut self,
        operation: fn(&mut DefaultEditor, &Path) -> rustyline::Result<()>,
    ) -> Result<()> {
        let Some(mut inner) = self.inner.take() else { return Ok(()) };
        let path = self.history.clone();
        let (_outcome, inner) = tokio::task::spawn_blocking(move || (operation(&mut inner, &path), inner)).await?;
        self.inner = Some(inner);
        Ok(())
    }

    async fn edit(&mut self, mut draft: Draft) -> Result<Option<String>> {
        while let Some(mut inner) = self.inner.take() {
            let reading = move || (inner.readline_with_initial(PROMPT, (&draft.0, &draft.1)), inner);
            let (line, inner) = tokio::task::spawn_blocking(reading).await?;
            self.inner = Some(inner);
            let Some((exit, console)) = self.keys.as_ref().and_then(|keys| Some((keys.take_exit()?, &keys.console)))
            else {
                return understand(line);
            };
            draft = match exit {
                Exit::Enter(Draft(before, after), keys) if keys.trim().is_empty() => return Ok(Some(before + &after)),
                Exit::Enter(Draft(before, after), keys) => {
                    console.write(LINE_UP).await?;
                    Draft(before + &with_newlines(&keys), after)
                }
                Exit::Suspend(draft) => {
                    console.suspend();
                    draft
                }
            };
        }
        Ok(None)
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        if let (None, Some(keys)) = (&self.inner, &self.keys) {
            keys.console.abandon_editing();
        }
    }
}

fn understand(line: Result<String, ReadlineError>) -> Result<Option<String>> {
    match line {
        Ok(line) => Ok(Some(line)),
        Err(ReadlineError::Interrupted) => Ok(Some(String::new())),
        Err(ReadlineError::Eof) => Ok(None),
        Err(ReadlineError::Io(error)) if error.kind() == ErrorKind::InvalidData => {
            tracing::warn!("that was not UTF-8: set the terminal to it");
            Ok(Some(String::new()))
        }
        Err(error) => Err(error.into()),
    }
}
