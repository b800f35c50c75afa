//! Sampling as finely as a fixed cost allows.

use std::ops::RangeInclusive;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

/// A sample takes a microsecond or two.
const SAMPLES_PER_SECOND: f64 = 1000.0;
/// For this long after someone has looked, they are this many times as close, to find a small leak in heavy traffic.
const WATCHED: (Duration, f64) = (Duration::from_secs(10), 5.0);
/// The interval is chosen again after this many samples, or this much time.
const WINDOW: (u32, Duration) = (256, Duration::from_millis(250));

/// The mean amount between two samples, which follows the rate at which amounts arrive.
pub(crate) struct Pace {
    interval: AtomicU64,
    bounds: RangeInclusive<u64>,
    /// What one sample costs, in usual ones.
    cost: f64,
    window: Mutex<Window>,
}

struct Window {
    start: Instant,
    samples: u32,
    weight: u64,
    watched: Option<Instant>,
}

impl Pace {
    pub(super) fn new(first: u64, bounds: RangeInclusive<u64>) -> Pace {
        let window = Window { start: Instant::now(), samples: 0, weight: 0, watched: None };
        Pace { interval: AtomicU64::new(first), bounds, cost: 1.0, window: Mutex::new(window) }
    }

    pub(super) fn costing(self, cost: f64) -> Pace {
        Pace { cost, ..self }
    }

    pub(crate) fn interval(&self) -> u64 {
        self.interval.load(Relaxed)
    }

    /// The weight of this amount, if it is sampled. On average the weights add up to the amounts.
    #[inline]
    pub(crate) fn draw(&self, amount: u64) -> Option<u64> {
        let interval = self.interval();
        (amount >= interval || fastrand::u64(..interval) < amount).then_some(amount.max(interval))
    }

    /// Also lets it notice that a burst is over, after which the next sample may be far off.
    pub(super) fn watch(&self, now: Instant) {
        self.window.lock().watched = Some(now);
        self.count(0, now);
    }

    /// Hears of a sample.
    pub(crate) fn count(&self, weight: u64, now: Instant) {
        let mut window = self.window.lock();
        window.samples += 1;
        window.weight = window.weight.saturating_add(weight);
        let elapsed = now.saturating_duration_since(window.start);
        if window.samples >= WINDOW.0 || elapsed >= WINDOW.1 {
            let is_watched = window.watched.is_some_and(|since| now < since + WATCHED.0);
            let rate = SAMPLES_PER_SECOND / self.cost * if is_watched { WATCHED.1 } else { 1.0 };
            let wanted = (window.weight as f64 / (elapsed.as_secs_f64() * rate)) as u64;
            let interval = wanted.clamp(*self.bounds.start(), *self.bounds.end()).next_power_of_two();
            self.interval.store(interval, Relaxed);
            *window = Window { start: now, samples: 0, weight: 0, ..*window };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_burst_is_sampled_thinly_and_a_trickle_whole() {
        fastrand::seed(1);
        let pace = Pace::new(1, 1..=1 << 20);
        let mut now = Instant::now();
        let mut run = |events: u64, gap: Duration| {
            let weights = (0..events).filter_map(|_| {
                now += gap;
                pace.draw(1).inspect(|&weight| pace.count(weight, now))
            });
            weights.fold((0, 0), |(samples, sum), weight| (samples + 1, sum + weight))
        };
        let (samples, sum) = run(2_000_000, Duration::from_micros(1));
        assert!((1000..3000).contains(&samples) && sum.abs_diff(2_000_000) < 200_000, "{samples} {sum}");
        run(10_000, Duration::from_millis(10));
        assert_eq!(run(100, Duration::from_millis(10)), (100, 100));
    }
}
