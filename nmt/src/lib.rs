#![cfg_attr(feature = "attach", doc = include_str!("../README.md"))]
#![cfg_attr(not(feature = "attach"), doc = "Native memory tracking for any Rust program.")]

// The layers, from the top. A module imports only from the rows below its own.
//
//   attach                    the socket that `jcmd` talks to
//   command                   `VM.native_memory`: picks the report
//   resident, statistics      reports that need more than a snapshot
//   census                    reads the ledgers into plain data
//   malloc, arena, mapping    what the program gets its memory from; they write the ledgers
//   virtual_memory            the same for memory that is mapped elsewhere
//   ledger                    who holds what: per thread, per tag, per region; the limits
//   stack                     captures call stacks and numbers them as sites
//   symbols                   names for code addresses
//   store                     counters, tables and memory that are usable inside the allocator
//   report                    pure functions from plain data to text
//   snapshot                  the plain data
//   base                      tags, the level, locks, and what is in scope on a thread
//   os, output                system calls

#[cfg(feature = "attach")]
pub mod attach;
#[doc(hidden)]
pub mod resident;
pub mod snapshot;
pub mod virtual_memory;

#[cfg(feature = "output")]
#[doc(hidden)]
pub mod output;

mod arena;
mod base;
mod census;
mod command;
mod ledger;
mod malloc;
mod mapping;
mod os;
mod report;
mod stack;
mod statistics;
mod store;
mod symbols;

pub use arena::Arena;
pub use base::error::Error;
pub use base::guest::GuestFrame;
pub use base::level::{Level, level};
pub use base::scope::Tagged;
pub use base::tag::Tag;
pub use census::set_class_counts;
pub use command::command;
pub use ledger::limit::{fallible, refuse_only_fallible, set_malloc_limit, without_malloc_limit};
pub use ledger::threads::ThreadStack;
pub use malloc::{Tracking, set_level};
pub use mapping::Mapping;
pub use os::page_size;
pub use report::Scale;
pub use snapshot::Snapshot;
pub use stack::set_stack_depth;
