//! What a heap tells its embedder: collections, log lines, allocation events and sizes.

mod events;
mod listener;
mod usage;

pub(crate) use events::EventKinds;
pub use events::{AllocationEvent, EventKind, EventSettings};
pub(crate) use listener::Log;
pub use listener::{Cause, Collection, CollectionKind, Listener, LogLevel, LogTopic};
pub use usage::{CollectionTotals, SpaceUsage, Usage};
