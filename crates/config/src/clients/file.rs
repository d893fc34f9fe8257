//! A client's file as text that can be written back byte for byte, and the entries in it.

use std::path::{Path, PathBuf};

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use serde_json::{Value, json};

use super::{Client, Machine, guess_client, parse_toml, splice};
use crate::{
    Problem,
    document::parse_json,
    file::{decode, read_if_present},
};

/// Claude Code keeps its history in the same file.
const MAX_BYTES: u64 = 64 << 20;
/// Under which clients list their servers.
const SECTIONS: [&[&str]; 6] =
    [&[crate::SERVERS], &["servers"], &["mcp", "servers"], &["context_servers"], &["mcp_servers"], &["amp.mcpServers"]];

#[derive(Clone)]
pub struct ClientFile {
    pub path: PathBuf,
    /// Absent if neither its path nor its content tells.
    pub client: Option<Client>,
    /// Absent if the file is for every project.
    pub project: Option<PathBuf>,
    /// What was read, if the file exists.
    pub original: Option<Vec<u8>>,
    pub(super) document: Value,
    pub(super) text: String,
    encoding: &'static Encoding,
    has_mark: bool,
}

/// Where in its file an entry is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    pub section: Vec<String>,
    pub name: String,
}

impl Place {
    /// The project of an entry under Claude Code's `projects`.
    pub(super) fn get_project(&self) -> Option<&Path> {
        self.section.get(1).filter(|_| self.section[0] == "projects").map(Path::new)
    }
}

impl ClientFile {
    /// A missing file reads as empty. `client` overrides what the file tells of itself.
    pub fn open(path: &Path, client: Option<Client>, machine: &Machine) -> Result<Self, Problem> {
        let problem = |cause| Problem { file: path.into(), line: None, cause };
        let path = std::path::absolute(path).map_err(|error| problem(error.to_string()))?;
        let ((by_path, project), bytes) =
            (machine.identify(&path), read_if_present(&path, MAX_BYTES).map_err(problem)?);
        Self::of_bytes(path, client.or(by_path), project, bytes)
    }

    /// The same file with other content.
    pub fn with_bytes(&self, bytes: Option<Vec<u8>>) -> Result<Self, Problem> {
        Self::of_bytes(self.path.clone(), self.client, self.project.clone(), bytes)
    }

    fn of_bytes(
        path: PathBuf,
        client: Option<Client>,
        project: Option<PathBuf>,
        original: Option<Vec<u8>>,
    ) -> Result<Self, Problem> {
        let bytes = original.as_deref().unwrap_or_default();
        // All these formats start with a character of ASCII.
        let unmarked = match bytes {
            [_, 0, ..] => UTF_16LE,
            [0, _, ..] => UTF_16BE,
            _ => UTF_8,
        };
        let (encoding, mark) = Encoding::for_bom(bytes).unwrap_or((unmarked, 0));
        let text = decode(bytes, encoding, &path)?;
        let client = client.or_else(|| parse_toml(&text, &path).ok()?.get("mcp_servers").map(|_| Client::Codex));
        let mut file =
            Self { path, client, project, original, document: Value::Null, text, encoding, has_mark: mark > 0 };
        file.document = file.parse(&file.text)?;
        file.client = client.or_else(|| guess_client(&file.document));
        // Of the clients with `mcpServers`, only one has it in a file of this name.
        let is_geminis = file.path.ends_with("settings.json") && file.document[crate::SERVERS].is_object();
        file.client = file.client.or(is_geminis.then_some(Client::Gemini));
        Ok(file)
    }

    /// With the edits, in the file's own encoding.
    pub fn to_bytes(&self) -> Vec<u8> {
        let text = if self.has_mark { format!("\u{feff}{}", self.text) } else { self.text.clone() };
        match self.encoding {
            encoding if encoding == UTF_16LE => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            encoding if encoding == UTF_16BE => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            _ => text.into_bytes(),
        }
    }

    /// As they are written.
    pub fn entries(&self) -> Vec<(Place, Value)> {
        entries_in(&self.document)
    }

    pub fn entry(&self, place: &Place) -> Option<Value> {
        self.entries().into_iter().find(|(own, _)| own == place).map(|(_, entry)| entry)
    }

    /// An entry as it would be written here.
    pub fn show(&self, name: &str, entry: &Value) -> String {
        splice::show(self.is_toml(), name, entry)
    }

    pub fn remove(&mut self, place: &Place) -> Result<(), Problem> {
        self.adopt(splice::remove(self.is_toml(), &self.text, place), place, None)
    }

    /// Replaces any entry in that place.
    pub fn put(&mut self, place: &Place, entry: &Value) -> Result<(), Problem> {
        if self.entry(place).is_some() {
            self.remove(place)?;
        }
        self.adopt(splice::insert(self.is_toml(), &self.text, place, entry, None), place, Some(entry))
    }

    /// Brings back an entry of an earlier version, if it can with its comments and layout.
    pub fn restore(&mut self, place: &Place, earlier: &Self) -> Result<(), Problem> {
        let Some(entry) = earlier.entry(place) else { return Ok(()) };
        let written = splice::excerpt(self.is_toml(), &earlier.text, place);
        let text = splice::insert(self.is_toml(), &self.text, place, &entry, written.as_deref());
        self.adopt(text, place, Some(&entry)).or_else(|_| self.put(place, &entry))
    }

    /// Takes an edited text only if that one entry is all that has changed in its meaning.
    fn adopt(&mut self, text: Option<String>, place: &Place, entry: Option<&Value>) -> Result<(), Problem> {
        let split = |document: &Value| entries_in(document).into_iter().partition::<Vec<_>, _>(|(own, _)| own == place);
        let is_as_meant = |document: &Value| {
            let (it, others) = split(document);
            it.first().map(|(_, it)| it) == entry && others == split(&self.document).1
        };
        let edited = text.and_then(|text| Some((self.parse(&text).ok().filter(is_as_meant)?, text)));
        let (section, name) = (place.section.join("."), &place.name);
        let cause =
            || format!("cannot edit `{name}` in `{section}`, which is not a plain list of servers with one name each");
        (self.document, self.text) =
            edited.ok_or_else(|| Problem { file: self.path.clone(), line: None, cause: cause() })?;
        Ok(())
    }

    fn parse(&self, text: &str) -> Result<Value, Problem> {
        if self.is_toml() {
            return parse_toml(text, &self.path);
        }
        match parse_json(&splice::without_half_characters(text), &self.path).map(Value::from) {
            // It is empty, or all comments.
            Err(Problem { line: None, .. }) => Ok(json!({})),
            Ok(value) if !value.is_object() => {
                Err(Problem { file: self.path.clone(), line: None, cause: "the file holds no JSON object".into() })
            }
            outcome => outcome,
        }
    }

    fn is_toml(&self) -> bool {
        self.client == Some(Client::Codex) && !self.text.trim_start().starts_with('{')
    }
}

pub(super) fn entries_in(document: &Value) -> Vec<(Place, Value)> {
    let projects = document["projects"].as_object().into_iter().flat_map(|all| all.keys());
    let sections = SECTIONS
        .map(<[_]>::to_vec)
        .into_iter()
        .chain(projects.map(|project| vec!["projects", project, crate::SERVERS]));
    let mut entries = Vec::new();
    for section in sections {
        let place = |name: &str| Place { section: section.iter().map(|&key| key.into()).collect(), name: name.into() };
        match section.iter().fold(document, |value, key| &value[key]) {
            Value::Object(all) => entries.extend(all.iter().map(|(name, entry)| (place(name), entry.clone()))),
            Value::Array(all) => entries.extend(all.iter().map(|entry| (place(name_in(entry)), entry.clone()))),
            _ => {}
        }
    }
    entries
}

/// Of an item in mcp-core-hub's list.
pub(super) fn name_in(entry: &Value) -> &str {
    entry["name"].as_str().or(entry["script"].as_str()).unwrap_or_default()
}
