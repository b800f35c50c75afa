//! Samples of things that are taken and given back too often for each to be noted.

use std::sync::OnceLock;
use std::sync::atomic::AtomicU16;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::pace::Pace;
use super::samples::{CAPACITY, Weighted, survives_thinning, threshold};

const HINTS: usize = 8 * CAPACITY;

pub(crate) struct Ledger<Entry> {
    pub(super) pace: Pace,
    entries: Mutex<FxHashMap<u64, Entry>>,
    /// By hash, how many keys are in the table, so that most things are given back without its lock.
    hints: OnceLock<Box<[AtomicU16]>>,
}

fn hint(hints: &[AtomicU16], key: u64) -> &AtomicU16 {
    &hints[(key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (u64::BITS - HINTS.ilog2())) as usize]
}

impl<Entry: Weighted + Clone> Ledger<Entry> {
    pub(super) fn new(pace: Pace) -> Self {
        Ledger { pace, entries: Mutex::default(), hints: OnceLock::new() }
    }

    /// The weight of this amount, if it is sampled.
    #[inline]
    pub(crate) fn draw(&self, amount: u64) -> Option<u64> {
        self.pace.draw(amount).inspect(|&weight| self.pace.count(weight, Instant::now()))
    }

    pub(super) fn insert(&self, key: u64, entry: Entry) {
        let hints = self.hints.get_or_init(|| (0..HINTS).map(|_| AtomicU16::new(0)).collect());
        let entries = &mut *self.entries.lock();
        if entries.len() >= CAPACITY {
            let threshold = threshold(entries.values_mut().map(|entry| *entry.weight()));
            for (key, _) in entries.extract_if(|_, entry| !survives_thinning(entry.weight(), threshold)) {
                hint(hints, key).fetch_sub(1, Relaxed);
            }
        }
        if entries.insert(key, entry).is_none() {
            hint(hints, key).fetch_add(1, Relaxed);
        }
    }

    #[inline]
    pub(super) fn remove(&self, key: u64) {
        if let Some(hint) = self.hints.get().map(|hints| hint(hints, key))
            && hint.load(Relaxed) > 0
            && self.entries.lock().remove(&key).is_some()
        {
            hint.fetch_sub(1, Relaxed);
        }
    }

    pub(super) fn with<R>(&self, key: u64, change: impl FnOnce(&mut Entry) -> R) -> Option<R> {
        self.entries.lock().get_mut(&key).map(change)
    }

    pub(super) fn all(&self) -> Vec<(u64, Entry)> {
        self.entries.lock().iter().map(|(&key, entry)| (key, entry.clone())).collect()
    }

    /// Empties it. The world is stopped, or else a thing could be given back unnoticed.
    pub(super) fn take_all(&self) -> Vec<(u64, Entry)> {
        let Some(hints) = self.hints.get() else { return Vec::new() };
        self.entries.lock().drain().inspect(|&(key, _)| hint(hints, key).store(0, Relaxed)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    impl Weighted for u64 {
        fn weight(&mut self) -> &mut u64 {
            self
        }
    }

    #[test]
    fn it_stays_small_and_adds_up_to_what_was_not_given_back() {
        fastrand::seed(1);
        let ledger = Ledger::new(Pace::new(1, 1..=1));
        (0..100_000).for_each(|key| ledger.insert(key, 10));
        (0..100_000).filter(|key| key % 4 != 0).for_each(|key| ledger.remove(key));
        let left = ledger.all();
        assert!(left.len() <= CAPACITY && left.iter().all(|(key, _)| key % 4 == 0));
        assert!(left.iter().map(|(_, weight)| weight).sum::<u64>().abs_diff(250_000) < 50_000);
        assert_eq!(ledger.take_all().len(), left.len());
        assert!(ledger.hints.get().unwrap().iter().all(|hint| hint.load(Relaxed) == 0));
    }
}
