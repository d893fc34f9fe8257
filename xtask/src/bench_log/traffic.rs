//! Makes up calls that look real: a few tools and people make most of them, and most go well.

use serde_json::json;
use toolbay_store::{
    Key,
    calls::{Labels, Measures, Payload},
};

const USUAL_TOOLS: &str = "files__read_text_file github__search_code docs__search_knowledge_base files__list_directory \
    memory__get_variable github__get_pull_request postgres__query devops__run_shell_command browser__navigate \
    github__list_issues files__search_files memory__save_variable devops__read_local_file browser__take_screenshot \
    sentry__search_issues files__write_file slack__post_message postgres__list_tables github__create_issue";
const LOCAL_CALLERS: [&str; 3] = ["a client over stdio", "the agent", "the command line"];
/// Each with the share of calls that are it or one before it. The rest are `ok`.
const TROUBLES: [(&str, f64); 6] =
    [("error", 0.022), ("failed", 0.03), ("cancelled", 0.034), ("denied", 0.037), ("refused", 0.039), ("asking", 0.04)];
const APPROVED_SHARE: f64 = 0.02;
const PAYLOAD_SHARE: f64 = 0.01;

pub struct Traffic {
    tools: Vec<String>,
    /// Only the labels that say who calls.
    callers: Vec<Labels<'static>>,
    state: u64,
}

impl Traffic {
    /// With no tools, it takes some of its own.
    pub fn new(mut tools: Vec<String>, keys: Vec<Key>) -> Self {
        if tools.is_empty() {
            tools = USUAL_TOOLS.split_whitespace().map(Into::into).collect();
        }
        let usual =
            Labels { user: "local".into(), profile: "default".into(), kind: "tool".into(), ..Labels::default() };
        let holders = keys.into_iter().map(|key| Labels {
            user: key.user.into(),
            key: key.id.into(),
            caller: format!("key {}", key.name).into(),
            profile: key.profiles.into_iter().next().map_or(usual.profile.clone(), Into::into),
            ..usual.clone()
        });
        let callers = holders.chain(LOCAL_CALLERS.map(|caller| Labels { caller: caller.into(), ..usual.clone() }));
        Self { tools, callers: callers.collect(), state: 1 }
    }

    pub fn call(&mut self, time: i64) -> (Labels<'_>, Measures, Option<Payload>) {
        let [tool, caller, trouble, pace, size, approval, keeping] = [(); 7].map(|()| self.draw());
        let tool = favourite(&self.tools, tool);
        let server = tool.split_once("__").map_or("", |(server, _)| server);
        let outcome = TROUBLES.iter().find(|(_, share)| trouble < *share).map_or("ok", |(outcome, _)| outcome);
        let was_asked = outcome == "refused" || (outcome == "ok" && approval < APPROVED_SHARE);
        let has_result = !matches!(outcome, "failed" | "cancelled" | "denied");
        let labels = Labels {
            server: server.into(),
            tool: tool.into(),
            outcome: outcome.into(),
            approver: if was_asked { "the user, on the page" } else { "" }.into(),
            ..favourite(&self.callers, caller).clone()
        };
        // Each server has a pace of its own, and a long tail.
        let usual_micros = 2000.0 * 1.5_f64.powi(server.bytes().map(i32::from).sum::<i32>() % 12);
        let measures = Measures {
            time,
            micros: if outcome == "denied" { 20 } else { (usual_micros / (1.001 - pace).sqrt()) as i64 },
            request_bytes: 60 + (size * 200.0) as i64,
            result_bytes: if has_result { (80.0 * 400_f64.powf(size)) as i64 } else { 0 },
        };
        let payload = (keeping < PAYLOAD_SHARE).then(|| Payload {
            arguments: json!({ "query": "connection refused", "limit": 20 }).to_string(),
            result: has_result.then(|| json!({ "content": [{ "type": "text", "text": "3 matches" }] }).to_string()),
        });
        (labels, measures, payload)
    }

    /// From 0 up to 1, and the same in every run.
    fn draw(&mut self) -> f64 {
        self.state = self.state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.state >> 11) as f64 / (1_u64 << 53) as f64
    }
}

fn favourite<T>(all: &[T], draw: f64) -> &T {
    &all[(draw * draw * all.len() as f64) as usize]
}
