//! Samples of the slices that have been taken from pools and not given back.

use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use gc::raw::Ref;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::samples::{CAPACITY, Sample, Samples, survives_thinning, threshold};
use crate::runtime::roots::Visit;

const HINTS: usize = 8 * CAPACITY;

/// A sample's object is the block that the slice lies in, and its weight a number of slices.
#[derive(Default)]
pub(crate) struct Slices {
    table: Mutex<Table>,
    /// By hash, whether a slice may be in the table, so that most are given back without its lock.
    hints: OnceLock<Box<[AtomicBool]>>,
}

#[derive(Default)]
struct Table {
    /// By the slice's own object, which is held weakly.
    taken: FxHashMap<Ref, Sample>,
    /// Those whose object has died without giving the slice back.
    dropped: Samples,
}

fn hint(hints: &[AtomicBool], slice: Ref) -> &AtomicBool {
    &hints[(slice.to_bits().wrapping_mul(0x9e37_79b9) >> (u32::BITS - HINTS.ilog2())) as usize]
}

impl Slices {
    pub(crate) fn take(&self, slice: Ref, sample: Sample) {
        let hints = self.hints.get_or_init(|| (0..HINTS).map(|_| AtomicBool::new(false)).collect());
        let taken = &mut self.table.lock().taken;
        if taken.len() >= CAPACITY {
            let threshold = threshold(taken.values().map(|sample| sample.weight));
            taken.retain(|_, sample| survives_thinning(&mut sample.weight, threshold));
        }
        taken.insert(slice, sample);
        hint(hints, slice).store(true, Relaxed);
    }

    #[inline]
    pub(crate) fn give_back(&self, slice: Ref) {
        if self.hints.get().is_some_and(|hints| hint(hints, slice).load(Relaxed)) {
            self.table.lock().taken.remove(&slice);
        }
    }

    /// Each with the slice's own object, which is null if it has died.
    pub(crate) fn outstanding(&self) -> Vec<(Ref, Sample)> {
        let table = self.table.lock();
        let taken = table.taken.iter().map(|(&slice, sample)| (slice, sample.clone()));
        taken.chain(table.dropped.all().map(|sample| (Ref::NULL, sample.clone()))).collect()
    }

    pub(super) fn sweep(&self, visit: Visit) {
        let Some(hints) = self.hints.get() else { return };
        hints.iter().for_each(|hint| hint.store(false, Relaxed));
        let Table { taken, dropped } = &mut *self.table.lock();
        dropped.sweep(visit);
        for (mut slice, mut sample) in std::mem::take(taken) {
            visit(&mut slice);
            visit(&mut sample.object);
            match (slice.is_null(), sample.object.is_null()) {
                (_, true) => {}
                (true, false) => dropped.add_survivor(sample),
                (false, false) => {
                    hint(hints, slice).store(true, Relaxed);
                    taken.insert(slice, sample);
                }
            }
        }
    }
}
