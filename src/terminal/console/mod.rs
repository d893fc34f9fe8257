//! The terminal as a place to ask a person, whatever the standard streams have been redirected to.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod platform;

pub use platform::{Console, Modes};
