//! Native memory tracking for any Rust program, with HotSpot's reports.

#[cfg(feature = "attach")]
pub mod attach;
mod first;
mod mapping;
mod os;
mod tag;

pub use first::*;
pub use mapping::Mapping;
pub use os::page_size;
pub use tag::Tag;
