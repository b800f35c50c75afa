//! Where a thread's stack lies.

use std::ops::Range;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Acquire, Release};

/// A range that one thread sets and any may read. Both ends are zero until the stack is measured.
pub(crate) struct Bounds {
    start: AtomicUsize,
    end: AtomicUsize,
}

impl Bounds {
    pub fn set(&self, stack: Range<usize>) {
        self.end.store(0, Release);
        self.start.store(stack.start, Release);
        self.end.store(stack.end, Release);
    }

    /// Empty while it is unknown or being set.
    #[inline(always)]
    pub fn get(&self) -> Range<usize> {
        let (end, start) = (self.end.load(Acquire), self.start.load(Acquire));
        if start != 0 && start < end && self.end.load(Acquire) == end { start..end } else { 0..0 }
    }
}
