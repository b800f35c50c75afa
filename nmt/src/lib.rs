#![cfg_attr(feature = "attach", doc = include_str!("../README.md"))]
#![cfg_attr(not(feature = "attach"), doc = "Native memory tracking for any Rust program.")]

// The layers, from the top. A module imports only from the rows below its own.
//
//   attach                    the socket that `jcmd` talks to
//   alarm, budget             a report when RSS passes a threshold; a limit that it does not pass
//   command, testing, spans   `VM.native_memory`; assertions for tests; tags from `tracing`
//   resident, statistics      reports that need more than a snapshot
//   census, sampling          read the ledgers into plain data
//   malloc, arena, mapping    what the program gets its memory from; they write the ledgers
//   virtual_memory            the same for memory that is mapped elsewhere
//   ledger                    who holds what: per thread, per tag, per region, per sample; the limits
//   stack                     captures call stacks and numbers them as sites
//   symbols                   names for code addresses
//   store                     counters, tables and memory that are usable inside the allocator
//   report                    pure functions from plain data to text
//   snapshot, profile         the plain data
//   base                      tags, the level, locks, and what is in scope on a thread
//   os, output                system calls

#[cfg(feature = "attach")]
pub mod attach;
#[doc(hidden)]
pub mod budget;
pub mod profile;
#[doc(hidden)]
pub mod resident;
pub mod snapshot;
pub mod testing;
pub mod virtual_memory;

#[cfg(feature = "output")]
#[doc(hidden)]
pub mod output;

mod alarm;
mod arena;
mod base;
mod census;
mod command;
mod ledger;
mod malloc;
mod mapping;
mod os;
mod report;
mod sampling;
#[cfg(feature = "tracing")]
mod spans;
mod stack;
mod statistics;
mod store;
mod symbols;

pub use alarm::report_at;
pub use arena::Arena;
pub use base::error::Error;
pub use base::guest::GuestFrame;
pub use base::level::{Level, level};
pub use base::scope::Tagged;
pub use base::tag::Tag;
pub use census::set_class_counts;
pub use command::command;
pub use ledger::limit::{fallible, refuse_only_fallible, set_malloc_limit, without_malloc_limit};
pub use ledger::samples::set_sample_interval;
pub use ledger::threads::ThreadStack;
#[doc(hidden)]
pub use malloc::RawBlock;
#[cfg(all(feature = "malloc", target_os = "linux", target_env = "gnu"))]
#[doc(hidden)]
pub use malloc::interposer;
pub use malloc::{Tracking, is_sampling_requested, set_level};
pub use mapping::Mapping;
pub use os::page_size;
pub use profile::Profile;
pub use report::Scale;
pub use snapshot::Snapshot;
#[cfg(feature = "tracing")]
pub use spans::SpanTags;
pub use stack::set_stack_depth;
