//! `MCP_APPROVAL_MODE`: who answers when this server would ask.

use toolbay_gateway::approval::{Decision, Verdict};

pub const VARIABLE: &str = "MCP_APPROVAL_MODE";

#[derive(Clone, Copy)]
pub enum Mode {
    Prompt,
    Auto,
    Deny,
}

impl Mode {
    /// The server's own `env` goes before toolbay's environment.
    pub fn of(env: &[(String, String)]) -> Result<Self, String> {
        let own = env.iter().rfind(|(name, _)| name == VARIABLE).map(|(_, value)| value.clone());
        let value =
            own.or_else(|| Some(std::env::var_os(VARIABLE)?.to_string_lossy().into_owned())).unwrap_or_default();
        match &*value.trim().to_ascii_lowercase() {
            "" | "prompt" => Ok(Self::Prompt),
            "auto" => Ok(Self::Auto),
            "deny" => Ok(Self::Deny),
            _ => Err(format!("has {VARIABLE}={value:?}, which must be prompt, auto or deny")),
        }
    }

    pub fn ruling(self) -> Option<Decision> {
        match self {
            Self::Prompt => None,
            Self::Auto => Some(Decision::new(Verdict::Once, format!("{VARIABLE}=auto"))),
            Self::Deny => Some(Decision::new(Verdict::No, format!("{VARIABLE}=deny"))),
        }
    }
}
