//! The flags of `toolbay add` that become keys of the entry.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use toolbay_hub::Members;

use crate::commands::builtin::as_setting;

#[derive(clap::Args)]
#[command(next_help_heading = "The entry")]
pub struct Options {
    /// A variable for a command; may be repeated. NAME alone passes toolbay's own on.
    #[arg(long, short, value_name = "NAME[=VALUE]")]
    env: Vec<String>,
    /// The folder that a command runs in.
    #[arg(long, value_name = "DIR")]
    cwd: Option<PathBuf>,
    /// A header for a URL; may be repeated.
    #[arg(long, short = 'H', value_name = "NAME: VALUE")]
    header: Vec<String>,
    /// The transport of a URL [default: detected].
    #[arg(long = "type", alias = "transport", value_parser = ["http", "sse"], value_name = "TYPE")]
    kind: Option<String>,
    /// The OAuth client that is registered for a URL, if its provider needs one.
    #[arg(long, value_name = "ID")]
    client_id: Option<String>,
    /// Who shares a running copy [default: each user has their own].
    #[arg(long, value_parser = ["shared", "user", "session"])]
    scope: Option<String>,
    /// How long a call may go without an answer or progress.
    #[arg(long, value_name = "SECONDS")]
    timeout: Option<u32>,
    /// Start it only at its first call.
    #[arg(long)]
    lazy: bool,
    /// For docs: a folder of documents to add; may be repeated.
    #[arg(long = "path", value_name = "DIR")]
    paths: Vec<PathBuf>,
    /// For devops: a folder whose files are read without asking; may be repeated.
    #[arg(long = "root", value_name = "DIR")]
    roots: Vec<PathBuf>,
    /// For devops: words that start commands which need no question; may be repeated.
    #[arg(long, value_name = "WORDS")]
    allow: Vec<String>,
    /// For memory: a JSON file to keep the variables in.
    #[arg(long)]
    file: Option<PathBuf>,
}

impl Options {
    pub fn apply(&self, entry: &mut Members) -> Result<()> {
        let builtin = entry.get("builtin").and_then(Value::as_str).map(String::from);
        let kind = builtin.as_deref().unwrap_or(if entry.contains_key("url") { "a URL" } else { "a command" });
        let env = self.env.iter().map(|pair| {
            pair.split_once('=').map_or_else(|| (&**pair, format!("${{{pair}}}")), |(name, value)| (name, value.into()))
        });
        let headers = self.header.iter().map(|header| {
            let (name, value) = header.split_once([':', '=']).context("--header takes 'NAME: VALUE'")?;
            Ok((name.trim(), value.trim()))
        });
        let oauth = self.client_id.iter().map(|id| ("clientId", &**id));
        let settings: [(_, _, &[_], Value); 12] = [
            ("--env", "env", &["a command", "devops"], env.collect()),
            ("--cwd", "cwd", &["a command", "devops"], existing(self.cwd.as_slice())?.pop().into()),
            ("--header", "headers", &["a URL"], headers.collect::<Result<_>>()?),
            ("--type", "type", &["a URL"], self.kind.clone().into()),
            ("--client-id", "oauth", &["a URL"], oauth.collect()),
            ("--scope", "scope", &[kind], self.scope.clone().into()),
            ("--timeout", "timeout", &[kind], self.timeout.into()),
            ("--lazy", "lazy", &[kind], self.lazy.then_some(true).into()),
            ("--path", "paths", &["docs"], existing(&self.paths)?.into()),
            ("--root", "roots", &["devops"], existing(&self.roots)?.into()),
            ("--allow", "allow", &["devops"], self.allow.clone().into()),
            ("--file", "file", &["memory"], self.file.as_deref().map(as_setting).transpose()?.into()),
        ];
        for (flag, key, kinds, value) in settings {
            if value.is_null()
                || value.as_array().is_some_and(Vec::is_empty)
                || value.as_object().is_some_and(Members::is_empty)
            {
                continue;
            }
            ensure!(kinds.contains(&kind), "{flag} is for {}, not for {kind}", kinds.join(" or "));
            ensure!(value.get("").is_none(), "{flag} needs a name before its value");
            match (entry.get_mut(key), value) {
                (Some(Value::Object(old)), Value::Object(new)) => old.extend(new),
                (_, value) => drop(entry.insert(key.into(), value)),
            }
        }
        Ok(())
    }
}

fn existing(paths: &[PathBuf]) -> Result<Vec<String>> {
    let setting = |path: &PathBuf| {
        ensure!(toolbay_hub::in_home(&path.to_string_lossy()).exists(), "{} does not exist", path.display());
        as_setting(&path.components().collect::<PathBuf>())
    };
    paths.iter().map(setting).collect()
}
