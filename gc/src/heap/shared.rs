//! The heap as its threads share it.

use super::embedder::Embedder;
use super::local::SharedLocal;
use super::roots::Globals;
use super::safepoint::Safepoint;
use super::tlab::{CycleTotals, TlabPolicy, TlabTotals};
use crate::bytes::Bytes;
use crate::collector::{Collector, Staffing};
use crate::config::Config;
use crate::error::HeapError;
use crate::memory::{Claim, SharedEden, heap_within};
use crate::object::{self, HeapBase, Layout, Objects};
use crate::report::{EventKind, EventKinds, EventSettings, Listener, Log, Usage};
use nmt::Tag;
use nmt::budget::Budget;
use std::num::NonZeroU32;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// A garbage-collected heap. Clones refer to the same one, whose memory is released with the last.
#[derive(Clone)]
pub struct Heap {
    pub(crate) shared: Arc<Shared>,
}

/// Locks are taken in the order of their fields, and none is held while a listener runs.
pub(crate) struct Shared {
    pub(crate) safepoint: Safepoint,
    pub(crate) eden: SharedEden,
    pub(crate) base: HeapBase,
    pub(crate) max_size: usize,
    pub(crate) layouts: Box<[Layout]>,
    pub(crate) embedder: Box<dyn Embedder>,
    pub(crate) listener: Option<Arc<dyn Listener>>,
    pub(crate) tlab_policy: TlabPolicy,
    pub(crate) stress: Option<NonZeroU32>,
    pub(crate) verify: bool,
    event_kinds: AtomicU32,
    sample_interval: AtomicU64,
    pub(crate) attachments: AtomicU64,
    collector: Mutex<Collector>,
    pub(crate) registry: Mutex<Registry>,
    pub(crate) globals: Mutex<Globals>,
}

/// The attached threads. Only a running thread adds or removes itself.
#[derive(Default)]
pub(crate) struct Registry {
    pub(crate) threads: Vec<Arc<SharedLocal>>,
    /// The TLAB counts of threads that detached in this cycle.
    pub(crate) this_cycle: CycleTotals,
    pub(crate) earlier_cycles: TlabTotals,
}

impl Heap {
    pub(super) fn create(
        config: Config,
        staffing: Staffing,
        budget: Option<Arc<Budget>>,
        embedder: Box<dyn Embedder>,
    ) -> Result<Heap, HeapError> {
        config.tlab.check()?;
        let limits = config.limits(budget.as_deref(), heap_within)?;
        let layouts = object::layouts(embedder.shapes())?;
        let collector = Collector::new(limits, staffing, budget)?;
        let shared = Shared {
            safepoint: Safepoint::default(),
            eden: SharedEden::default(),
            base: collector.spaces.memory.base(),
            max_size: limits.max,
            layouts,
            embedder,
            listener: config.listener,
            tlab_policy: TlabPolicy::new(config.tlab),
            stress: config.stress,
            verify: config.verify,
            event_kinds: AtomicU32::new(0),
            sample_interval: AtomicU64::new(512 << 10),
            attachments: AtomicU64::new(0),
            collector: Mutex::new(collector),
            registry: Mutex::default(),
            globals: Mutex::default(),
        };
        lock(&shared.collector).publish_eden(&shared.eden);
        Ok(Heap { shared: Arc::new(shared) })
    }

    /// The address from which references count. It never changes.
    #[inline(always)]
    pub fn base(&self) -> HeapBase {
        self.shared.base
    }

    /// The size of the reservation.
    pub fn max_size(&self) -> Bytes {
        Bytes(self.shared.max_size)
    }

    /// The sizes of the spaces now. It stops no thread, but waits for a collection that is under way.
    pub fn usage(&self) -> Usage {
        self.shared.collector().usage(self.shared.max_size)
    }

    /// What TLABs have cost up to the last collection, and in threads that have detached since.
    pub fn tlab_totals(&self) -> TlabTotals {
        let registry = lock(&self.shared.registry);
        registry.earlier_cycles.plus(registry.this_cycle.sum)
    }

    /// Switches allocation events on or off. Each thread notices within a few kilobytes of allocation.
    pub fn set_events(&self, settings: EventSettings) {
        self.set_event_kinds(settings.kinds());
    }

    /// Switches these kinds of allocation event on and all others off, as [`Heap::set_events`] does.
    pub fn set_event_kinds(&self, kinds: impl IntoIterator<Item = EventKind>) {
        self.shared.event_kinds.store(EventKinds::of(kinds).0, Relaxed);
    }

    /// The mean distance between samples, in allocated bytes. At first it is 512 KB.
    pub fn sample_interval(&self) -> Bytes {
        Bytes(self.shared.sample_interval.load(Relaxed) as usize)
    }

    /// Changes that distance, to no less than 1 KB. Threads notice as they do with [`Heap::set_events`].
    pub fn set_sample_interval(&self, interval: Bytes) {
        // Every slow path reads this cache line, so it is written only for a change.
        if interval != self.sample_interval() {
            self.shared.sample_interval.store(interval.0.max(1 << 10) as u64, Relaxed);
        }
    }
}

impl Shared {
    /// Locks the collector, and brings its copy of eden's top up to date.
    pub(crate) fn collector(&self) -> MutexGuard<'_, Collector> {
        let mut collector = lock(&self.collector);
        collector.spaces.geometry.eden = self.eden.read();
        collector
    }

    /// Finds room in eden or, for a large object, in the old space, unless a collection is due first.
    #[inline]
    pub(crate) fn claim_without_collecting(&self, size: usize) -> Option<Claim> {
        if self.eden.admits(size) {
            let in_old = || Tag::GC.scope(|| self.collector().claim_old_if_stuck(size));
            return self.eden.claim(size).or_else(in_old);
        }
        Tag::GC.scope(|| self.collector().claim_old_within_limit(size))
    }

    #[inline(always)]
    pub(crate) fn objects(&self) -> Objects<'_> {
        Objects { base: self.base, layouts: &self.layouts }
    }

    pub(crate) fn log(&self) -> Log<'_> {
        Log(self.listener.as_deref())
    }

    pub(crate) fn event_kinds(&self) -> EventKinds {
        EventKinds(self.event_kinds.load(Relaxed))
    }
}

/// Ignores poisoning: the verifier may panic under one of the heap's locks, and the threads that then unwind
/// must still be able to detach.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
