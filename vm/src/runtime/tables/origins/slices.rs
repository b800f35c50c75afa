//! Samples of the slices that have been taken from pools and not given back.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicU64};

use gc::raw::Ref;
use parking_lot::Mutex;

use super::ledger::Ledger;
use super::origin::Origin;
use super::pace::Pace;
use super::samples::{Sample, Samples};
use crate::runtime::record::ThreadId;
use crate::runtime::roots::Visit;

/// How many of the user's callbacks a slice is followed into.
const CALLBACKS: u32 = 8;

/// A sample's object is the block that the slice lies in, and its weight a number of slices.
pub(crate) struct Slices {
    /// By the slice's own object, which is held weakly.
    pub taken: Ledger<Sample>,
    /// Those whose object has died without giving the slice back.
    dropped: Mutex<Samples>,
    /// The latest slice that a library has taken of its own accord, below the id of its thread; or 0.
    followed: AtomicU64,
    callbacks: AtomicU32,
}

fn key(slice: Ref) -> u64 {
    slice.to_bits().into()
}

impl Slices {
    pub(super) fn new(pace: Pace) -> Slices {
        let (dropped, followed, callbacks) = Default::default();
        Slices { taken: Ledger::new(pace), dropped, followed, callbacks }
    }

    pub(crate) fn take(&self, slice: Ref, sample: Sample, is_followed: bool) {
        if is_followed {
            self.callbacks.store(0, Relaxed);
            self.followed.store(sample.thread.0 << 32 | key(slice), Relaxed);
        }
        self.taken.insert(key(slice), sample);
    }

    #[inline]
    pub(crate) fn give_back(&self, slice: Ref) {
        self.taken.remove(key(slice));
    }

    /// The slice that a callback on this thread may be about to get. Only for comparing: nothing keeps it alive.
    #[inline]
    pub(crate) fn followed_by(&self, ThreadId(thread): ThreadId) -> Option<Ref> {
        let followed = self.followed.load(Relaxed);
        (followed >> 32 == thread).then(|| {
            if self.callbacks.fetch_add(1, Relaxed) >= CALLBACKS {
                self.followed.store(0, Relaxed);
            }
            Ref::from_bits(followed as u32)
        })
    }

    /// Whoever is the last to get a slice must give it back.
    pub(crate) fn hand_to(&self, slice: Ref, origin: Origin) {
        self.taken.with(key(slice), |sample| (sample.origin, sample.is_handed) = (origin, true));
    }

    /// Each with the slice's own object, which is null if it has died.
    pub(crate) fn outstanding(&self) -> Vec<(Ref, Sample)> {
        let taken = self.taken.all().into_iter().map(|(key, sample)| (Ref::from_bits(key as u32), sample));
        taken.chain(self.dropped.lock().all().map(|sample| (Ref::NULL, sample.clone()))).collect()
    }

    pub(super) fn sweep(&self, visit: Visit) {
        self.followed.store(0, Relaxed);
        let dropped = &mut *self.dropped.lock();
        dropped.sweep(visit);
        for (bits, mut sample) in self.taken.take_all() {
            let mut slice = Ref::from_bits(bits as u32);
            visit(&mut slice);
            visit(&mut sample.object);
            match (slice.is_null(), sample.object.is_null()) {
                (_, true) => {}
                (true, false) => dropped.add_survivor(sample),
                (false, false) => self.taken.insert(key(slice), sample),
            }
        }
    }
}
