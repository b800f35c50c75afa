//! The heap as its threads share it.

use crate::bytes::Bytes;
use crate::collection::Collector;
use crate::config::{Config, HeapError};
use crate::context::Context;
use crate::embedder::{Embedder, ShapesOnly};
use crate::events::EventSettings;
use crate::listener::{Listener, Log, LogLevel, LogTopic};
use crate::mutator::{Mutator, SharedLocal};
use crate::reference::HeapBase;
use crate::roots::Globals;
use crate::safepoint::Safepoint;
use crate::shape::{self, Layout, Objects, Shape};
use crate::spaces::{Claim, SharedEden};
use crate::tlab::{CycleTotals, TlabPolicy, TlabTotals};
use crate::usage::Usage;
use nmt::Tag;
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
    event_settings: AtomicU32,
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
    /// Creates a heap for a runtime that has roots of its own.
    pub fn new(config: Config, embedder: impl Embedder) -> Result<Heap, HeapError> {
        let heap = Tag::GC.scope(|| Heap::create(config, Box::new(embedder)))?;
        let (log, initial) = (heap.shared.log(), heap.usage().committed());
        log.write(LogTopic::Gc, LogLevel::Info, format_args!("Using Serial"));
        log.write(LogTopic::Init, LogLevel::Info, format_args!("Heap Initial Capacity: {initial}"));
        log.write(LogTopic::Init, LogLevel::Info, format_args!("Heap Max Capacity: {}", heap.max_size()));
        Ok(heap)
    }

    /// Creates a heap whose only roots are handles.
    pub fn with_shapes(config: Config, shapes: Vec<Shape>) -> Result<Heap, HeapError> {
        Heap::new(config, ShapesOnly(shapes))
    }

    fn create(config: Config, embedder: Box<dyn Embedder>) -> Result<Heap, HeapError> {
        config.tlab.check()?;
        let limits = config.limits()?;
        let layouts = shape::layouts(embedder.shapes())?;
        let collector = Collector::new(limits)?;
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
            event_settings: AtomicU32::new(0),
            attachments: AtomicU64::new(0),
            collector: Mutex::new(collector),
            registry: Mutex::default(),
            globals: Mutex::default(),
        };
        shared.eden.publish(lock(&shared.collector).spaces.geometry.eden);
        Ok(Heap { shared: Arc::new(shared) })
    }

    /// Attaches the calling thread for the unchecked tier. `id` names it in the log.
    ///
    /// Collections wait for every attached thread, so one that has two attachments deadlocks unless the
    /// other is inside [`Mutator::blocking`].
    pub fn attach(&self, id: u64) -> Mutator {
        Mutator::attach(self.clone(), id)
    }

    /// Attaches the calling thread for the safe tier, on the terms of [`Heap::attach`].
    pub fn enter(&self) -> Context {
        Context::new(self.attach(self.shared.attachments.load(Relaxed)))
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
        Usage::of(&self.shared.collector(), self.base(), self.shared.max_size)
    }

    /// What TLABs have cost up to the last collection, and in threads that have detached since.
    pub fn tlab_totals(&self) -> TlabTotals {
        let registry = lock(&self.shared.registry);
        registry.earlier_cycles.plus(registry.this_cycle.sum)
    }

    /// Switches allocation events on or off. Each thread notices within a few kilobytes of allocation.
    pub fn set_events(&self, settings: EventSettings) {
        self.shared.event_settings.store(settings.to_bits(), Relaxed);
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

    pub(crate) fn event_settings(&self) -> EventSettings {
        EventSettings::from_bits(self.event_settings.load(Relaxed))
    }
}

/// A panic under these locks is a verifier's finding, after which detaching must still work.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
