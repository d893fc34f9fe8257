//! Reads the app's replies, and turns each server into the entry that a config would have for it.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use toolbay_config::escape;

use super::hex_digest;

/// For a script that names no dependencies. The app's scripts were written before version 2 changed the SDK.
const DEFAULT_DEPENDENCY: &str = "mcp<2";
/// Opens a script's inline metadata (PEP 723).
const METADATA_MARK: &str = "# /// script";

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Listing {
    pub servers: Vec<Listed>,
    pub scripts: Vec<Listed>,
    /// Each a server's id, and its own name for the tool.
    pub inactive_tools: Vec<(String, String)>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Listed {
    pub id: String,
    pub name: String,
    /// Or why there can be none.
    pub entry: Result<Value, String>,
    /// The Python that the entry runs.
    pub code: Option<String>,
}

impl Listing {
    pub fn all(&self) -> impl Iterator<Item = &Listed> {
        self.servers.iter().chain(&self.scripts)
    }
}

pub fn servers(rows: &[Value]) -> Vec<Listed> {
    active(rows, |row| Listed::new(row, server_entry(row), None))
}

/// The scripts are to be in `folder`.
pub fn scripts(rows: &[Value], folder: &Path) -> Vec<Listed> {
    active(rows, |row| {
        let code = text(&row["code"]);
        let entry = code.map(|code| script_entry(row, code, folder)).ok_or_else(|| "it has no `code`".into());
        Listed::new(row, entry, code)
    })
}

pub fn inactive_tools(rows: &[Value]) -> Vec<(String, String)> {
    let inactive = rows.iter().filter(|row| row["status"] != "ACTIVE");
    let read = |row: &Value| Some((text(&row["mcp_server_uuid"])?.into(), text(&row["name"])?.into()));
    let mut tools: Vec<_> = inactive.filter_map(read).collect();
    tools.sort();
    tools
}

/// Named for what it holds, so that an edit restarts the server and a rename does not lose its catalog.
pub fn script_file(folder: &Path, code: &str) -> PathBuf {
    folder.join(format!("{:.16}.py", hex_digest(code)))
}

impl Listed {
    fn new(row: &Value, entry: Result<Value, String>, code: Option<&str>) -> Self {
        let (id, name) = (text(&row["uuid"]), text(&row["name"]));
        let id = id.or(name).map_or_else(|| format!("{:.8}", hex_digest(&row.to_string())), Into::into);
        let name = name.unwrap_or(&id).trim().replace(char::is_control, " ");
        let entry = if row["status"].is_null() { Err("it has no `status`".into()) } else { entry };
        Self { id, name, entry, code: code.map(Into::into) }
    }
}

/// One without a status stays, to be complained of. They are sorted because the app lists them in no fixed order.
fn active(rows: &[Value], read: impl Fn(&Value) -> Listed) -> Vec<Listed> {
    let mut all: Vec<_> =
        rows.iter().filter(|row| row["status"] == "ACTIVE" || row["status"].is_null()).map(read).collect();
    all.sort_by(|one, other| (&one.name, &one.id).cmp(&(&other.name, &other.id)));
    all
}

/// `cwd`, `detect`, `headers` and `timeout` come only from another toolbay.
fn server_entry(row: &Value) -> Result<Value, String> {
    let needed = |key: &str| text(&row[key]).ok_or_else(|| format!("it has no `{key}`"));
    let remote = |transport: &str| -> Result<_, String> {
        let mut headers = row["headers"].as_object().cloned().unwrap_or_default();
        let token = text(&row["oauth_tokens"]["access_token"]);
        headers.extend(token.map(|token| ("Authorization".into(), format!("Bearer {token}").into())));
        let transport = (row["detect"] != true).then_some(transport);
        Ok(json!({ "type": transport, "url": needed("url")?, "headers": headers }))
    };
    let mut entry = match text(&row["type"]).unwrap_or("STDIO") {
        "STDIO" => json!({ "command": needed("command")?, "args": row["args"], "env": row["env"], "cwd": row["cwd"] }),
        "SSE" => remote("sse")?,
        "STREAMABLE_HTTP" => remote("http")?,
        unknown => return Err(format!("its type {:?} is unknown", format!("{unknown:.40}"))),
    };
    entry["timeout"] = row["timeout"].clone();
    Ok(literal(entry))
}

fn script_entry(row: &Value, code: &str, folder: &Path) -> Value {
    // Without this flag, uv would install whatever project the client happened to start us in.
    let mut args = vec![json!("run"), json!("--no-project")];
    if !code.lines().any(|line| line == METADATA_MARK) {
        args.extend([json!("--with"), json!(DEFAULT_DEPENDENCY)]);
    }
    args.push(script_file(folder, code).to_string_lossy().into());
    args.extend(row["additionalArgs"].as_array().into_iter().flatten().cloned());
    literal(json!({ "command": "uv", "args": args, "env": row["env"] }))
}

/// Drops nulls, and keeps `${VAR}` from expanding: the app has no business with our variables.
fn literal(value: Value) -> Value {
    match value {
        Value::String(text) => escape(&text).into(),
        Value::Array(items) => items.into_iter().filter(|item| !item.is_null()).map(literal).collect(),
        Value::Object(members) => members
            .into_iter()
            .filter(|(_, member)| !member.is_null())
            .map(|(key, member)| (key, literal(member)))
            .collect(),
        other => other,
    }
}

fn text(value: &Value) -> Option<&str> {
    value.as_str().filter(|text| !text.trim().is_empty())
}
