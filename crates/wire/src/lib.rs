//! What MCP looks like on the wire: JSON kept as bytes, the JSON-RPC envelope, revisions and framing. No I/O.

mod fault;
mod frame;
mod json;
mod lines;
mod message;
pub mod meta;
mod method;
pub mod mirror;
pub mod result;
mod revision;
mod salvage;
mod sse;

pub use fault::{Code, Fault};
pub use frame::{Frame, Framing, Guard};
pub use json::{Json, MAX_DEPTH, Object, SyntaxError};
pub use lines::{Line, LineSplitter};
pub use message::{Invalid, Message, Notification, Packet, Received, Reply, Request, Response, Role};
pub use method::Method;
pub use revision::{Era, Revision};
pub use sse::{EventDecoder, EventTooLarge, ServerEvent};
