//! What the workers' protocols are built from. Their model check supplies loom's types in place of these.

use crate::bytes::KB;
use nmt::{Mapping, Tag, ThreadStack};
use std::io;
pub(super) use std::sync::atomic::AtomicUsize;
pub(super) use std::sync::{Arc, Condvar, Mutex, MutexGuard};
pub(super) use std::thread::JoinHandle;

/// Work usually turns up sooner than a thread could sleep and wake, so a waiter first spins this many times.
pub(super) const SPINS: u32 = 2000;

/// No part of a collection recurses.
const STACK_SIZE: usize = 256 * KB;

pub(super) fn start_thread(
    number: usize,
    body: impl FnOnce() + Send + 'static,
) -> io::Result<JoinHandle<()>> {
    // A thread that gets its stack but not the little else that it needs aborts the process, so ask for more.
    Mapping::reserve(4 * STACK_SIZE, Tag::GC)?.commit(0..4 * STACK_SIZE)?;
    std::thread::Builder::new().name(format!("GC Thread#{number}")).stack_size(STACK_SIZE).spawn(|| {
        ThreadStack::register_current();
        Tag::GC.unlimited_scope(body);
    })
}
