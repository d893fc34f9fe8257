//! The user's lines: from an editor with history in a terminal, or else from a pipe.

mod ahead;
mod editor;
mod keys;

use std::{
    io::{IsTerminal, stdin},
    path::PathBuf,
};

pub use ahead::TypedAhead;
use anyhow::Result;
use toolbay_agent::Redactor;
use toolbay_hub::decode;

use self::editor::Editor;
use crate::terminal::piped::Piped;

/// More than any model takes in.
const MAX_BYTES: u64 = 16 << 20;

pub enum Input {
    Terminal(Box<Editor>),
    Pipe(Piped),
}

impl Input {
    pub async fn open(history: PathBuf, redactor: Redactor) -> Result<Self> {
        Ok(match stdin().is_terminal() {
            true => Self::Terminal(Box::new(Editor::open(history, redactor).await?)),
            false => Self::Pipe(Piped::open()),
        })
    }

    pub fn is_terminal(&self) -> bool {
        matches!(self, Self::Terminal(_))
    }

    /// Nothing at the end of the input. Ctrl-C in the editor gives an empty line.
    pub async fn next(&mut self, ahead: TypedAhead) -> Result<Option<String>> {
        match self {
            Self::Terminal(editor) => editor.read(ahead).await,
            Self::Pipe(pipe) => {
                let line = pipe.read_line(MAX_BYTES).await?;
                Ok((!line.is_empty()).then(|| text_of(&line)))
            }
        }
    }
}

pub async fn all_of_stdin() -> Result<String> {
    Ok(text_of(&Piped::open().read_all(MAX_BYTES).await?))
}

fn text_of(bytes: &[u8]) -> String {
    decode(bytes).replace("\r\n", "\n")
}
