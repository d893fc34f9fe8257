//! The console on Windows. It is read key by key, since a read of a whole line cannot be called off.

use std::{
    io::{self, IsTerminal, Write},
    time::Duration,
};

use crossterm::event::{self, Event, KeyCode};
use unicode_width::UnicodeWidthChar;

const POLL_PAUSE: Duration = Duration::from_millis(30);

pub struct Console;

/// A console shows nothing that is typed until it is read, so there are no modes to keep.
pub struct Modes;

impl Console {
    pub fn open() -> Option<Self> {
        (io::stderr().is_terminal() && crossterm::ansi_support::supports_ansi()).then_some(Self)
    }

    pub fn is_ours(&self) -> bool {
        true
    }

    pub fn keep_modes(&self) -> Modes {
        Modes
    }

    pub fn mute(&self) -> Modes {
        Modes
    }

    pub fn capture(&self) -> Modes {
        Modes
    }

    /// Keys stay in the console's queue, where the editor finds them all.
    pub async fn read_keys(&self) -> Vec<u8> {
        std::future::pending().await
    }

    pub fn end_input_after(&self, _tenths: u8) -> bool {
        false
    }

    pub fn abandon_editing(&self) {}

    pub fn suspend(&self) {}

    /// A console takes no output while text in it is selected.
    pub async fn write(&self, text: &str) -> io::Result<()> {
        let text = text.to_owned();
        tokio::task::spawn_blocking(move || io::stderr().write_all(text.as_bytes())).await?
    }

    /// Forgets all that has been typed.
    pub async fn discard_input(&self) -> io::Result<()> {
        while event::poll(Duration::ZERO)? {
            event::read()?;
        }
        Ok(())
    }

    pub async fn read_line(&self) -> io::Result<String> {
        let mut line = String::new();
        while !line.ends_with('\n') {
            let echo = match next_key().await? {
                KeyCode::Backspace => "\x08 \x08".repeat(line.pop().and_then(UnicodeWidthChar::width).unwrap_or(0)),
                KeyCode::Enter => typed(&mut line, '\n'),
                KeyCode::Char(character) => typed(&mut line, character),
                _ => continue,
            };
            self.write(&echo).await?;
        }
        Ok(line)
    }
}

fn typed(line: &mut String, character: char) -> String {
    line.push(character);
    character.into()
}

async fn next_key() -> io::Result<KeyCode> {
    loop {
        if !event::poll(Duration::ZERO)? {
            tokio::time::sleep(POLL_PAUSE).await;
        } else if let Event::Key(key) = event::read()?
            && key.is_press()
        {
            return Ok(key.code);
        }
    }
}
