//! Counters of bytes and blocks that threads update without touching shared cache lines.
//!
//! A figure is a [`Shared`] counter plus every thread's [`Pending`] change to it. A thread publishes
//! its change once that passes [`BATCH`] either way, and when it ends. It also remembers how high
//! the change has been, so a peak is exact while one thread uses the counter, and is otherwise off
//! by at most `BATCH` for each thread.

use crate::snapshot::{Counter, Peak};
use std::sync::atomic::AtomicI64;
use std::sync::atomic::Ordering::Relaxed;

/// The most bytes that a thread keeps to itself, per counter.
pub(crate) const BATCH: usize = 32 << 10;

/// The published part of a figure. It can be negative while the rest is pending elsewhere.
pub(crate) struct Shared {
    bytes: AtomicI64,
    count: AtomicI64,
    peak_bytes: AtomicI64,
    peak_count: AtomicI64,
}

impl Shared {
    pub const fn new() -> Shared {
        let [bytes, count, peak_bytes, peak_count] = [const { AtomicI64::new(0) }; 4];
        Shared { bytes, count, peak_bytes, peak_count }
    }

    pub fn add(&self, change: Amount) {
        self.publish(change, change);
    }

    /// Applies `change`, which on its way was as high as `high`.
    fn publish(&self, change: Amount, high: Amount) {
        let bytes = self.bytes.fetch_add(change.bytes, Relaxed);
        let count = self.count.fetch_add(change.count, Relaxed);
        self.raise_peak(Amount { bytes, count }.plus(high));
    }

    fn raise_peak(&self, to: Amount) {
        if to.bytes > self.peak_bytes.load(Relaxed) && to.bytes > self.peak_bytes.fetch_max(to.bytes, Relaxed)
        {
            self.peak_count.store(to.count, Relaxed);
        }
    }

    #[inline]
    pub fn published(&self) -> Amount {
        Amount { bytes: self.bytes.load(Relaxed), count: self.count.load(Relaxed) }
    }

    /// Starts to read the figure.
    pub fn read(&self) -> Reading<'_> {
        let published = self.published();
        Reading { shared: self, published, sum: published }
    }
}

/// A figure that is being summed over threads.
pub(crate) struct Reading<'a> {
    shared: &'a Shared,
    published: Amount,
    sum: Amount,
}

impl Reading<'_> {
    pub fn include(&mut self, pending: &Pending) {
        self.sum = self.sum.plus(unpack(pending.change.load(Relaxed)));
        self.shared.raise_peak(self.published.plus(unpack(pending.high.load(Relaxed))));
    }

    /// The figure. A sum can be negative when a free is seen before its allocation, and reads as zero.
    pub fn finish(&self) -> Counter {
        self.shared.raise_peak(self.sum);
        let clamp = |value: i64| value.max(0) as u64;
        let (bytes, count) = (self.shared.peak_bytes.load(Relaxed), self.shared.peak_count.load(Relaxed));
        let peak = Peak { bytes: clamp(bytes.max(self.sum.bytes)), count: clamp(count) };
        Counter { bytes: clamp(self.sum.bytes), count: clamp(self.sum.count), peak }
    }
}

/// A signed number of bytes and of blocks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Amount {
    pub bytes: i64,
    pub count: i64,
}

impl Amount {
    pub fn block(size: usize) -> Amount {
        Amount { bytes: size as i64, count: 1 }
    }

    pub fn negated(self) -> Amount {
        Amount { bytes: -self.bytes, count: -self.count }
    }

    fn plus(self, other: Amount) -> Amount {
        Amount { bytes: self.bytes + other.bytes, count: self.count + other.count }
    }
}

/// One thread's unpublished change. Only that thread writes it, with plain loads and stores.
///
/// Each word packs two numbers, as `(bytes << 44) + count`. One addition then updates both, and
/// comparing two words compares their bytes.
/// The bytes stay within twice `BATCH`, and the count has room for 2^43 blocks.
pub(crate) struct Pending {
    change: AtomicI64,
    /// The highest that `change` has been since it was last published.
    high: AtomicI64,
}

const BYTES_SHIFT: u32 = 44;
const FULL: i64 = (BATCH as i64) << BYTES_SHIFT;

#[inline(always)]
fn pack(size: usize) -> i64 {
    ((size as i64) << BYTES_SHIFT) + 1
}

fn unpack(word: i64) -> Amount {
    let bytes = (word + (1 << (BYTES_SHIFT - 1))) >> BYTES_SHIFT;
    Amount { bytes, count: word - (bytes << BYTES_SHIFT) }
}

impl Pending {
    /// Counts a new block of less than [`BATCH`] bytes, and returns whether it is time to publish.
    #[inline(always)]
    #[must_use]
    pub fn add_small(&self, size: usize) -> bool {
        let change = self.change.load(Relaxed) + pack(size);
        self.change.store(change, Relaxed);
        change > self.high.load(Relaxed) && {
            std::hint::cold_path();
            self.high.store(change, Relaxed);
            change > FULL
        }
    }

    /// As [`Pending::add_small`], for a freed block.
    #[inline(always)]
    #[must_use]
    pub fn subtract_small(&self, size: usize) -> bool {
        let change = self.change.load(Relaxed) - pack(size);
        self.change.store(change, Relaxed);
        change < -FULL
    }

    /// Counts a new block. `shared` is called only when there is something to publish.
    #[inline(always)]
    pub fn add(&self, size: usize, shared: impl FnOnce() -> &'static Shared) {
        if size >= BATCH {
            self.publish_with(Amount::block(size), shared());
        } else if self.add_small(size) {
            self.publish(shared());
        }
    }

    /// Counts a freed block.
    #[inline(always)]
    pub fn subtract(&self, size: usize, shared: impl FnOnce() -> &'static Shared) {
        if size >= BATCH {
            self.publish_with(Amount::block(size).negated(), shared());
        } else if self.subtract_small(size) {
            self.publish(shared());
        }
    }

    pub fn bytes(&self) -> i64 {
        unpack(self.change.load(Relaxed)).bytes
    }

    pub fn is_idle(&self) -> bool {
        self.change.load(Relaxed) == 0 && self.high.load(Relaxed) == 0
    }

    #[cold]
    #[inline(never)]
    pub fn publish(&self, shared: &Shared) {
        if !self.is_idle() {
            let (change, high) = (self.change.load(Relaxed), self.high.load(Relaxed));
            self.change.store(0, Relaxed);
            self.high.store(0, Relaxed);
            shared.publish(unpack(change), unpack(high));
        }
    }

    #[inline(never)]
    fn publish_with(&self, large: Amount, shared: &Shared) {
        self.publish(shared);
        shared.add(large);
    }
}
