//! The tracker's locks. They never allocate, and `fork` never leaves one held.

use crate::os;
use std::cell::UnsafeCell;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::time::Duration;

/// Names each lock. A thread that holds one may take only those that come later in this list.
#[derive(Clone, Copy)]
#[allow(dead_code, reason = "some locks belong to optional features")]
pub(crate) enum Rank {
    Commands,
    Socket,
    SocketFile,
    Baseline,
    Scratch,
    ArenaGrowth,
    Regions,
    GuestLabels,
    TagNames,
    StackMeasuring,
    Samples,
    // Any allocation may take the rest, so nothing allocates while it holds one of them.
    EarlyBlocks,
    FrameRules,
    Sites,
}

/// Whether each lock is held. They stand together so that `fork` can take them all.
static HELD: [AtomicBool; Rank::Sites as usize + 1] = [const { AtomicBool::new(false) }; _];

/// The thread that holds every lock because it is inside `fork`, or zero.
static FORKING: AtomicUsize = AtomicUsize::new(0);

/// Returns false, at once, if this thread holds the lock already for a `fork`. Other libraries' fork
/// callbacks run at that time, and may allocate.
fn acquire(held: &AtomicBool) -> bool {
    let mut attempts = 0u32;
    while held.swap(true, Acquire) {
        attempts = attempts.saturating_add(1);
        match attempts {
            1 if FORKING.load(Relaxed) == os::Thread::current().id() => return false,
            ..64 => std::hint::spin_loop(),
            64..128 => std::thread::yield_now(),
            _ => std::thread::sleep(Duration::from_micros(200)),
        }
    }
    true
}

/// A mutex.
pub(crate) struct Lock<T> {
    rank: Rank,
    value: UnsafeCell<T>,
}

// SAFETY: the value is reached only through a guard, and only one thread at a time has a guard.
unsafe impl<T: Send> Sync for Lock<T> {}

impl<T> Lock<T> {
    pub const fn new(rank: Rank, value: T) -> Lock<T> {
        Lock { rank, value: UnsafeCell::new(value) }
    }

    pub fn lock(&self) -> Guard<'_, T> {
        Guard { lock: self, must_release: acquire(&HELD[self.rank as usize]), lends: PhantomData }
    }
}

pub(crate) struct Guard<'a, T> {
    lock: &'a Lock<T>,
    must_release: bool,
    /// Keeps threads from sharing a guard unless they may share the value.
    lends: PhantomData<&'a mut T>,
}

impl<T> Deref for Guard<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        // SAFETY: the lock is held while this guard lives, so no other thread can write the value.
        unsafe { &*self.lock.value.get() }
    }
}

impl<T> DerefMut for Guard<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: the lock is held while this guard lives, and the guard is borrowed exclusively.
        unsafe { &mut *self.lock.value.get() }
    }
}

impl<T> Drop for Guard<'_, T> {
    fn drop(&mut self) {
        if self.must_release {
            HELD[self.lock.rank as usize].store(false, Release);
        }
    }
}

/// Makes `fork` wait until no other thread holds a lock, since that thread would not exist in the child.
pub(crate) fn protect_from_fork() {
    extern "C" fn before() {
        // The first call of this function takes a lock inside its library. Get that over with.
        os::page_size();
        HELD.iter().for_each(|held| _ = acquire(held));
        FORKING.store(os::Thread::current().id(), Relaxed);
    }
    extern "C" fn after() {
        FORKING.store(0, Relaxed);
        HELD.iter().rev().for_each(|held| held.store(false, Release));
    }
    static INSTALLED: AtomicBool = AtomicBool::new(false);
    if !INSTALLED.swap(true, Relaxed) {
        os::around_fork(before, after);
    }
}
