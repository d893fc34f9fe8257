//! The checks of toolbay's own servers. An SDK that has listed the tools holds each result to its output schema.

use super::{Client, call};
use crate::e2e::clients::{
    expect::{contains, equals, lists},
    sdk::{Operation, Sdk, VISITOR},
    servers::served_folder,
};
use anyhow::{Result, ensure};
use serde_json::{Value, json};
use std::fs;

impl<S: Sdk> Client<'_, S> {
    pub(super) async fn keeps_a_variable(&mut self) -> Result<()> {
        self.call("variables__save_variable", json!({ "key": "visitor", "value": VISITOR })).await?;
        let result = self.call("variables__get_variable", json!({ "key": "visitor" })).await?;
        equals(&result["content"][0]["text"], VISITOR)?;
        equals(&result["structuredContent"]["value"], VISITOR)?;
        for (tool, arguments) in [
            ("list_variables_by_prefix", json!({ "prefix": "vis" })),
            ("search_variables", json!({ "query": "Lovelace" })),
            ("export_variables", json!({})),
            ("delete_variable", json!({ "key": "visitor" })),
        ] {
            contains(&self.call(&format!("variables__{tool}"), arguments).await?["structuredContent"], "visitor")?;
        }
        Ok(())
    }

    pub(super) async fn reads_a_file_under_roots(&mut self) -> Result<()> {
        let path = served_folder(&self.setup.folder).join("service.log");
        fs::write(&path, "started\n磁盘已满\n")?;
        let result = self.call("devops__read_local_file", json!({ "filepath": path })).await?;
        contains(&result["content"], "磁盘已满")?;
        contains(&result["structuredContent"], "磁盘已满")
    }

    /// A file that cannot be read fills the last part of the schemas.
    pub(super) async fn searches_documents(&mut self) -> Result<()> {
        let folder = served_folder(&self.setup.folder).canonicalize()?;
        let (runbook, broken) = (folder.join("pump.md"), folder.join("broken.pdf"));
        fs::write(&runbook, "# Bilge pump\n\n## Priming\n\nWet the impeller first.\n")?;
        fs::write(&broken, "%PDF-1.7\n")?;
        let refreshed = self.call("docs__refresh_knowledge_base", json!({})).await?;
        lists(&refreshed["structuredContent"]["unread"], "source", &broken.to_string_lossy())?;

        let found = self.call("docs__search_knowledge_base", json!({ "query": "impeller" })).await?;
        equals(&found["structuredContent"]["mode"], "keyword")?;
        let hit = &found["structuredContent"]["results"][0];
        equals(&hit["source"], &runbook)?;
        let read = self.call("docs__read_document", json!({ "source": runbook, "passage": hit["passage"] })).await?;
        contains(&read["structuredContent"], "Wet the impeller first.")
    }

    /// The client accepts every elicitation.
    pub(super) async fn approves_a_command(&mut self) -> Result<()> {
        let (result, ran) = self.ask_for_a_command().await?;
        ensure!(ran && result["isError"] != true, "the command did not succeed: {result}");
        contains(&result["content"], "approved: true")?;
        equals(&result["structuredContent"]["returncode"], 0)
    }

    pub(super) async fn cannot_approve_its_own_command(&mut self) -> Result<()> {
        let (result, ran) = self.ask_for_a_command().await?;
        ensure!(!ran, "the command ran");
        equals(&result["isError"], true)?;
        contains(&result["content"], "approved: false")
    }

    /// Gives the result, and whether the command left its mark.
    async fn ask_for_a_command(&mut self) -> Result<(Value, bool)> {
        let folder = served_folder(&self.setup.folder);
        let params = call("devops__run_shell_command", json!({ "command": "touch ran", "cwd": folder }));
        Ok((self.sdk.perform(Operation::CallTool(params)).await?, folder.join("ran").exists()))
    }
}
