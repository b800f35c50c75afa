//! Threads, frames, objects, monitors, exceptions, initialisation and buffers: all that guest code needs,
//! whichever back end runs it.
//!
//! From the bottom up: values and the views of them (`frame`, `stored`, `object`, `throw`); the `code`
//! cache and the walk of a thread's `roots`; the `tables` that make up the shared `state`; a `thread`;
//! and what a thread does, each as functions that take one.

pub(crate) mod allocation;
pub(crate) mod budget;
pub(crate) mod buffers;
pub(crate) mod carriers;
pub(crate) mod cleared;
pub(crate) mod code;
pub(crate) mod exception;
pub(crate) mod faults;
mod frame;
pub(crate) mod initialization;
pub(crate) mod life;
mod map_count;
mod mapped_pages;
pub(crate) mod monitor;
mod object;
mod options;
mod origins;
pub(crate) mod os;
mod processors;
mod record;
mod registry;
mod roots;
mod schedule;
mod shared;
mod shortage;
mod signal;
mod stack;
pub(crate) mod stack_growth;
mod stack_limits;
mod state;
mod stored;
pub(crate) mod strings;
mod tables;
mod thread;
mod throw;
mod uncaught;
mod waiting;

pub(crate) use frame::{Frame, Ip, Link, Position, Word};
pub(crate) use mapped_pages::Pages;
pub(crate) use object::{Data, Object, Text};
pub use options::{CollectorOptions, CompilerOptions, Options};
pub(crate) use origins::LARGE_BLOCK;
pub(crate) use record::{Kind, Record, ThreadId};
pub(crate) use roots::{Height, Roots};
pub(crate) use shared::Shared;
pub(crate) use signal::{Deadline, Flags, Status};
pub(crate) use state::{AsOf, State, StateRoots};
pub(crate) use stored::{Stored, compare_exchange, with_stored};
pub(crate) use tables::addresses::Address;
#[cfg(jit)]
pub(crate) use tables::addresses::{AddressEntry, Addresses};
pub(crate) use tables::budget::Budget;
pub(crate) use tables::file_mapping::MapMode;
pub(crate) use tables::origins::{Blame, Location, Origin, Resource, Sample};
pub(crate) use tables::strings::Literal;
pub(crate) use thread::{BackEnds, Compiler, CompilerStatistics, Ending, Observer, Thread, Vm};
pub(crate) use throw::Throw;
