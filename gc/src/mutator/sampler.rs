//! Deciding which allocations stand for the rest.

/// Picks one byte at random from each interval of a thread's allocation. Every byte is equally likely, so no
/// rhythm in the program can bias the result, and the weights' sum is within one interval of the truth.
pub(crate) struct Sampler {
    interval: u64,
    interval_start: u64,
    /// The position of the picked byte in the thread's allocation, or `OFF`.
    picked: u64,
}

impl Sampler {
    const OFF: u64 = u64::MAX;

    pub(crate) fn new() -> Sampler {
        Sampler { interval: 0, interval_start: 0, picked: Self::OFF }
    }

    /// How many bytes the fast path may allocate without passing the picked one.
    pub(crate) fn distance(&self, allocated: u64) -> usize {
        self.picked.saturating_sub(allocated) as usize
    }

    pub(crate) fn switch_off(&mut self) {
        self.picked = Self::OFF;
    }

    /// The weight of an object of `size` bytes that brought the thread's total to `allocated`. A new
    /// `interval` holds from the next object on.
    pub(crate) fn weigh(
        &mut self,
        size: usize,
        allocated: u64,
        interval: u64,
        random: &mut fastrand::Rng,
    ) -> usize {
        if self.picked == Self::OFF {
            self.interval = interval;
            self.pick(allocated - size as u64, random);
        }
        let mut weight = 0;
        while self.picked < allocated {
            weight += self.interval as usize;
            self.pick(self.interval_start + self.interval, random);
        }
        if std::mem::replace(&mut self.interval, interval) != interval {
            self.pick(allocated, random);
        }
        weight
    }

    fn pick(&mut self, interval_start: u64, random: &mut fastrand::Rng) {
        self.interval_start = interval_start;
        self.picked = interval_start + random.u64(..self.interval);
    }
}
