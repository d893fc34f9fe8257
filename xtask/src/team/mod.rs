//! A team's setup on loopback: PostgreSQL, three replicas, and nginx with the config that we ship.

pub mod marks;
mod user;

use crate::{paths, process::Server, toolbay::Toolbay};
use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use std::{
    fs,
    path::{Path, PathBuf},
    sync::Arc,
};
use tokio::process::Command;
use toolbay_testkit::Postgres;
pub use user::User;

pub const USERS: usize = 30;

/// Its parts are stopped in this order.
pub struct Team {
    pub balancer: Server,
    pub replicas: Vec<Replica>,
    pub database: Arc<Postgres>,
    /// Where each call of `marks__mark` leaves a line.
    pub marks: PathBuf,
}

pub struct Replica {
    pub toolbay: Toolbay,
    pub server: Server,
}

impl Team {
    /// The replicas start together, each with a home of its own, on an empty database.
    pub async fn start(binary: &Path, folder: &Path, default_profile: &Value) -> Result<Self> {
        let (database, marks) = (Arc::new(Postgres::start()), folder.join("marks.txt"));
        let marker = json!({ "command": std::env::current_exe()?, "args": ["mark", marks, "${REPLICA}"] });
        let servers = json!({ "marks": marker, "memory": { "builtin": "memory" } });
        let mut default_profile = default_profile.clone();
        default_profile["servers"] = json!(["marks", "memory"]);
        let start = async |number: usize| {
            let folder = folder.join(format!("replica-{number}"));
            fs::create_dir_all(&folder)?;
            let toolbay = Toolbay::new(binary, &folder, &servers)?.with_default_profile(&default_profile)?;
            let toolbay = toolbay.on_database(&database.url).with_variable("REPLICA", &number.to_string());
            anyhow::Ok(Replica { server: toolbay.serve(&["--public-url", "http://127.0.0.1"]).await?, toolbay })
        };
        let replicas = Vec::from(<[Replica; 3]>::from(tokio::try_join!(start(0), start(1), start(2))?));
        let balancer = Server::start(&folder.join("nginx.log"), |port| nginx(folder, port, &replicas)).await?;
        Ok(Self { balancer, replicas, database, marks })
    }

    /// As after a crash.
    pub async fn restart_database(&self) -> Result<()> {
        let database = self.database.clone();
        let restart = move || {
            database.halt();
            database.resume();
        };
        Ok(tokio::task::spawn_blocking(restart).await?)
    }

    /// Each has a key of their own, and every other one a stateless client.
    pub async fn users(&self) -> Result<Vec<User>> {
        let mut users = Vec::new();
        for (number, replica) in (0..USERS).zip(self.replicas.iter().cycle()) {
            let name = format!("user-{number}");
            let key = replica.toolbay.create_key_with(&["--user", &name]).await?;
            users.push(User::connect(name, &self.balancer.url("/mcp"), &key, number % 2 == 1).await?);
        }
        Ok(users)
    }
}

fn nginx(folder: &Path, port: u16, replicas: &[Replica]) -> Result<Command> {
    let mut site = fs::read_to_string(paths::root().join("deploy/nginx.conf"))?;
    for (number, replica) in (1..).zip(replicas) {
        let name = format!("toolbay-{number}:12005");
        ensure!(site.contains(&name), "deploy/nginx.conf does not name {name}");
        site = site.replace(&name, &format!("127.0.0.1:{}", replica.server.port));
    }
    let listen = site.lines().find(|line| line.trim().starts_with("listen ")).context("nginx.conf has no `listen`")?;
    let site = site.replace(listen, &format!("listen 127.0.0.1:{port};"));
    let kinds = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"];
    let temporary: String = kinds.map(|kind| format!("{kind}_temp_path {kind};\n")).concat();
    let main = "daemon off; master_process off; pid nginx.pid; error_log stderr; events {}";
    fs::write(folder.join("nginx.conf"), format!("{main}\nhttp {{\naccess_log off;\n{temporary}{site}}}\n"))?;
    // Debian keeps it outside an ordinary user's PATH.
    let mut command = Command::new(Some("/usr/sbin/nginx").filter(|file| Path::new(file).exists()).unwrap_or("nginx"));
    command.args(["-e", "stderr", "-c", "nginx.conf", "-p"]).arg(folder);
    Ok(command)
}
