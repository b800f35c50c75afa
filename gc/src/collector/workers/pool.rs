//! Passing work from busy workers to idle ones, and noticing when there is none left.
//!
//! Work is given, not stolen. A worker's own list therefore needs no atomic operations, and a worker that sees
//! all the others idle has the heap to itself until it gives something away.

use super::monitor::Monitor;
use super::sync::AtomicUsize;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

pub(super) struct Pool<G> {
    present: AtomicUsize,
    /// Busy workers, and gifts that nobody has taken yet. Only a busy worker raises it, so zero is the end.
    outstanding: AtomicUsize,
    gifts: Monitor<Vec<G>>,
}

impl<G> Pool<G> {
    /// The lead is present, and busy.
    pub(super) fn new() -> Pool<G> {
        Pool { present: AtomicUsize::new(1), outstanding: AtomicUsize::new(1), gifts: Monitor::default() }
    }

    /// Adds an idle worker.
    pub(super) fn join(&self) {
        self.present.fetch_add(1, Relaxed);
    }

    pub(super) fn present(&self) -> usize {
        self.present.load(Relaxed)
    }

    /// A hint that some worker is idle, with no gift waiting for it.
    #[inline]
    pub(super) fn is_hungry(&self) -> bool {
        self.outstanding.load(Relaxed) < self.present()
    }

    /// Whether the caller, which is busy, has all the work that is left. If so, it sees all that the others
    /// have done, and they do nothing more until it gives.
    #[inline]
    pub(super) fn is_alone(&self) -> bool {
        self.outstanding.load(Acquire) == 1
    }

    /// The caller is busy, and stays so.
    pub(super) fn give(&self, gift: G) {
        self.outstanding.fetch_add(1, Relaxed);
        self.gifts.announce(|gifts| gifts.push(gift));
    }

    /// Makes the caller, which is busy, idle.
    pub(super) fn rest(&self) {
        if self.outstanding.fetch_sub(1, Release) == 1 {
            self.gifts.announce(|_| ());
        }
    }

    /// Waits for a gift, which makes the idle caller busy, or for the end of all work.
    pub(super) fn take(&self) -> Option<G> {
        self.gifts
            .wait(|gifts| gifts.pop().map(Some).or((self.outstanding.load(Acquire) == 0).then_some(None)))
    }
}
