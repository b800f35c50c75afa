//! Choosing the blocks to sample.
//!
//! A block of at least `interval` bytes is always sampled, and stands for itself. Picture a thread's smaller
//! blocks laid end to end and cut into stretches of `interval` bytes, with one byte of each stretch marked
//! at random. A block that holds a mark is sampled, and stands for `interval` bytes. Every byte has the
//! same chance, so estimates have no bias for any sizes in any order. They also scatter less than with
//! marks at independent distances, since no stretch gets more or fewer than its share.

use crate::base::level::sample_interval;
use crate::os;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicI64, AtomicU64};

/// While sampling is off, a thread allocates this much between looks at whether it still is.
const IDLE_STRIDE: i64 = 32 << 10;
/// The same while it is on, for a new interval.
const LONGEST_STRIDE: i64 = 512 << 10;

/// One thread's place among the marks. Only that thread uses it; all zeroes is a new one.
#[repr(C)]
pub(crate) struct Sampler {
    /// Bytes that can be allocated before [`Sampler::draw`] must be asked.
    countdown: AtomicI64,
    /// How far the next mark lies beyond the end of the countdown.
    beyond: AtomicI64,
    /// How far the next mark lies into its stretch.
    offset: AtomicI64,
    /// The interval that the next mark was placed with.
    interval: AtomicI64,
    random: AtomicU64,
}

impl Sampler {
    /// Steps over a block and returns true, if it is sure not to be sampled.
    #[inline(always)]
    pub fn skips(&self, size: usize) -> bool {
        let left = self.countdown.load(Relaxed) - size as i64;
        left >= 0 && {
            self.countdown.store(left, Relaxed);
            true
        }
    }

    /// Steps over a block. If it is sampled, returns how many blocks it stands for.
    pub fn draw(&self, size: usize) -> Option<f64> {
        let (interval, size) = (sample_interval().min(1 << 48) as i64, size as i64);
        let is_new = self.interval.swap(interval, Relaxed) != interval;
        if interval == 0 {
            self.countdown.store(IDLE_STRIDE, Relaxed);
            return None;
        }
        let mut to_mark = if is_new {
            self.place_mark(interval)
        } else {
            self.countdown.load(Relaxed) + self.beyond.load(Relaxed)
        };
        let mut marks = 0;
        if size < interval {
            // A block that spans two stretches may hold both their marks.
            while to_mark < size {
                to_mark += interval - self.offset.load(Relaxed) + self.place_mark(interval);
                marks += 1;
            }
            to_mark -= size;
        }
        let countdown = to_mark.min(interval - 1).min(LONGEST_STRIDE);
        self.countdown.store(countdown, Relaxed);
        self.beyond.store(to_mark - countdown, Relaxed);
        if size < interval { (marks > 0).then(|| (marks * interval) as f64 / size as f64) } else { Some(1.0) }
    }

    /// Makes the very next block go to [`Sampler::draw`].
    pub fn interrupt(&self) {
        self.beyond.fetch_add(self.countdown.swap(0, Relaxed), Relaxed);
    }

    /// Forgets the random numbers to come, which the child of a `fork` shares with its parent.
    pub fn reset(&self) {
        self.countdown.store(0, Relaxed);
        self.interval.store(0, Relaxed);
        self.random.store(0, Relaxed);
    }

    /// Chooses the mark of a new stretch, and returns its offset.
    fn place_mark(&self, interval: i64) -> i64 {
        // SplitMix64, written out because a library's generator would need a thread-local of its own.
        let state =
            Some(self.random.load(Relaxed)).filter(|state| *state != 0).unwrap_or_else(os::random_seed);
        let state = state.wrapping_add(0x9E37_79B9_7F4A_7C15);
        self.random.store(state, Relaxed);
        let mixed = (state ^ state >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
        let offset = ((mixed ^ mixed >> 31) % interval as u64) as i64;
        self.offset.store(offset, Relaxed);
        offset
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::level::store_sample_interval;

    /// The sizes come in a fixed cycle, which would defeat a sampler that counted off even steps.
    #[test]
    fn estimates_have_no_bias_at_any_size() {
        const ROUNDS: usize = 400_000;
        const SIZES: [usize; 6] = [3072, 5120, 60 << 10, 60 << 10, 64 << 10, 4 << 20];
        store_sample_interval(64 << 10);
        let [countdown, beyond, offset, interval] = [0; 4].map(AtomicI64::new);
        let sampler = Sampler { countdown, beyond, offset, interval, random: AtomicU64::new(7) };
        let mut blocks = [0.0; SIZES.len()];
        for (index, size) in (0..ROUNDS).flat_map(|_| SIZES.into_iter().enumerate()) {
            if !sampler.skips(size) {
                blocks[index] += sampler.draw(size).unwrap_or(0.0);
            }
        }
        assert!(blocks.iter().all(|blocks| (blocks / ROUNDS as f64 - 1.0).abs() < 0.02), "{blocks:?}");
    }
}
