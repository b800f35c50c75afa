//! What the safepoint protocol is built from. Its model check supplies loom's types in place of these.

pub(crate) use std::sync::atomic::{AtomicBool, AtomicU32};
pub(crate) use std::sync::{Condvar, Mutex, MutexGuard};

/// Most pauses are shorter than a sleep and a wake-up, so a waiter first spins this many times.
pub(crate) const SPINS: u32 = 1000;
