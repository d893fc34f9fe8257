//! Runs the binary in a real pseudo-terminal, as its controlling one.

use std::{fs::File, os::fd::OwnedFd};

use process_wrap::tokio::{ChildWrapper, CommandWrap, ProcessSession};
use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::unix::pipe,
    process::Command,
};

use crate::{Home, soon};

pub struct Terminal {
    pub process: Box<dyn ChildWrapper>,
    keys: pipe::Sender,
    screen: pipe::Receiver,
    unread: Vec<u8>,
    /// Reading fails while nobody has the other end open.
    _held_open: File,
}

impl Home {
    pub fn in_terminal(&self, arguments: &[&str]) -> Terminal {
        self.in_terminal_by(r#"exec "$@""#, arguments)
    }

    /// `script` is for `sh`, and finds the command in `"$@"`.
    pub fn in_terminal_by(&self, script: &str, arguments: &[&str]) -> Terminal {
        let master: OwnedFd = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
        rustix::io::fcntl_setfd(&master, rustix::io::FdFlags::CLOEXEC).unwrap();
        rustix::io::ioctl_fionbio(&master, true).unwrap();
        grantpt(&master).and_then(|()| unlockpt(&master)).unwrap();
        let name = ptsname(&master, Vec::new()).unwrap().into_string().unwrap();
        let flags = rustix::fs::OFlags::RDWR | rustix::fs::OFlags::NOCTTY | rustix::fs::OFlags::CLOEXEC;
        let _held_open = rustix::fs::open(&name, flags, rustix::fs::Mode::empty()).unwrap().into();

        let (inner, mut shell) = (self.command(arguments), Command::new("/bin/sh"));
        let inner = inner.as_std();
        shell
            .args(["-c", &format!("exec 0<>{name} 1>&0 2>&0; {script}"), "sh"])
            .arg(inner.get_program())
            .args(inner.get_args());
        for (name, value) in inner.get_envs() {
            match value {
                Some(value) => shell.env(name, value),
                None => shell.env_remove(name),
            };
        }
        shell.current_dir(self.work()).kill_on_drop(true);
        let process = CommandWrap::from(shell).wrap(ProcessSession).spawn().unwrap();
        let keys = pipe::Sender::from_owned_fd_unchecked(master.try_clone().unwrap()).unwrap();
        Terminal {
            process,
            keys,
            screen: pipe::Receiver::from_owned_fd_unchecked(master).unwrap(),
            unread: Vec::new(),
            _held_open,
        }
    }
}

impl Terminal {
    pub async fn type_in(&mut self, keys: &str) {
        self.keys.write_all(keys.as_bytes()).await.unwrap();
    }

    /// All that is shown from the end of the last match to the end of the next.
    pub async fn until(&mut self, text: &str) -> String {
        loop {
            if let Some(start) = self.unread.windows(text.len()).position(|window| window == text.as_bytes()) {
                return String::from_utf8(self.unread.drain(..start + text.len()).collect())
                    .unwrap()
                    .replace("\r\n", "\n");
            }
            let what = format!("{text:?} after {:.2000}", String::from_utf8_lossy(&self.unread));
            soon(&what, self.screen.read_buf(&mut self.unread)).await.unwrap();
        }
    }

    /// The URL that a server in this terminal serves MCP at.
    pub async fn endpoint(&mut self) -> String {
        self.until("serving MCP at ").await;
        self.until("\r\n").await.trim().into()
    }
}
