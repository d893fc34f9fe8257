//! Finds the probable mistakes in a patch that is valid: a rule that matches no tool, or a rename onto another tool.

use serde::Serialize;
use toolbay_config::{Config, Draft, METATOOL_MARK, Members};

use super::{EditError, Entry, Result};
use crate::{Hub, resolve};

#[derive(PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum PatchWarning {
    Unmatched {
        pattern: String,
    },
    /// The tool that is exposed as `name` would be exposed as `new_name`.
    Collision {
        name: String,
        new_name: String,
    },
}

impl Hub {
    /// Returns the warnings that `patch` would add to `entry`. Nothing is saved.
    pub fn check_patch(&self, entry: &Entry, patch: Members) -> Result<Vec<PatchWarning>> {
        let before = self.config();
        let draft = Draft::parse(&before.document.to_string()).map_err(EditError::Invalid)?;
        entry.patch(&draft, &entry.find(&draft)?, patch)?;
        let after = Config::of_document(&draft.value(&[])).map_err(EditError::Invalid)?;
        let existing = self.find_warnings(entry, &before);
        Ok(self.find_warnings(entry, &after).into_iter().filter(|warning| !existing.contains(warning)).collect())
    }

    fn find_warnings(&self, entry: &Entry, config: &Config) -> Vec<PatchWarning> {
        let (unmatched, displaced) = match entry {
            Entry::Server(name) if let Some(server) = config.server(name) => {
                let globs = server.included_tools.iter().flatten().chain(&server.excluded_tools).cloned().collect();
                (self.gateway.find_unmatched_filters(name, globs), Vec::new())
            }
            Entry::Profile(name) if let Some(profile) = config.profile(name) => {
                let mut settings = resolve::profile(profile.clone());
                // The document does not say which servers MetaTool's marks stand for.
                settings.servers.take_if(|names| names.iter().any(|name| name.starts_with(METATOOL_MARK)));
                (self.gateway.find_unmatched_rules(&settings), self.gateway.find_displaced_tools(&settings))
            }
            _ => return Vec::new(),
        };
        let collisions = displaced.into_iter().map(|(name, new_name)| PatchWarning::Collision { name, new_name });
        unmatched.into_iter().map(|pattern| PatchWarning::Unmatched { pattern }).chain(collisions).collect()
    }
}
