//! What can be done while every thread is stopped.

use crate::bytes::Bytes;
use crate::collection::{Outcome, Request, Scene};
use crate::heap::{Heap, lock};
use crate::listener::{Cause, CollectionKind, LogLevel, LogTopic};
use crate::mutator::SharedLocal;
use crate::pause_log::PauseLog;
use crate::reference::{HeapBase, Ref};
use crate::roots::Roots;
use crate::shape::ShapeId;
use crate::spaces::Claim;
use crate::tlab::Tlab;
use crate::verify::{self, Corruption};
use nmt::Tag;
use std::sync::Arc;

/// A thread that allocates less than this part of a cycle's bytes is probably not running when it ends.
const BUSY_PART: usize = 16;

/// The heap with all of its threads stopped. See [`Mutator::stop_the_world`](crate::raw::Mutator::stop_the_world).
pub struct World<'a> {
    heap: &'a Heap,
    threads: Vec<Arc<SharedLocal>>,
}

struct AbortOnPanic;

impl Drop for AbortOnPanic {
    fn drop(&mut self) {
        std::process::abort();
    }
}

impl<'a> World<'a> {
    /// # Safety
    /// The world stays stopped while the result lives, and there is no other like it.
    pub(crate) unsafe fn new(heap: &'a Heap) -> World<'a> {
        World { heap, threads: Tag::GC.scope(|| lock(&heap.shared.registry).threads.clone()) }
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
                // SAFETY: the world is stopped, and objects and fillers lie back to back.
                let header = unsafe { objects.base.read_header(place) };
                place += header.filler_size().unwrap_or_else(|| {
                    // SAFETY: as above, and this is no filler.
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
        self.roots().visit_strong(&mut |root| roots.extend((!root.is_null()).then_some(*root)));
        roots.into_iter().for_each(&mut visit);
    }

    /// Checks every header, reference and root, and that the write barrier has missed nothing.
    pub fn verify(&mut self) -> Result<(), Corruption> {
        self.make_walkable();
        let shared = &*self.heap.shared;
        // SAFETY: the world is stopped and walkable.
        unsafe { verify::verify(shared.objects(), &shared.collector(), &mut self.roots()) }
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
                let in_old = || Tag::GC.scope(|| shared.collector().spaces.claim_old(size));
                shared.claim_without_collecting(size).or_else(in_old).or_else(|| shared.eden.claim(size))
            };
            if claim.is_some() || (was_full && !outcome.findings.kept_soft) {
                return (first_id, claim);
            }
            request = Request { kind: CollectionKind::Full, clear_soft: was_full, ..request };
        }
    }

    /// Runs the collection, or a full one if a young one cannot be done or fails, and returns the last.
    fn run(&mut self, mut request: Request) -> Outcome {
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
            // SAFETY: as above.
            outcome = unsafe { self.pause(Request { kind: CollectionKind::Full, ..request }, busy_threads) };
        }

        for &holder in &outcome.findings.cleared {
            shared.embedder.weak_field_cleared(holder);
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
        let mut scene =
            Scene { objects: shared.objects(), roots: self.roots(), busy_threads, poison: shared.verify };
        let mut collector = shared.collector();
        // SAFETY: the world is stopped, and the caller's promise.
        let outcome = Tag::GC.scope(|| unsafe { collector.collect(request, &mut scene) });
        shared.eden.publish(outcome.after.eden);
        drop(collector);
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
            // SAFETY: the buffer's thread is stopped.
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
            // SAFETY: the buffer's thread is stopped.
            unsafe { tlab.make_walkable(base) };
        }
    }

    fn tlabs(&mut self) -> impl Iterator<Item = &mut Tlab> {
        // SAFETY: the world is stopped, and `self` stays borrowed.
        self.threads.iter().map(|thread| unsafe { &mut (*thread.get()).tlab })
    }

    fn roots(&mut self) -> Roots<'_> {
        // SAFETY: the world is stopped, and `self` stays borrowed.
        unsafe { Roots::new(self.heap, &self.threads) }
    }
}
