//! Merges other clients' servers into the config. An entry that is there already only gains tool filters.

use std::{collections::BTreeSet, path::PathBuf};

use anyhow::{Context, Result};
use serde_json::{Value, json};
use toolbay_config::{
    Config, MODEL,
    clients::{
        self, Client, ClientFile, FILTER_KEYS, Found, Machine, denies_all_tools, is_off, is_same_server, offers_more,
        share_no_tool,
    },
    conceal,
};
use toolbay_store::shared_file;

use super::{entries_of, free_name, survey::Survey};
use crate::{Entry, Home, Members, editing::check_name};

/// What an import would do, until it is saved.
pub struct Import {
    pub servers: Vec<Imported>,
    /// About whole files.
    pub notes: Vec<String>,
    /// Whether some servers could not be learned of, and another try may bring them.
    pub is_partial: bool,
    /// The config's entries, and after `present` of them the new ones.
    entries: Vec<(String, Members)>,
    present: usize,
    /// The indexes of the config's entries that have gained tool filters.
    tightened: BTreeSet<usize>,
    model: Option<Members>,
    scripts: Vec<(PathBuf, String)>,
}

pub struct Imported {
    /// In the client.
    pub name: String,
    pub client: Option<Client>,
    pub file: PathBuf,
    pub outcome: Outcome,
    pub notes: Vec<String>,
}

/// With the server's name in the config, or why it has none.
pub enum Outcome {
    Added(String),
    /// Another server has its name.
    Renamed(String),
    /// It is also in a file that was read before.
    Duplicate(String),
    Present(String),
    Skipped(String),
}

impl Import {
    pub async fn plan(files: &[ClientFile], home: &Home, config: &Config, machine: &Machine) -> Self {
        let entries = entries_of(config);
        let (servers, notes, scripts, tightened) = Default::default();
        let mut import = Self {
            servers,
            notes,
            is_partial: false,
            present: entries.len(),
            entries,
            tightened,
            model: None,
            scripts,
        };
        for file in files {
            let survey = Survey::of(file, home, machine).await;
            import.scripts.extend(survey.scripts);
            import.is_partial |= survey.is_partial;
            survey.servers.into_iter().for_each(|found| import.merge(found, file));
            import.merge_model(file, config);
            if file.has_profiles() {
                import.notes.push(format!(
                    "not carried over: the `profiles` of {}, except the rules of `default`",
                    file.path.display()
                ));
            }
        }
        import
    }

    pub fn added(&self) -> impl Iterator<Item = &str> {
        self.entries[self.present..].iter().map(|(name, _)| &**name)
    }

    pub async fn save(&self, home: &Home) -> Result<()> {
        for (file, code) in self.scripts.iter().filter(|(file, _)| !file.exists()) {
            shared_file::replace(file, None, code.as_bytes())
                .with_context(|| format!("cannot write {}", file.display()))?;
        }
        for (name, entry) in self.tightened.iter().map(|&index| &self.entries[index]) {
            let filters = FILTER_KEYS.into_iter().filter_map(|key| Some((key.into(), entry.get(key)?.clone())));
            home.patch_entry(Entry::Server(name.clone()), filters.collect()).await?;
        }
        let servers =
            self.entries[self.present..].iter().map(|(name, entry)| (Entry::Server(name.clone()), entry.clone()));
        let entries: Vec<_> = servers.chain(self.model.clone().map(|model| (Entry::Model, model))).collect();
        if !entries.is_empty() {
            home.add_entries(entries).await?;
        }
        Ok(())
    }

    /// Without secrets.
    pub fn to_json(&self) -> Value {
        let row = |server: &Imported| {
            let (outcome, text) = server.outcome.parts();
            let (name, reason) =
                if matches!(server.outcome, Outcome::Skipped(_)) { (None, Some(text)) } else { (Some(text), None) };
            let entry = self
                .entries
                .iter()
                .find(|(own, _)| Some(&**own) == name)
                .map(|(_, entry)| conceal(&entry.clone().into()).entry);
            json!({
                "name": server.name, "client": server.client.map(Client::id), "file": server.file.to_string_lossy(),
                "outcome": outcome, "as": name, "reason": reason, "entry": entry, "notes": server.notes,
            })
        };
        json!({ "servers": self.servers.iter().map(row).collect::<Value>(), "notes": self.notes })
    }

    fn merge(&mut self, found: Found, file: &ClientFile) {
        let Found { name, server, mut notes, untranslated_rule, .. } = found;
        let outcome = match (server, untranslated_rule) {
            (Err(why), _) => Outcome::Skipped(why),
            (Ok(_), Some(rule)) => {
                notes.clear();
                Outcome::Skipped(format!("it stays in the client, since {rule}"))
            }
            (Ok(entry), None) => match self.twin_of(&entry) {
                Some(index) if index < self.present => {
                    notes = Vec::from_iter(self.tighten_present_entry(index, &entry));
                    let (own_name, ours) = &self.entries[index];
                    notes.extend(differences(&entry, ours));
                    Outcome::Present(own_name.clone())
                }
                Some(index) => {
                    let (own_name, ours) = &mut self.entries[index];
                    notes.extend(reconcile(ours, entry));
                    Outcome::Duplicate(own_name.clone())
                }
                None => self.add(&name, entry, file.client),
            },
        };
        self.servers.push(Imported { name, client: file.client, file: file.path.clone(), outcome, notes });
    }

    /// Adds the client's filters to the config's entry at `index`, and returns a note if that changes it. A server in
    /// use is not left without tools: users also block one in a client because toolbay serves it.
    fn tighten_present_entry(&mut self, index: usize, theirs: &Members) -> Option<String> {
        let (_, ours) = &mut self.entries[index];
        let mut tightened_entry = ours.clone();
        clients::tighten(&mut tightened_entry, theirs);
        if !offers_more(ours, theirs) || denies_all_tools(&tightened_entry) {
            return None;
        }
        *ours = tightened_entry;
        self.tightened.insert(index);
        Some("the config's entry gains this client's rules, as `includeTools`, `excludeTools` or `askTools`".into())
    }

    /// A new entry that picks other tools of the same server is none, since the two merged would have no tool.
    fn twin_of(&self, entry: &Members) -> Option<usize> {
        let same = self.entries.iter().enumerate().filter(|(_, (_, ours))| is_same_server(entry, ours));
        let (is_apart, index) = same.map(|(index, (_, ours))| (share_no_tool(entry, ours), index)).min()?;
        (!is_apart || index < self.present).then_some(index)
    }

    fn add(&mut self, name: &str, entry: Members, client: Option<Client>) -> Outcome {
        let usable = [name, name.trim()].into_iter().find(|name| check_name(name).is_ok());
        let wanted = usable.map_or_else(|| clients::suggested_name(&entry), Into::into);
        let is_free = |name: &str| self.entries.iter().all(|(own, _)| own != name);
        let (own_name, outcome): (_, fn(_) -> _) = match client {
            _ if is_free(&wanted) => (wanted, Outcome::Added),
            Some(client) => (free_name(&format!("{wanted:.40}-{}", client.id()), is_free), Outcome::Renamed),
            None => (free_name(&wanted, is_free), Outcome::Renamed),
        };
        self.entries.push((own_name.clone(), entry));
        outcome(own_name)
    }

    fn merge_model(&mut self, file: &ClientFile, config: &Config) {
        let Some(model) = file.model().filter(|model| !model.is_empty()) else { return };
        let (ours, path) = (&config.document[MODEL], file.path.display());
        let problem = Config::of_document(&json!({ MODEL: model })).err();
        self.notes.push(match problem {
            _ if model.iter().all(|(key, value)| ours[key] == *value) => return,
            Some(problem) => format!("not carried over: the `model` of {path}, where {problem}"),
            None if !ours.is_null() || self.model.is_some() => {
                format!("not carried over: the `model` of {path}, since the config has one")
            }
            None => {
                self.model = Some(model);
                format!("the `model` of {path} becomes the agent's")
            }
        });
    }
}

impl Outcome {
    pub fn parts(&self) -> (&'static str, &str) {
        match self {
            Self::Added(name) => ("added", name),
            Self::Renamed(name) => ("renamed", name),
            Self::Duplicate(name) => ("duplicate", name),
            Self::Present(name) => ("present", name),
            Self::Skipped(why) => ("skipped", why),
        }
    }
}

/// Makes one entry of two clients' for the same server, and says what that took.
fn reconcile(ours: &mut Members, theirs: Members) -> Vec<String> {
    let mut notes = Vec::new();
    if offers_more(ours, &theirs) || offers_more(&theirs, ours) {
        clients::tighten(ours, &theirs);
        notes.push("its tool filters differ between clients: a tool that either hides is hidden, and one that either asks about needs approval".into());
    }
    if is_off(ours) != is_off(&theirs) {
        ours.remove("disabled");
        notes.push("it is switched on in one client and off in another: it is on".into());
    }
    let seconds = |entry: &Members| entry.get("timeout").and_then(Value::as_f64);
    if seconds(&theirs) > seconds(ours) {
        ours.remove("timeout");
    }
    for (key, value) in theirs.into_iter().filter(|(key, _)| key != "disabled") {
        ours.entry(key).or_insert(value);
    }
    notes
}

fn differences(theirs: &Members, ours: &Members) -> Vec<String> {
    [
        (
            offers_more(ours, theirs),
            "toolbay offers tools of it that this client hides: see `includeTools` and `excludeTools`",
        ),
        (is_off(ours) && !is_off(theirs), "it stays switched off in toolbay"),
        (is_off(theirs) && !is_off(ours), "it is switched off in this client, and stays on in toolbay"),
    ]
    .into_iter()
    .filter_map(|(applies, note)| applies.then_some(note))
    .map(Into::into)
    .collect()
}
