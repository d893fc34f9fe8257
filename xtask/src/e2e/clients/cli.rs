//! `toolbay tools` and `toolbay call` as clients of the same servers.

use super::{
    expect::{contains, equals, lists},
    servers::{A_TOOL_OF_EACH, Servers},
};
use crate::{
    e2e::Report,
    paths,
    process::{self, MINUTE, capture},
    toolbay::Toolbay,
};
use anyhow::{Result, ensure};
use serde_json::{Value, json};
use std::path::Path;

pub async fn run(binary: &Path, servers: &Servers<'_>, report: &mut Report) -> Result<()> {
    let folder = paths::fresh_run("clients/cli")?;
    let cli = Cli(Toolbay::new(binary, &folder, &servers.config(&folder)?)?);
    report.record("clients cli: lists tools", cli.lists_tools().await);
    for server in ["everything", "http", "sse"] {
        report.record(&format!("clients cli: calls {server} with pairs"), cli.calls_with_pairs(server).await);
    }
    report.record("clients cli: calls with JSON", cli.calls_with_json().await);
    report.record("clients cli: prints the result object", cli.prints_the_result_object().await);
    report.record(
        "clients cli: fails on a tool error",
        cli.fails("files__read_text_file", "path=absent.txt", "ENOENT").await,
    );
    report.record("clients cli: fails on an unknown tool", cli.fails("time__absent", "{}", "time__absent").await);

    let folder = paths::fresh_run("clients/example")?;
    let cli = Cli(Toolbay::new(binary, &folder, &servers.example_config(&folder))?);
    report.record("clients cli: calls the example server", cli.keeps_notes().await);
    Ok(())
}

struct Cli(Toolbay);

impl Cli {
    async fn lists_tools(&self) -> Result<()> {
        let tools = self.json(&["tools", "--json"]).await?;
        A_TOOL_OF_EACH.iter().try_for_each(|tool| lists(&tools, "name", tool))
    }

    async fn calls_with_pairs(&self, server: &str) -> Result<()> {
        let text = self.text(&["call", &format!("{server}__get-sum"), "a=19", "b=23"]).await?;
        equals(&json!(text.trim_end()), "The sum of 19 and 23 is 42.")
    }

    async fn calls_with_json(&self) -> Result<()> {
        let noon = r#"{"source_timezone": "UTC", "time": "12:00", "target_timezone": "Asia/Kolkata"}"#;
        contains(&json!(self.text(&["call", "time__convert_time", noon]).await?), "T17:30:00+05:30")
    }

    async fn prints_the_result_object(&self) -> Result<()> {
        let result = self.json(&["call", "memory__read_graph", "{}", "--json"]).await?;
        equals(&result["structuredContent"], json!({ "entities": [], "relations": [] }))
    }

    async fn keeps_notes(&self) -> Result<()> {
        for note in ["text=Buy rope", "text=Call Ada"] {
            self.text(&["call", "notes__add_note", note]).await?;
        }
        let found = self.json(&["call", "notes__find_notes", "word=ROPE", "--json"]).await?;
        equals(&found["structuredContent"]["result"], ["Buy rope"])
    }

    async fn fails(&self, tool: &str, arguments: &str, cause: &str) -> Result<()> {
        let output = capture(&mut self.0.command(&["call", tool, arguments]), MINUTE).await?;
        ensure!(!output.status.success(), "the call succeeded");
        contains(&json!([output.stdout, output.stderr]), cause)
    }

    async fn text(&self, args: &[&str]) -> Result<String> {
        process::run(&mut self.0.command(args), MINUTE).await
    }

    async fn json(&self, args: &[&str]) -> Result<Value> {
        Ok(serde_json::from_str(&self.text(args).await?)?)
    }
}
