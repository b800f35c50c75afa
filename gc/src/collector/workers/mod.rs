//! The threads that share a collection, and how they divide its work. Nothing here knows of objects.
//!
//! The thread that stopped the world is the *lead*. It begins alone, and calls *helpers* only once it has
//! done enough work to make that worthwhile. Both are *workers*.

mod gang;
mod monitor;
mod pool;
mod sync;
mod turns;
mod worker;

pub(crate) use gang::AbortOnPanic;
pub(crate) use turns::Turns;
pub(crate) use worker::{Staffing, Worker, Workers, take_half};
