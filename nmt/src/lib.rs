//! Native memory tracking for any Rust program, with HotSpot's reports.
//!
//! Wrap the allocator, give each subsystem a [`Tag`], and ask for a report:
//!
//! ```standalone_crate
//! use std::alloc::System;
//!
//! // The level comes from NMT=off|summary|detail, and is summary if that is unset.
//! #[global_allocator]
//! static ALLOCATOR: nmt::Tracking<System> = nmt::Tracking::new(System);
//!
//! fn main() -> Result<(), nmt::Error> {
//!     let cache = nmt::Tag::named("Cache");
//!     let table = cache.scope(|| vec![0u8; 1 << 20]);
//!     let report = nmt::command("summary scale=KB")?;
//!     assert!(report.contains("Cache (reserved=1024KB, committed=1024KB)"));
//!     Ok(())
//! }
//! ```
//!
//! After `attach::listen()`, the JDK's `jcmd PID VM.native_memory` gives the same reports from
//! outside. A [`Snapshot`] holds the figures as plain data.
//!
//! Each tag has three ledgers: blocks from the allocator ([`Tracking`]), arenas ([`Arena`]) and
//! virtual memory ([`Mapping`]).
//!
//! | Feature | Default | Adds |
//! |---|---|---|
//! | `detail` | yes | call stacks and their symbols |
//! | `attach` | yes | the socket for `jcmd` |
//! | `json` | no | `format=json`, and serde for snapshots |
//! | `pprof` | no | `format=pprof` |
//! | `prometheus` | no | `format=prometheus` |

#[cfg(feature = "attach")]
pub mod attach;
pub mod snapshot;
pub mod virtual_memory;

mod arena;
mod census;
mod command;
mod counters;
mod error;
mod guest;
mod level;
mod lock;
mod malloc;
mod mapping;
mod os;
mod report;
mod resident;
mod sites;
mod stack;
mod statistics;
mod table;
mod tag;
mod thread;

pub use arena::Arena;
pub use census::set_class_counts;
pub use command::command;
pub use error::Error;
pub use guest::GuestFrame;
pub use level::{Level, level, set_level};
pub use malloc::Tracking;
pub use malloc::limit::{set_malloc_limit, without_malloc_limit};
pub use mapping::Mapping;
pub use os::page_size;
pub use report::Scale;
pub use snapshot::Snapshot;
pub use stack::set_stack_depth;
pub use tag::{Tag, Tagged};
pub use thread::ThreadStack;
