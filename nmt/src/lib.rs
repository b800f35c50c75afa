#![cfg_attr(feature = "attach", doc = include_str!("../README.md"))]
#![cfg_attr(not(feature = "attach"), doc = "Native memory tracking for any Rust program.")]

#[cfg(feature = "attach")]
pub mod attach;
pub mod snapshot;
pub mod virtual_memory;

#[cfg(feature = "output")]
#[doc(hidden)]
pub mod output;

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
pub use malloc::limit::{fallible, refuse_only_fallible, set_malloc_limit, without_malloc_limit};
pub use mapping::Mapping;
pub use os::page_size;
pub use report::Scale;
pub use snapshot::Snapshot;
pub use stack::set_stack_depth;
pub use tag::{Tag, Tagged};
pub use thread::ThreadStack;
