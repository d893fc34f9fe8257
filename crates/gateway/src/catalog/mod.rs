//! What servers offer, and what a client sees of it: checked, named safely, filtered, and serialized once.

mod check;
mod compilable;
mod kind;
mod names;
mod offer;
mod pattern;
mod preview;
mod profile;
mod resources;
mod rules;
mod schema;
mod view;

pub use kind::Kind;
pub use names::{Namer, without_unsafe};
pub use offer::{About, Listing, Offer};
pub use profile::{Change, Profile};
pub use resources::{Located, qualify};
pub use rules::refusal;
pub use view::{Route, ToolId, View};
