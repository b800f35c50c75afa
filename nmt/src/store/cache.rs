//! The lines of a direct-mapped cache, which starts small and grows only for a thread that needs it to.

use super::own::{self, Zeroable};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicPtr, AtomicUsize};

/// Has no lines when all zeroes, then `LARGEST / 64`, `LARGEST / 8` and `LARGEST`, a power of two. One
/// thread changes it and any may read it, so outgrown lines are never freed.
pub(crate) struct Cache<T, const LARGEST: usize> {
    lines: AtomicPtr<T>,
    len: AtomicUsize,
    misses: AtomicUsize,
}

const GROWTH: usize = 8;
/// It grows after this many misses for each line that it would then have.
const PATIENCE: usize = 8;

impl<T: Zeroable + Sync + 'static, const LARGEST: usize> Cache<T, LARGEST> {
    #[inline(always)]
    pub fn lines(&self) -> &[T] {
        match self.len.load(Acquire) {
            0 => &[],
            // SAFETY: a length is stored after its lines, and later lines are only longer. So the
            // pointer is to at least this many, and they are never freed.
            len => unsafe { std::slice::from_raw_parts(self.lines.load(Acquire), len) },
        }
    }

    #[inline(always)]
    pub fn line(&self, key: usize) -> Option<&T> {
        let lines = self.lines();
        lines.get(key & lines.len().wrapping_sub(1))
    }

    /// Counts a miss. If that makes the cache grow, it starts empty, and `retire` gets the old lines.
    pub fn miss(&self, retire: impl FnOnce(&[T])) {
        let (old, misses) = (self.lines(), self.misses.load(Relaxed).saturating_add(1));
        self.misses.store(misses, Relaxed);
        let len = (old.len() * GROWTH).max(LARGEST / GROWTH / GROWTH);
        if (old.is_empty() || (len <= LARGEST && misses > len * PATIENCE))
            && let Some(lines) = own::zeroed::<T>(len)
        {
            retire(old);
            self.lines.store(lines.as_mut_ptr(), Release);
            self.len.store(len, Release);
        }
    }

    /// Makes a new thread earn any further growth by itself.
    pub fn forget_misses(&self) {
        self.misses.store(0, Relaxed);
    }
}
