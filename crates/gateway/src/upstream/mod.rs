//! The servers' side. A [`Server`] has one or more [`Instance`]s; each keeps a [`Link`] open over some transport.

mod copies;
mod error_line;
mod freshness;
mod greeting;
mod instance;
mod launch;
mod link;
mod lists;
mod log;
mod opening;
mod remote;
mod rest;
mod review;
mod server;
mod starting;
mod status;
mod stdio;
mod supervisor;
mod topics;

pub use freshness::Patience;
pub use instance::Instance;
pub use launch::is_harmless_variable;
pub use link::{Exchange, Failure, Link, Outgoing, Step};
pub use server::Server;
pub use status::{Health, ServerStatus, Trouble};
pub use topics::{Following, Topic};
