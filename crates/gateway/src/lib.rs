//! Serves many MCP servers as one.
//!
//! A request enters by `downstream`, is routed by `dispatch` with the help of the `catalog`, and leaves by `upstream`.
//! This crate knows no SQL and no config file: it takes resolved [`Settings`].

pub mod approval;
mod backchannel;
mod backoff;
mod budget;
mod builtin;
mod call;
mod call_log;
mod catalog;
mod client;
mod context;
pub mod deadline;
mod dispatch;
mod downstream;
mod gateway;
mod headers;
mod layout;
mod lines;
mod listeners;
mod naming;
mod outbox;
mod pin;
mod process;
mod quota;
mod relay;
mod seal;
mod search;
mod settings;
mod sign_in;
mod tally;
mod tokens;
mod trace;
mod upstream;
pub mod web;

pub use builtin::{Builtin, Invocation, Job, Progress};
pub use call_log::{CallLog, CallRecord, Outcome, PayloadPrefix};
pub use catalog::{Route, without_unsafe};
pub use client::{Caller, Callers};
pub use downstream::{
    attached::Attached,
    http::{Access, HttpServer, Pages, Vitals, bearer_token, parse_public_url},
    local::{LocalClient, Reports},
    stdio::{Menu, serve_stdio},
};
pub use gateway::Gateway;
pub use layout::NoProfile;
pub use pin::{Pin, ToolHistory, ToolVersion};
pub use process::{Children, Pipes, Process, reap};
pub use relay::{Urge, relay};
pub use search::{CALL_TOOL, Found, ToolIndex, ToolRanker};
pub use settings::*;
pub use sign_in::{Denial, Lease, Provider};
pub use tally::{DURATION_BOUNDS, Readings, ServerTally};
pub use tokens::{NEEDS_LOGIN, Token, Tokens};
pub use upstream::{Health, ServerStatus, Trouble, is_harmless_variable};
