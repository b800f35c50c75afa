//! Running processes: what they are, which one a user means, and how to send one a command.

pub mod attach;
pub mod counters;
pub mod pages;
pub mod room;
pub mod select;

mod identity;

pub use crate::os::Pid;
pub use identity::{Process, State};
