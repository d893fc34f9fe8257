//! `toolbay tools`.

use std::process::ExitCode;

use anyhow::Result;
use toolbay_gateway::Health;
use toolbay_hub::Hub;
use toolbay_wire::Json;

use super::ProfileChoice;
use crate::terminal;

const SUMMARY_CHARS: usize = 80;

#[derive(clap::Args)]
pub struct Tools {
    #[command(flatten)]
    choice: ProfileChoice,
    /// Print the whole definitions, as a JSON array.
    #[arg(long)]
    json: bool,
}

impl Tools {
    pub async fn run(self, hub: &Hub) -> Result<ExitCode> {
        let client = self.choice.client(hub)?;
        let tools = client.tools().await?;
        client.idle_rules().iter().for_each(|rule| tracing::warn!("the rule {rule:?} matches no tool"));
        for server in hub.gateway.status().iter().filter(|server| server.health == Health::Starting) {
            let listed = if server.tools > 0 { "listed as they last were" } else { "missing" };
            tracing::warn!("server `{}` is still starting, so its tools are {listed}", server.name);
        }
        if self.json {
            terminal::print(&Json::array(tools).to_string())?;
        } else if !tools.is_empty() {
            terminal::print(&as_table(&tools))?;
        }
        Ok(ExitCode::SUCCESS)
    }
}

pub fn as_table(tools: &[Json]) -> String {
    terminal::table(tools.iter().filter_map(Json::as_object).map(|tool| {
        let summary = terminal::summary(&tool.text("description").unwrap_or_default(), SUMMARY_CHARS);
        [tool.text("name").unwrap_or_default().into_owned(), summary]
    }))
}
