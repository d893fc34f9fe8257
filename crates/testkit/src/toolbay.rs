//! Runs the binary in a home of its own.

use std::{
    path::{Path, PathBuf},
    process::Stdio,
};

use serde_json::Value;
use tempfile::TempDir;
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader},
    process::{Child, Command},
};

use crate::{Client, soon};

pub struct Home {
    binary: PathBuf,
    folder: TempDir,
    work: TempDir,
    pub env: Vec<(&'static str, String)>,
    /// On Linux, the most writable memory that each of its processes may map (`RLIMIT_DATA`).
    pub memory_cap: Option<usize>,
}

pub struct Output {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

/// A running `toolbay serve`, killed when dropped.
pub struct Serving {
    pub process: Child,
    /// Without a path.
    pub url: String,
    pub key: String,
    /// The token of the sign-in link that it printed. A service prints none.
    pub link: String,
}

impl Home {
    pub fn new(binary: &str, config: &Value) -> Self {
        let [folder, work] = [(); 2].map(|()| tempfile::tempdir().unwrap());
        let home = Self { binary: binary.into(), folder, work, env: Vec::new(), memory_cap: None };
        std::fs::write(home.path().join("config.json"), format!("{config:#}")).unwrap();
        home
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    /// The working directory of every command.
    pub fn work(&self) -> PathBuf {
        self.work.path().canonicalize().unwrap()
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(&self.binary);
        if let Some(bytes) = self.memory_cap.filter(|_| cfg!(target_os = "linux")) {
            command = Command::new("prlimit");
            command.args([&format!("--data={bytes}"), "--core=0"]).arg(&self.binary);
        }
        for name in [
            "TOOLBAY_LOG",
            "TOOLBAY_LOG_FORMAT",
            "TOOLBAY_PUBLIC_URL",
            "JOURNAL_STREAM",
            "TOOLBAY_DATABASE_URL",
            "TOOLBAY_SECRET_KEY",
            "MCP_APPROVAL_MODE",
            "DISPLAY",
            "WAYLAND_DISPLAY",
            "LANGUAGE",
            "LC_ALL",
            "LC_MESSAGES",
        ] {
            command.env_remove(name);
        }
        // No test may reach a real provider, or MetaTool, with the keys of whoever runs it.
        let is_a_providers = |name: &str| {
            name.ends_with("_API_KEY")
                || name.ends_with("_BASE_URL")
                || name.starts_with("METATOOL_")
                || name == "MCP_CORE_HUB_MODEL"
        };
        for (name, _) in std::env::vars_os().filter(|(name, _)| name.to_str().is_some_and(is_a_providers)) {
            command.env_remove(name);
        }
        // Nor fetch a model, or use one of theirs.
        command.env("HF_HUB_OFFLINE", "1").env("HF_HUB_CACHE", self.path().join("models"));
        // Nor may any open a browser on the desktop of whoever runs it.
        command
            .envs([("SSH_CONNECTION", "test"), ("LANG", "C.UTF-8"), ("TERM", "xterm"), ("NO_COLOR", "")])
            .env("TOOLBAY_HOME", self.path());
        command.args(arguments).envs(self.env.iter().cloned()).current_dir(self.work());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
        command
    }

    pub async fn run(&self, arguments: &[&str]) -> Output {
        self.run_with_input(arguments, "").await
    }

    /// The home's path reads as `HOME` in what this returns.
    pub async fn run_with_input(&self, arguments: &[&str], input: &str) -> Output {
        let mut process = self.command(arguments).spawn().unwrap();
        let _not_read = process.stdin.take().unwrap().write_all(input.as_bytes()).await;
        let output = soon("the command to end", process.wait_with_output()).await.unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap().replace(self.path().to_str().unwrap(), "HOME");
        Output { code: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }

    pub async fn key(&self, arguments: &[&str]) -> String {
        self.run(&[&["key", "create"], arguments].concat()).await.stdout.trim().into()
    }

    /// The token of a sign-in link to the running gateway.
    pub async fn create_link(&self) -> String {
        self.run(&["open", "--print"]).await.stdout.trim().split_once("#signin=").unwrap().1.into()
    }

    pub async fn serve(&self) -> Serving {
        let key = self.key(&["test"]).await;
        let mut serving = self.serve_with(&[]).await;
        serving.key = key;
        serving
    }

    /// Makes no key.
    pub async fn serve_with(&self, flags: &[&str]) -> Serving {
        let mut process = self.command(&[&["serve", "--port", "0"], flags].concat()).spawn().unwrap();
        let mut log = BufReader::new(process.stderr.take().unwrap()).lines();
        let mut behind_a_proxy = None;
        let url = loop {
            let line = soon("the port to open", log.next_line()).await.unwrap().unwrap();
            if let Some(url) = line.strip_prefix("toolbay is serving MCP at ") {
                break behind_a_proxy.unwrap_or_else(|| url.trim_end_matches("/mcp").to_owned());
            }
            behind_a_proxy = line.strip_prefix("toolbay is listening at ").map(String::from);
        };
        // A server's warning can come first, since the link is saved in the database before it is logged.
        let link = loop {
            let line = soon("the link", log.next_line()).await.unwrap().unwrap();
            match line.split_once("#signin=") {
                Some((_, token)) => break token.into(),
                None if line.contains("`toolbay open --print`") => break String::new(),
                None => {}
            }
        };
        tokio::spawn(async move { while let Ok(Some(_)) = log.next_line().await {} });
        Serving { process, url, key: String::new(), link }
    }

    /// Nobody reads its stderr, as with some real clients.
    pub fn stdio(&self) -> Client {
        self.stdio_of(&["stdio"])
    }

    pub fn stdio_of(&self, arguments: &[&str]) -> Client {
        Client::over_stdio(self.command(arguments).spawn().unwrap())
    }
}

impl Serving {
    #[cfg(unix)]
    pub fn terminate(&self) {
        use rustix::process::{Pid, Signal, kill_process};
        kill_process(Pid::from_raw(self.process.id().unwrap().cast_signed()).unwrap(), Signal::TERM).unwrap();
    }

    /// A Streamable HTTP client that has yet to say anything.
    pub fn http(&self) -> Client {
        self.http_as(&self.key, "/mcp")
    }

    pub fn http_as(&self, key: &str, path: &str) -> Client {
        Client::over_http(format!("{}{path}", self.url), key)
    }

    pub async fn sse(&self) -> Client {
        Client::over_sse(&self.url, &self.key).await
    }

    /// A client of this revision, past its handshake if it needs one, that can answer every kind of question.
    pub async fn client(&self, revision: &str) -> Client {
        self.http().open(revision).await
    }
}
