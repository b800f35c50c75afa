//! Choosing the blocks to sample.
//!
//! Picture all the bytes that a thread allocates laid end to end, with marks scattered over them at
//! random, one in every `interval` bytes on average. A block is sampled if it holds a mark, which has
//! the chance `1 - exp(-size / interval)` whatever came before it. Counting each sample as one over
//! its chance therefore gives estimates without bias, for any sizes in any order.

use crate::base::level::sample_interval;
use crate::os;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicI64, AtomicU64};

/// While sampling is off, a thread allocates this much between looks at whether it still is.
const IDLE_STRIDE: i64 = 32 << 10;

/// One thread's place among the marks. Only that thread uses it; all zeroes is a new one.
#[repr(C)]
pub(crate) struct Sampler {
    /// Bytes that can be allocated before [`Sampler::draw`] must be asked.
    countdown: AtomicI64,
    /// How far the next mark lies beyond the end of the countdown.
    beyond: AtomicI64,
    /// The interval that the next mark was placed with.
    interval: AtomicU64,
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
        let interval = sample_interval();
        let to_mark = match self.interval.swap(interval, Relaxed) {
            _ if interval == 0 => i64::MAX,
            same if same == interval => self.countdown.load(Relaxed) + self.beyond.load(Relaxed),
            _ => self.gap(interval),
        };
        let is_sampled = to_mark < size as i64;
        let to_mark = if is_sampled { self.gap(interval) } else { to_mark - size as i64 };
        // However far off the mark is, a new interval is noticed soon.
        let countdown = to_mark.min(if interval == 0 { IDLE_STRIDE } else { 16 * IDLE_STRIDE });
        self.countdown.store(countdown, Relaxed);
        self.beyond.store(to_mark - countdown, Relaxed);
        is_sampled.then(|| -1.0 / (-(size as f64) / interval as f64).exp_m1())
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

    /// The distance from one mark to the next, which is distributed exponentially.
    fn gap(&self, interval: u64) -> i64 {
        // SplitMix64, written out because a library's generator would need a thread-local of its own.
        let state =
            Some(self.random.load(Relaxed)).filter(|state| *state != 0).unwrap_or_else(os::random_seed);
        let state = state.wrapping_add(0x9E37_79B9_7F4A_7C15);
        self.random.store(state, Relaxed);
        let mixed = (state ^ state >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
        let uniform = (((mixed ^ mixed >> 31) >> 11) + 1) as f64 / (1u64 << 53) as f64;
        (-uniform.ln() * interval as f64) as i64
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
        const SIZES: [usize; 5] = [1024, 3072, 60 << 10, 448 << 10, 4 << 20];
        store_sample_interval(64 << 10);
        let [countdown, beyond] = [0, 0].map(AtomicI64::new);
        let sampler = Sampler { countdown, beyond, interval: AtomicU64::new(0), random: AtomicU64::new(7) };
        let mut blocks = [0.0; SIZES.len()];
        for (index, size) in (0..ROUNDS).flat_map(|_| SIZES.into_iter().enumerate()) {
            if !sampler.skips(size) {
                blocks[index] += sampler.draw(size).unwrap_or(0.0);
            }
        }
        assert!(blocks.iter().all(|blocks| (blocks / ROUNDS as f64 - 1.0).abs() < 0.02), "{blocks:?}");
    }
}
