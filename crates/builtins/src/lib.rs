//! The servers that run inside toolbay. Each plans a call, and the gateway has it approved and runs it.

mod arguments;
mod blocking;
mod definition;
mod devops;
mod docs;
mod memory;
mod paths;
mod secrets;
mod stamp;
mod text;

pub use blocking::blocking;
pub use devops::{Devops, DevopsSettings, system_and_shell};
pub use docs::{Docs, DocsSettings, embed_passages, read_as_child};
pub use memory::Memory;
pub use paths::in_home;
pub use stamp::stamp;
pub use text::decode;
