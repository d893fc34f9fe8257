//! The MCP client and the mock server runtime of the `users`, `memory` and `approvals` parts.

pub mod client;
mod http_server;
pub mod payload;
pub mod server;
pub mod worker;

const HANDSHAKE: &str = super::calls::server::HANDSHAKE;
const SESSION_ID_HEADER: &str = "mcp-session-id";
