//! Extends one thread's 32-bit times, which wrap every 71.6 minutes, to 64 bits.

use crate::reader::Key;

const WRAP: u64 = 1 << 32;

pub struct Timeline {
    latest: u32,
    /// What the wraps so far add to a recorded time.
    wraps: u64,
    /// How long the key says that tracing went on.
    duration: u64,
}

impl Timeline {
    pub fn new(first_time: u32, key: &Key) -> Self {
        Self { latest: first_time, wraps: 0, duration: key.number("elapsed-time-usec").unwrap_or(0) }
    }

    /// Microseconds since tracing began.
    pub fn now(&self) -> u64 {
        self.wraps + u64::from(self.latest)
    }

    /// Moves to `time` and returns how long that took, or `None` if the clock stepped back.
    ///
    /// A smaller time is a wrap if that is the shorter way round, or if tracing lasted that long.
    #[inline]
    pub fn advance(&mut self, time: u32) -> Option<u64> {
        let (gap, smaller) = time.overflowing_sub(self.latest);
        let gap = u64::from(gap);
        self.latest = time;
        if smaller {
            if gap > WRAP / 2 && self.now() + WRAP > self.duration {
                return None;
            }
            self.wraps += WRAP;
        }
        Some(gap)
    }
}
