//! A model that does a task with the gateway's tools. It emits [`Event`]s and prints nothing.

mod checkup;
mod endpoint;
mod event;
mod history;
mod journal;
pub mod markdown;
mod prompt;
mod provider;
mod runaway;
mod summary;
mod tools;
mod truncation;
mod turn;
mod window;

pub use checkup::{Checked, check_endpoint};
pub use endpoint::{Choices, Endpoint};
pub use event::{Event, Outcome, Question};
pub use journal::Journal;
pub use prompt::Surroundings;
pub use toolbay_reply::{Redactor, Usage};
pub use tools::call_asking;
pub use turn::{Agent, Settings};
