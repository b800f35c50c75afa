//! The parts of a runtime's state that all threads share. None of them knows of a running thread.

pub(super) mod addresses;
pub(super) mod budget;
pub(super) mod buffers;
pub(super) mod cleared;
pub(super) mod extensions;
pub(super) mod file_mapping;
pub(super) mod initialization;
pub(super) mod monitors;
pub(super) mod origins;
pub(super) mod queue;
pub(super) mod stack_ration;
pub(super) mod strings;

/// What `queue` is built on. Its model test puts loom's types in their place.
mod sync {
    pub(super) use std::sync::atomic::AtomicU64;
    pub(super) use std::sync::{Mutex, MutexGuard};
}
