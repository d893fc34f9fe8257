//! The shell that reads commands. It is not the user's login shell, since models write for bash and PowerShell.

use std::path::PathBuf;

use tokio::process::Command;

/// Each with its program and the flags before the command, best first. The last is always there.
#[cfg(unix)]
const KNOWN: [(&str, &str, &[&str]); 2] = [("bash", "bash", &["--norc", "-c", "--"]), ("sh", "/bin/sh", &["-c", "--"])];
#[cfg(windows)]
const KNOWN: [(&str, &str, &[&str]); 2] = {
    const FLAGS: &[&str] = &["-NoLogo", "-NoProfile", "-NonInteractive", "-Command"];
    [("PowerShell 7", "pwsh", FLAGS), ("Windows PowerShell 5", "powershell", FLAGS)]
};

/// PowerShell would turn every failing exit code into 1.
const EPILOGUE: &str =
    if cfg!(windows) { "\nif (-not $?) { if ($LASTEXITCODE) { exit $LASTEXITCODE }; exit 1 }" } else { "" };

pub struct Interpreter {
    pub name: &'static str,
    program: PathBuf,
    flags: &'static [&'static str],
}

impl Interpreter {
    pub fn find() -> Self {
        let [(name, program, flags), fallback] = KNOWN;
        match which::which_global(program) {
            Ok(program) if program.is_absolute() => Self { name, program, flags },
            _ => Self { name: fallback.0, program: fallback.1.into(), flags: fallback.2 },
        }
    }

    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(&self.program);
        command.args(self.flags).arg(format!("{line}{EPILOGUE}"));
        command
    }
}

pub fn system() -> &'static str {
    match std::env::consts::OS {
        "linux" => "Linux",
        "macos" => "macOS",
        "windows" => "Windows",
        other => other,
    }
}
