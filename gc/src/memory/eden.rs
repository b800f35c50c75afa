//! Taking memory from eden without a lock.

use super::spaces::{Claim, Space};
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Eden as running threads see it. Its bounds change only while the world is stopped.
#[derive(Default)]
#[repr(align(128))]
pub(crate) struct SharedEden {
    start: AtomicUsize,
    top: AtomicUsize,
    end: AtomicUsize,
    largest_object: AtomicUsize,
}

impl SharedEden {
    pub(crate) fn publish(&self, eden: Space, largest_object: usize) {
        self.largest_object.store(largest_object, Relaxed);
        self.start.store(eden.start, Relaxed);
        self.top.store(eden.top, Relaxed);
        self.end.store(eden.end, Relaxed);
    }

    pub(crate) fn read(&self) -> Space {
        Space { start: self.start.load(Relaxed), top: self.top.load(Relaxed), end: self.end.load(Relaxed) }
    }

    /// Takes `wanted` bytes, or all that is left if that is `least` or more.
    pub(crate) fn take(&self, least: usize, wanted: usize) -> Option<Range<usize>> {
        let end = self.end.load(Relaxed);
        let advance = |top: usize| (end - top >= least).then(|| end.min(top + wanted));
        let start = self.top.fetch_update(Relaxed, Relaxed, advance).ok()?;
        Some(start..end.min(start + wanted))
    }

    pub(crate) fn claim(&self, size: usize) -> Option<Claim> {
        self.take(size, size).map(|range| Claim { start: range.start, dirty: range })
    }

    /// Whether an object is small enough to be born young.
    pub(crate) fn admits(&self, size: usize) -> bool {
        size <= self.largest_object.load(Relaxed)
    }
}
