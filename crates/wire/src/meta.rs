//! The `_meta` keys and extension names that the protocol reserves.

use crate::{Json, Object};

pub const META: &str = "_meta";
pub const PROGRESS_TOKEN: &str = "progressToken";
pub const PROTOCOL_VERSION: &str = "io.modelcontextprotocol/protocolVersion";
pub const CLIENT_INFO: &str = "io.modelcontextprotocol/clientInfo";
pub const CLIENT_CAPABILITIES: &str = "io.modelcontextprotocol/clientCapabilities";
pub const LOG_LEVEL: &str = "io.modelcontextprotocol/logLevel";
pub const SERVER_INFO: &str = "io.modelcontextprotocol/serverInfo";
pub const SUBSCRIPTION_ID: &str = "io.modelcontextprotocol/subscriptionId";
pub const RELATED_TASK: &str = "io.modelcontextprotocol/related-task";
pub const TASKS_EXTENSION: &str = "io.modelcontextprotocol/tasks";

/// One member of the `_meta` of params or a result.
pub fn get(holder: &Object, key: &str) -> Option<Json> {
    holder.get(META)?.member(key)
}

/// Changes the `_meta` of params or a result, leaving no empty one behind: some peers reject that.
pub fn edit<T>(holder: &mut Object, change: impl FnOnce(&mut Object) -> T) -> T {
    let mut meta = holder.object(META).unwrap_or_default();
    let outcome = change(&mut meta);
    holder.set_unless_empty(META, meta);
    outcome
}
