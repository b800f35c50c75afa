//! Native memory tracking for any Rust program, with HotSpot's reports.

#[cfg(feature = "attach")]
pub mod attach;
mod first;
mod mapping;
mod os;
mod report;
pub mod snapshot;
mod tag;

pub use first::*;
pub use mapping::Mapping;
pub use os::page_size;
pub use report::Scale;
pub use snapshot::Snapshot;
pub use tag::Tag;
