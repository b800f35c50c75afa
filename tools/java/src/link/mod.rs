//! From a main class to a module: `reach` finds what can run, and `emit` writes that out.

mod chain;
mod emit;
mod entry;
mod features;
mod reach;

pub use chain::{explain, refuse_gaps};
pub use emit::emit;
pub use entry::find_main;
pub use reach::Reach;
