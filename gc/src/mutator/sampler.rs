//! Deciding which allocations stand for the rest.

use crate::bytes::KB;

/// The mean distance between samples, in allocated bytes.
const SAMPLE_INTERVAL: u64 = 512 * KB as u64;

/// Picks one byte at random from each interval of a thread's allocation. Every byte is equally likely, so no
/// rhythm in the program can bias the result, and the weights' sum is within one interval of the truth.
pub(crate) struct Sampler {
    interval_start: u64,
    /// The position of the picked byte in the thread's allocation, or `OFF`.
    picked: u64,
}

impl Sampler {
    const OFF: u64 = u64::MAX;

    pub(crate) fn new() -> Sampler {
        Sampler { interval_start: 0, picked: Self::OFF }
    }

    /// How many bytes the fast path may allocate without passing the picked one.
    pub(crate) fn distance(&self, allocated: u64) -> usize {
        self.picked.saturating_sub(allocated) as usize
    }

    pub(crate) fn switch_off(&mut self) {
        self.picked = Self::OFF;
    }

    /// The weight of an object of `size` bytes that brought the thread's total to `allocated`.
    pub(crate) fn weigh(&mut self, size: usize, allocated: u64, random: &mut fastrand::Rng) -> usize {
        if self.picked == Self::OFF {
            self.pick(allocated - size as u64, random);
        }
        let mut weight = 0;
        while self.picked < allocated {
            weight += SAMPLE_INTERVAL as usize;
            self.pick(self.interval_start + SAMPLE_INTERVAL, random);
        }
        weight
    }

    fn pick(&mut self, interval_start: u64, random: &mut fastrand::Rng) {
        self.interval_start = interval_start;
        self.picked = interval_start + random.u64(..SAMPLE_INTERVAL);
    }
}
