//! The providers whose hosts we know, and so whose keys we can keep from going astray.

use reqwest::Url;

#[derive(Debug, PartialEq, Eq)]
pub struct Vendor {
    pub key_variable: &'static str,
    pub url_variable: Option<&'static str>,
    pub default_url: &'static str,
    hosts: &'static [&'static str],
    /// How its models' names start.
    models: &'static [&'static str],
}

pub const MINIMAX_MODEL: &str = "MiniMax-M3";
/// The international host and China's. An account works on only one of them.
pub const MINIMAX_REGIONS: [&str; 2] = ["api.minimax.io", "api.minimaxi.com"];

pub const MINIMAX: Vendor = Vendor {
    key_variable: "MINIMAX_API_KEY",
    url_variable: Some("MINIMAX_BASE_URL"),
    default_url: "https://api.minimax.io/v1",
    hosts: &[MINIMAX_REGIONS[0], MINIMAX_REGIONS[1], "api.minimax.cn", "api.minimax.chat", "api.minimaxi.chat"],
    models: &["minimax-"],
};
pub const OPENAI: Vendor = Vendor {
    key_variable: "OPENAI_API_KEY",
    url_variable: Some("OPENAI_BASE_URL"),
    default_url: "https://api.openai.com/v1",
    hosts: &["api.openai.com"],
    models: &["gpt-"],
};
const DEEPSEEK: Vendor = Vendor {
    key_variable: "DEEPSEEK_API_KEY",
    url_variable: None,
    default_url: "https://api.deepseek.com/v1",
    hosts: &["api.deepseek.com"],
    models: &["deepseek-"],
};
const GEMINI: Vendor = Vendor {
    key_variable: "GEMINI_API_KEY",
    url_variable: None,
    default_url: "https://generativelanguage.googleapis.com/v1beta/openai",
    hosts: &["generativelanguage.googleapis.com"],
    models: &["gemini-"],
};
pub const ALL: [&Vendor; 4] = [&MINIMAX, &OPENAI, &DEEPSEEK, &GEMINI];

pub fn at(url: &Url) -> Option<&'static Vendor> {
    ALL.into_iter().find(|vendor| vendor.hosts.contains(&url.host_str().unwrap_or_default().trim_end_matches('.')))
}

pub fn of_model(model: &str) -> Option<&'static Vendor> {
    ALL.into_iter().find(|vendor| vendor.models.iter().any(|start| model.to_lowercase().starts_with(start)))
}
