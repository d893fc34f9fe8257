//! A real PostgreSQL on loopback, from Debian's package or the `PATH`. A test that needs one is `#[ignore]`d.

use std::{
    fs,
    net::TcpListener,
    os::unix::{
        fs::{MetadataExt, PermissionsExt},
        process::CommandExt,
    },
    path::PathBuf,
    process::{Command, Stdio},
};

use tempfile::TempDir;

/// The user `nobody`, since PostgreSQL will not run as root.
const NOBODY: u32 = 65_534;

/// It is stopped when dropped.
pub struct Postgres {
    pub url: String,
    port: u16,
    folder: TempDir,
}

impl Postgres {
    pub fn start() -> Self {
        let (folder, port) =
            (tempfile::tempdir().unwrap(), TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port());
        if rustix::process::geteuid().is_root() {
            std::os::unix::fs::chown(folder.path(), Some(NOBODY), Some(NOBODY)).unwrap();
        }
        let postgres = Self { url: format!("postgres://toolbay@127.0.0.1:{port}/postgres"), port, folder };
        assert!(postgres.run(
            "initdb",
            &["--username=toolbay", "--auth=trust", "--encoding=UTF8", "--locale=C.UTF-8", "--no-sync"]
        ));
        postgres.resume();
        postgres
    }

    /// As in a crash.
    pub fn halt(&self) {
        assert!(self.run("pg_ctl", &["stop", "--mode=immediate"]));
    }

    pub fn resume(&self) {
        let options = format!("--options=-p {} -h 127.0.0.1 -k '' -c shared_buffers=16MB", self.port);
        assert!(self.run("pg_ctl", &["start", "--log=server.log", &options]));
    }

    /// Writes a file in the data directory, with the owner and mode that the server requires of a private key.
    pub fn write_data_file(&self, name: &str, content: impl AsRef<[u8]>) {
        let file = self.folder.path().join("data").join(name);
        fs::write(&file, content).unwrap();
        fs::set_permissions(&file, fs::Permissions::from_mode(0o600)).unwrap();
        std::os::unix::fs::chown(&file, Some(self.folder.path().metadata().unwrap().uid()), None).unwrap();
    }

    pub fn execute(&self, sql: &str) {
        assert!(self.run("psql", &["--no-psqlrc", "--command", sql, &self.url]));
    }

    /// The schema and every row, less the random key that guards each dump.
    pub fn dump(&self) -> String {
        let dump = String::from_utf8(self.command("pg_dump").arg(&self.url).output().unwrap().stdout).unwrap();
        dump.split_inclusive('\n').filter(|line| !line.starts_with('\\')).collect()
    }

    fn run(&self, program: &str, arguments: &[&str]) -> bool {
        let status = self.command(program).args(arguments).stdout(Stdio::null()).status();
        status.unwrap_or_else(|error| panic!("cannot run {program}: {error}")).success()
    }

    fn command(&self, program: &str) -> Command {
        let of_debian =
            fs::read_dir("/usr/lib/postgresql").into_iter().flatten().flatten().map(|version| version.path());
        let mut command =
            Command::new(of_debian.max().map_or(PathBuf::from(program), |newest| newest.join("bin").join(program)));
        if rustix::process::geteuid().is_root() {
            command.uid(NOBODY).gid(NOBODY);
        }
        command.env("PGDATA", self.folder.path().join("data")).current_dir(self.folder.path());
        command
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        let _halted_already = self.run("pg_ctl", &["stop", "--mode=immediate"]);
    }
}
