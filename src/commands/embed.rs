//! `toolbay embed`, which is for the end-to-end suite.

use anyhow::{Result, anyhow};
use toolbay_search::embedding::Source;

use crate::terminal;

pub async fn run(model: String) -> Result<()> {
    let texts = std::io::stdin().lines().map(|line| Ok(serde_json::from_str(&line?)?)).collect::<Result<_>>()?;
    for vector in toolbay_hub::embed_passages(&Source::Hub { model, endpoint: None }, texts)
        .await
        .map_err(|cause| anyhow!(cause))?
    {
        terminal::print(&serde_json::to_string(&vector)?)?;
    }
    Ok(())
}
