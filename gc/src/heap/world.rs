//! What can be done while every thread is stopped.

use super::local::SharedLocal;
use super::shared::{Heap, lock};
use super::tlab::Tlab;
use crate::bytes::{Bytes, WORD};
use crate::collector::{self, AbortOnPanic, Corruption, Outcome, PauseLog, Request, Roots, Scene};
use crate::memory::Claim;
use crate::object::{HeapBase, Ref, ShapeId};
use crate::report::{Cause, CollectionKind, LogLevel, LogTopic};
use nmt::Tag;
use std::sync::Arc;

/// A thread counts as busy if it allocated more than a cycle's bytes divided by this. The others are probably
/// blocked when the cycle ends, and cost nothing to stop.
const BUSY_PART: usize = 16;

/// The heap with all of its threads stopped. See [`Mutator::stop_the_world`](crate::raw::Mutator::stop_the_world).
pub struct World<'a> {
    pub(super) heap: &'a Heap,
    threads: Vec<Arc<SharedLocal>>,
    /// During a young collection, the bits of the lowest young reference.
    first_young: Option<u64>,
}

impl<'a> World<'a> {
    /// # Safety
    /// The world stays stopped while the result lives, and no other `World` of this heap exists.
    pub(crate) unsafe fn new(heap: &'a Heap) -> World<'a> {
        World {
            heap,
            threads: Tag::GC.scope(|| lock(&heap.shared.registry).threads.clone()),
            first_young: None,
        }
    }

    /// The address from which references count.
    pub fn base(&self) -> HeapBase {
        self.heap.base()
    }

    /// Runs a full collection.
    pub fn collect(&mut self, cause: Cause) {
        self.run(Request::new(CollectionKind::Full, cause));
    }

    /// Runs a young collection, or a full one if that is due.
    pub fn collect_young(&mut self, cause: Cause) {
        self.run(Request::new(CollectionKind::Young, cause));
    }

    /// Visits every object in address order, with its shape and size. Unless a full collection has just
    /// run, some are unreachable; their fields are valid all the same.
    pub fn for_each_object(&mut self, mut visit: impl FnMut(Ref, ShapeId, Bytes)) {
        self.make_walkable();
        let objects = self.heap.shared.objects();
        let geometry = self.heap.shared.collector().spaces.geometry;
        for space in geometry.all() {
            let mut place = space.objects().start;
            while place < space.top {
                // SAFETY: no thread is running, and objects and fillers lie back to back, so a header starts
                // here.
                let header = unsafe { objects.base.read_header(place) };
                place += header.filler_size().unwrap_or_else(|| {
                    // SAFETY: no thread is running and the header is no filler's. Outside a collection none
                    // is forwarded.
                    let (_, size) = unsafe { objects.describe(place) };
                    visit(Ref::at(place), header.shape(), Bytes(size));
                    size
                });
            }
        }
    }

    /// Visits every strong root that is not null: the embedder's, and all handles.
    pub fn for_each_root(&mut self, mut visit: impl FnMut(Ref)) {
        // `visit` runs afterwards, since the embedder may hold its locks while it shows its roots.
        let mut roots = Vec::new();
        self.visit_strong(&mut |root| roots.extend((!root.is_null()).then_some(*root)));
        roots.into_iter().for_each(&mut visit);
    }

    /// Checks every header, reference and root, and that the write barrier has missed nothing.
    pub fn verify(&mut self) -> Result<(), Corruption> {
        self.make_walkable();
        let shared = &*self.heap.shared;
        // SAFETY: the world is stopped, every TLAB has just been made walkable, and all three are of this
        // heap.
        unsafe { collector::verify(shared.objects(), &shared.collector(), self) }
    }

    pub(crate) fn collect_for_stress(&mut self) {
        let kind = self.heap.shared.collector().kind_for_stress();
        self.run(Request::new(kind, Cause::Stress));
    }

    /// Collects ever harder until there is room for `size` bytes, and claims it before any other thread
    /// can. Also returns the id of the first collection, if one was needed.
    pub(crate) fn collect_and_claim(&mut self, size: usize) -> (Option<u64>, Option<Claim>) {
        let shared = &*self.heap.shared;
        if let Some(claim) = shared.claim_without_collecting(size) {
            return (None, Some(claim));
        }
        let first_id = Some(shared.collector().next_id());
        let kind = if shared.eden.admits(size) { CollectionKind::Young } else { CollectionKind::Full };
        let mut request = Request { pending: size, ..Request::new(kind, Cause::AllocationFailure) };
        loop {
            let outcome = self.run(request);
            let was_full = outcome.collection.kind == CollectionKind::Full;
            let claim = if !was_full {
                shared.claim_without_collecting(size)
            } else if shared.collector().is_exhausted() {
                None
            } else {
                let in_old = || Tag::GC.scope(|| shared.collector().claim_old(size));
                shared.claim_without_collecting(size).or_else(in_old).or_else(|| shared.eden.claim(size))
            };
            if claim.is_some() || (was_full && !outcome.findings.kept_soft) {
                return (first_id, claim);
            }
            request = Request { kind: CollectionKind::Full, clear_soft: was_full, ..request };
        }
    }

    /// Runs the collection, or a full one if a young one cannot be done or fails, and returns the last.
    pub(super) fn run(&mut self, mut request: Request) -> Outcome {
        let shared = &*self.heap.shared;
        let first_id = shared.collector().next_id();
        let busy_threads = self.retire_tlabs(first_id);
        self.verify_if_asked("before", first_id);

        if !shared.collector().may_collect_young() {
            request.kind = CollectionKind::Full;
        }
        // SAFETY: every TLAB is retired, and the kind has just been checked.
        let mut outcome = unsafe { self.pause(request, busy_threads) };
        let mut failed = None;
        if shared.collector().half_forwarded {
            failed = Some(outcome.collection);
            // SAFETY: every TLAB is still retired, and a full collection can always be done.
            outcome = unsafe { self.pause(Request { kind: CollectionKind::Full, ..request }, busy_threads) };
        }

        for batch in outcome.findings.cleared.drain(..) {
            shared.embedder.weak_fields_cleared(batch);
        }
        let last_id = outcome.collection.id;
        self.verify_if_asked("after", last_id);
        for tlab in self.tlabs() {
            tlab.resize(&shared.tlab_policy, outcome.after.eden.capacity(), last_id, shared.log());
        }
        if let Some(listener) = &shared.listener {
            for collection in failed.iter().chain([&outcome.collection]) {
                listener.collection_finished(collection);
            }
        }
        outcome
    }

    /// # Safety
    /// Every TLAB is retired, and the collector can do this kind of collection.
    unsafe fn pause(&mut self, request: Request, busy_threads: usize) -> Outcome {
        let shared = &*self.heap.shared;
        let id = shared.collector().next_id();
        // A listener that unwound from here could leave threads to run in a half-forwarded heap.
        let fuse = AbortOnPanic;
        let log = PauseLog::begin(shared.log(), id, request);
        self.first_young =
            (request.kind == CollectionKind::Young).then(|| (shared.eden.read().start / WORD) as u64);
        let mut scene = Scene { objects: shared.objects(), roots: self, busy_threads, poison: shared.verify };
        let mut collector = shared.collector();
        // SAFETY: the world is stopped, every TLAB is retired, the collector can do this kind, and `scene` is
        // of its heap.
        let outcome = Tag::GC.scope(|| unsafe { collector.collect(request, &mut scene) });
        collector.publish_eden(&shared.eden);
        drop(collector);
        self.first_young = None;
        log.end(&outcome);
        std::mem::forget(fuse);
        outcome
    }

    /// Ends every thread's TLAB cycle, and returns how many threads were busy allocating in it.
    fn retire_tlabs(&mut self, gc_id: u64) -> usize {
        let shared = &*self.heap.shared;
        let (log, eden_used) = (shared.log(), shared.eden.read().used());
        let traced = log.enabled(LogTopic::Tlab, LogLevel::Trace);
        let allocated: usize = self.tlabs().map(|tlab| tlab.allocated_this_cycle()).sum();
        let mut totals = std::mem::take(&mut lock(&shared.registry).this_cycle);
        let mut busy_threads = 0;
        for tlab in self.tlabs() {
            // SAFETY: the buffer's thread is stopped, so nothing else uses the buffer.
            tlab.counts.gc_waste += unsafe { tlab.retire(shared.base) };
            if traced {
                log.write(
                    LogTopic::Tlab,
                    LogLevel::Trace,
                    format_args!("GC({gc_id}) TLAB: gc {}", tlab.statistics(eden_used)),
                );
            }
            busy_threads += usize::from(tlab.allocated_this_cycle() > allocated / BUSY_PART);
            totals.add_thread(tlab.end_cycle(allocated));
        }
        shared.tlab_policy.begin_cycle();
        let mut registry = lock(&shared.registry);
        registry.earlier_cycles = registry.earlier_cycles.plus(totals.sum);
        drop(registry);
        if totals.sum.refills != 0 {
            log.write(LogTopic::Tlab, LogLevel::Debug, format_args!("GC({gc_id}) {totals}"));
        }
        busy_threads
    }

    fn verify_if_asked(&mut self, when: &str, gc_id: u64) {
        if self.heap.shared.verify
            && let Err(corruption) = self.verify()
        {
            panic!("heap verification failed {when} GC({gc_id}): {corruption}");
        }
    }

    fn make_walkable(&mut self) {
        let base = self.base();
        for tlab in self.tlabs() {
            // SAFETY: the buffer's thread is stopped, so nothing else uses the buffer.
            unsafe { tlab.make_walkable(base) };
        }
    }

    fn tlabs(&mut self) -> impl Iterator<Item = &mut Tlab> {
        // SAFETY: a stopped thread does not use its state, each thread is listed once, and borrowing `self`
        // mutably keeps out a second call.
        self.threads.iter().map(|thread| unsafe { &mut (*thread.get()).tlab })
    }
}

// SAFETY: handles and globals are current, and each is listed once. `Embedder` demands the same of the rest.
unsafe impl Roots for World<'_> {
    fn visit_strong(&mut self, visit: &mut dyn FnMut(&mut Ref)) {
        match self.first_young {
            Some(first_young) => self.heap.shared.embedder.visit_young_roots(first_young, visit),
            None => self.heap.shared.embedder.visit_roots(visit),
        }
        for thread in &self.threads {
            // SAFETY: a stopped thread does not use its state, and `self` is borrowed mutably.
            unsafe { &mut *thread.get() }.handles.iter_mut().for_each(&mut *visit);
        }
        lock(&self.heap.shared.globals).objects.iter_mut().for_each(visit);
    }

    fn visit_weak(&mut self, visit: &mut dyn FnMut(&mut Ref)) {
        self.heap.shared.embedder.visit_weak_roots(visit);
    }
}
