//! From a main class to a module: `explore` finds what can run, and `emit` writes that out.

mod chain;
mod emit;
mod entry;
mod explore;
mod exposure;
mod locales;
mod naming;
mod proxies;
mod reach;
mod report;
mod resources;
mod signs;
mod tables;

pub use chain::explain;
pub use emit::emit;
pub use entry::find_main;
pub use explore::{Explored, explore};
pub use report::{refuse_gaps, unsupported};
