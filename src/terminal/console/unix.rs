//! The terminal on Linux and macOS. It is opened anew, so that reading it without blocking changes nothing for others.

use std::{
    io::{self, stderr, stdin},
    os::fd::{AsFd, OwnedFd},
    time::Duration,
};

use rustix::{
    fs::{Mode, OFlags},
    process::{Signal, getpgrp, kill_current_process_group},
    termios::{
        LocalModes, OptionalActions, QueueSelector, SpecialCodeIndex, Termios, tcflush, tcgetattr, tcgetpgrp,
        tcsetattr, ttyname,
    },
};
use tokio::net::unix::pipe;

/// The longest line that a terminal holds.
const LINE_BYTES: usize = 4096;
const BACKGROUND_PAUSE: Duration = Duration::from_millis(200);
const BRACKETED_PASTE_OFF: &[u8] = b"\x1b[?2004l";

/// Tokio's pipes are its safe way to poll any descriptor.
pub struct Console {
    keys: pipe::Receiver,
    screen: pipe::Sender,
}

pub struct Modes(Option<(OwnedFd, Termios)>);

impl Drop for Modes {
    fn drop(&mut self) {
        let is_ours =
            |(device, _): &&(OwnedFd, Termios)| !tcgetpgrp(device).is_ok_and(|foreground| foreground != getpgrp());
        let _terminal_is_gone =
            self.0.as_ref().filter(is_ours).map(|(device, modes)| tcsetattr(device, OptionalActions::Now, modes));
    }
}

impl Console {
    /// A program that has neither stream on a terminal is run by another, whose terminal it must leave alone.
    pub fn open() -> Option<Self> {
        let name =
            [stdin().as_fd(), stderr().as_fd()].into_iter().find_map(|stream| ttyname(stream, Vec::new()).ok())?;
        let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::NONBLOCK | OFlags::CLOEXEC;
        // After `su`, the device belongs to somebody else.
        let device =
            [&*name, c"/dev/tty"].into_iter().find_map(|path| rustix::fs::open(path, flags, Mode::empty()).ok())?;
        let screen = pipe::Sender::from_owned_fd_unchecked(device.try_clone().ok()?).ok()?;
        Some(Self { keys: pipe::Receiver::from_owned_fd_unchecked(device).ok()?, screen })
    }

    /// Whether it is still there, and we are not a background job, which the system would stop for reading it.
    pub fn is_ours(&self) -> bool {
        tcgetpgrp(&self.keys).map_or_else(|_| rustix::termios::isatty(&self.keys), |foreground| foreground == getpgrp())
    }

    pub async fn write(&self, text: &str) -> io::Result<()> {
        let mut rest = text.as_bytes();
        while !rest.is_empty() {
            self.until_ours().await?;
            self.screen.writable().await?;
            rest = &rest[unless_busy(self.screen.try_write(rest))?.unwrap_or(0)..];
        }
        Ok(())
    }

    /// Has the terminal's present modes come back when the guard is dropped.
    pub fn keep_modes(&self) -> Modes {
        let saved = || Some((self.keys.as_fd().try_clone_to_owned().ok()?, tcgetattr(&self.keys).ok()?));
        Modes(self.is_ours().then(saved).flatten())
    }

    /// Stops showing what is typed, until the guard is dropped.
    pub fn mute(&self) -> Modes {
        let before = self.keep_modes();
        self.change_modes(|modes| modes.local_modes.remove(LocalModes::ECHO));
        before
    }

    /// Like [`Self::mute`], and has each key come at once, for [`Self::read_keys`].
    pub fn capture(&self) -> Modes {
        let before = self.mute();
        self.change_modes(|modes| {
            modes.local_modes.remove(LocalModes::ICANON);
            (modes.special_codes[SpecialCodeIndex::VMIN], modes.special_codes[SpecialCodeIndex::VTIME]) = (1, 0);
        });
        before
    }

    /// Has a line editor's reads meet the end of the input after so many tenths of a second without a key, until it
    /// gives the terminal back. Says whether that could be done.
    pub fn end_input_after(&self, tenths: u8) -> bool {
        self.change_modes(|modes| {
            (modes.special_codes[SpecialCodeIndex::VMIN], modes.special_codes[SpecialCodeIndex::VTIME]) = (0, tenths);
        })
    }

    /// Does what a line editor would have done on its way out.
    pub fn abandon_editing(&self) {
        if self.is_ours() {
            let _terminal_is_gone = rustix::io::write(&self.screen, &[BRACKETED_PASTE_OFF, b"\n"].concat());
        }
    }

    /// Does what Ctrl-Z does. Only on the main thread does this wait for the job to go on.
    pub fn suspend(&self) {
        let _goes_on_at_once = kill_current_process_group(Signal::TSTP);
    }

    /// Forgets all that has been typed, finished line or not.
    pub async fn discard_input(&self) -> io::Result<()> {
        self.until_ours().await?;
        Ok(tcflush(&self.keys, QueueSelector::IFlush)?)
    }

    /// Empty for Ctrl-D.
    pub async fn read_line(&self) -> io::Result<String> {
        let (mut line, mut buffer) = (Vec::new(), [0; LINE_BYTES]);
        while !matches!(line.last(), Some(b'\n' | b'\r')) && line.len() < LINE_BYTES {
            self.keys.readable().await?;
            self.until_ours().await?;
            match unless_busy(self.keys.try_read(&mut buffer))? {
                Some(0) => return Ok(String::new()),
                count => line.extend(&buffer[..count.unwrap_or(0)]),
            }
        }
        Ok(String::from_utf8_lossy(&line).into_owned())
    }

    /// Whatever has been typed. It never ends if the terminal is gone.
    pub async fn read_keys(&self) -> Vec<u8> {
        let mut buffer = [0; LINE_BYTES];
        while self.keys.readable().await.is_ok() && self.until_ours().await.is_ok() {
            match unless_busy(self.keys.try_read(&mut buffer)) {
                Ok(None) => {}
                Ok(Some(0)) | Err(_) => break,
                Ok(Some(count)) => return buffer[..count].into(),
            }
        }
        std::future::pending().await
    }

    fn change_modes(&self, change: impl FnOnce(&mut Termios)) -> bool {
        let Some(mut modes) = tcgetattr(&self.keys).ok().filter(|_| self.is_ours()) else { return false };
        change(&mut modes);
        tcsetattr(&self.keys, OptionalActions::Now, &modes).is_ok()
    }

    async fn until_ours(&self) -> io::Result<()> {
        while !self.is_ours() {
            tcgetattr(&self.keys)?;
            tokio::time::sleep(BACKGROUND_PAUSE).await;
        }
        Ok(())
    }
}

fn unless_busy(attempt: io::Result<usize>) -> io::Result<Option<usize>> {
    match attempt {
        Err(error) if error.kind() == io::ErrorKind::WouldBlock => Ok(None),
        attempt => attempt.map(Some),
    }
}
