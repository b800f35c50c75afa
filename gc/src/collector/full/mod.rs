//! The full collection: marks what is reachable, then slides it to the bottom of the heap.
//!
//! New addresses are computed from the mark bitmap, so headers stay intact and a single pass over the heap both
//! updates and moves the live objects.

mod mark;
mod overflow;
mod pending_marks;
mod regions;
mod slide;

pub(crate) use mark::{MarkOptions, mark};
pub(crate) use slide::slide;
