//! Which virtual thread runs next, on which stack, and when sleeping ones are due. Nothing here knows what a
//! thread is.

mod board;
mod scheduler;
mod wakeup;

pub(super) use board::{StackId, Turn, TurnEnding};
pub(super) use scheduler::{Chore, Scheduler};
pub(super) use wakeup::Wakeup;

/// What `wakeup` is built on. Its model test puts loom's type in its place.
mod sync {
    pub(super) use std::sync::atomic::AtomicU32;
}
