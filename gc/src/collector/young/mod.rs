//! The young collection: copies what is reachable out of eden and the occupied survivor space.
//!
//! The copies themselves are the queue of objects still to scan (Cheney's algorithm). Each worker copies into
//! buffers of its own, and lists only the stretches of copies that it has yet to scan, so the work lists stay
//! tiny whatever the shape of the graph.
//!
//! If the old space cannot take an object, copying stops and the heap is left half forwarded. A full
//! collection must follow at once; its marker follows the forwarding headers.

mod collect;
mod room;
mod scavenger;

pub(crate) use collect::{MAX_TENURING_AGE, Survival, collect};
pub(crate) use scavenger::AgeTable;
