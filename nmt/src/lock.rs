//! The tracker's locks. They never allocate, and `fork` never leaves one held.

use crate::{arena, command, guest, malloc, os, sites, stack, tag, thread, virtual_memory};
use std::cell::UnsafeCell;
use std::ops::{Deref, DerefMut};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

/// A lock that can be taken and released without a guard, as the `fork` handlers must.
pub(crate) struct RawLock(AtomicBool);

impl RawLock {
    fn acquire(&self) {
        let mut attempts = 0u32;
        while self.0.swap(true, Ordering::Acquire) {
            attempts = attempts.saturating_add(1);
            match attempts {
                ..64 => std::hint::spin_loop(),
                64..128 => std::thread::yield_now(),
                _ => std::thread::sleep(Duration::from_micros(200)),
            }
        }
    }

    fn release(&self) {
        self.0.store(false, Ordering::Release);
    }
}

/// A mutex. Every one must be listed in [`all_locks`].
pub(crate) struct Lock<T> {
    raw: RawLock,
    value: UnsafeCell<T>,
}

// SAFETY: the value is reached only through a guard, of which there is one at a time.
unsafe impl<T: Send> Sync for Lock<T> {}

impl<T> Lock<T> {
    pub const fn new(value: T) -> Lock<T> {
        Lock { raw: RawLock(AtomicBool::new(false)), value: UnsafeCell::new(value) }
    }

    pub fn lock(&self) -> Guard<'_, T> {
        self.raw.acquire();
        // SAFETY: holding the lock gives sole access until the guard is dropped.
        Guard { raw: &self.raw, value: unsafe { &mut *self.value.get() } }
    }

    pub fn raw(&self) -> &RawLock {
        &self.raw
    }
}

pub(crate) struct Guard<'a, T> {
    raw: &'a RawLock,
    /// Not a reference, which would claim the value until after the lock is released.
    value: *mut T,
}

impl<T> Deref for Guard<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        // SAFETY: this guard holds the lock.
        unsafe { &*self.value }
    }
}

impl<T> DerefMut for Guard<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: this guard holds the lock.
        unsafe { &mut *self.value }
    }
}

impl<T> Drop for Guard<'_, T> {
    fn drop(&mut self) {
        self.raw.release();
    }
}

/// Every lock, in the only order in which they may nest. The last three are taken inside the
/// allocator, so nothing allocates while it holds one of those.
fn all_locks() -> impl DoubleEndedIterator<Item = &'static RawLock> {
    [
        #[cfg(feature = "attach")]
        crate::attach::COMMANDS.raw(),
        #[cfg(feature = "attach")]
        crate::attach::SOCKET.raw(),
        command::BASELINE.raw(),
        malloc::scratch::IN_USE.raw(),
        thread::MEASURING.raw(),
        arena::GROWTH.raw(),
        virtual_memory::LEDGER.raw(),
        guest::LABELS.raw(),
        tag::DEFINING.raw(),
        malloc::preinit::BLOCKS.raw_lock(),
        stack::RULES.raw_lock(),
        sites::BY_HASH.raw_lock(),
    ]
    .into_iter()
}

/// Makes `fork` wait until no other thread holds a lock, since that thread would not exist in the child.
pub(crate) fn protect_from_fork() {
    extern "C" fn before() {
        // Its first call holds a lock too.
        os::page_size();
        all_locks().for_each(RawLock::acquire);
    }
    extern "C" fn in_parent() {
        all_locks().rev().for_each(RawLock::release);
    }
    extern "C" fn in_child() {
        thread::forget_other_threads();
        in_parent();
    }
    static INSTALLED: AtomicBool = AtomicBool::new(false);
    if !INSTALLED.swap(true, Ordering::Relaxed) {
        os::at_fork(before, in_parent, in_child);
    }
}
