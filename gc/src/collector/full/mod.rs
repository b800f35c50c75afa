//! The full collection: marks what is reachable, then slides it to the bottom of the heap.
//!
//! New addresses are computed from the mark bitmap, so headers stay intact and a single pass over the live
//! objects both updates and moves them.

mod mark;
mod slide;

pub(crate) use mark::{MarkOptions, mark};
pub(crate) use slide::slide;
