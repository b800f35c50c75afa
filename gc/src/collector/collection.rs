//! The collector's state, and one collection from start to finish.

use super::full::{self, MarkOptions};
use super::roots::Roots;
use super::sizing::Sizing;
use super::workers::{Staffing, Workers};
use super::young::{self, AgeTable, MAX_TENURING_AGE};
use crate::bytes::{Bytes, KB};
use crate::config::Limits;
use crate::error::HeapError;
use crate::memory::{Claim, Geometry, HUGE_PAGE, Memory, SharedEden, Space, Spaces};
use crate::object::{Objects, Ref};
use crate::report::{Cause, Collection, CollectionKind, CollectionTotals, SpaceUsage, Usage};
use nmt::budget::Budget;
use nmt::page_size;
use std::sync::Arc;
use std::time::Instant;

/// What freed memory is overwritten with when verifying: neither a shape nor a likely reference.
const POISON: u8 = 0xdb;

/// A collection that is wanted.
#[derive(Clone, Copy)]
pub(crate) struct Request {
    pub(crate) kind: CollectionKind,
    pub(crate) cause: Cause,
    /// The size of the allocation that is waiting.
    pub(crate) pending: usize,
    pub(crate) clear_soft: bool,
}

impl Request {
    pub(crate) fn new(kind: CollectionKind, cause: Cause) -> Request {
        Request { kind, cause, pending: 0, clear_soft: false }
    }
}

/// What a collection works on.
pub(crate) struct Scene<'a> {
    pub(crate) objects: Objects<'a>,
    pub(crate) roots: &'a mut dyn Roots,
    /// How many threads were busy allocating.
    pub(crate) busy_threads: usize,
    /// Whether to overwrite the memory that is freed.
    pub(crate) poison: bool,
}

pub(crate) struct Outcome {
    pub(crate) collection: Collection,
    pub(crate) before: Geometry,
    pub(crate) after: Geometry,
    pub(crate) findings: Findings,
    /// How many workers took part, and how many might have.
    pub(crate) workers: (usize, usize),
}

#[derive(Default)]
pub(crate) struct Findings {
    /// The objects whose weak field was cleared, in batches.
    pub(crate) cleared: Vec<Vec<Ref>>,
    /// Whether a full collection that clears soft fields could free more.
    pub(crate) kept_soft: bool,
    /// From a young collection that succeeded: the next tenuring age, and the survivors.
    pub(crate) ages: Option<(usize, AgeTable)>,
}

pub(crate) struct Collector {
    pub(crate) spaces: Spaces,
    pub(crate) sizing: Sizing,
    /// False after a full collection had to leave objects in the young spaces. The remembered set is then
    /// incomplete, so only another full collection can follow.
    pub(crate) generational: bool,
    /// A young collection has just failed. Nothing may look at the heap until a full one has run.
    pub(crate) half_forwarded: bool,
    workers: Workers,
    tenuring_age: usize,
    young_since_full: usize,
    pub(crate) young_totals: CollectionTotals,
    pub(crate) full_totals: CollectionTotals,
    /// The bytes of a budget that a collection is to leave to native memory, and whether the last one could.
    pub(crate) native_wanted: usize,
    pub(crate) has_room_for_native: bool,
}

impl Collector {
    pub(crate) fn new(
        limits: Limits,
        staffing: Staffing,
        budget: Option<Arc<Budget>>,
    ) -> Result<Collector, HeapError> {
        let mut memory = Memory::reserve(limits.max, budget)
            .map_err(|source| HeapError::Reserve { size: Bytes(limits.max), source })?;
        let sizing = Sizing::new(limits, memory.room(0, false));
        let geometry = sizing.initial_geometry();
        let size = Bytes(geometry.committed());
        Ok(Collector {
            spaces: Spaces::new(memory, geometry).map_err(|source| HeapError::Commit { size, source })?,
            sizing,
            generational: true,
            half_forwarded: false,
            workers: Workers::new(staffing),
            tenuring_age: MAX_TENURING_AGE,
            young_since_full: 0,
            young_totals: CollectionTotals::default(),
            full_totals: CollectionTotals::default(),
            native_wanted: 0,
            has_room_for_native: false,
        })
    }

    pub(crate) fn next_id(&self) -> u64 {
        self.young_totals.count + self.full_totals.count
    }

    pub(crate) fn usage(&self, max_size: usize) -> Usage {
        let (geometry, base) = (&self.spaces.geometry, self.spaces.memory.base());
        let survivor = (max_size - geometry.eden.end) / 2;
        let usage = |space: Space, reserved: usize| SpaceUsage {
            address: base.at(space.start).addr(),
            reserved: Bytes(reserved),
            committed: Bytes(space.capacity()),
            used: Bytes(space.used()),
        };
        Usage {
            eden: usage(geometry.eden, geometry.eden.capacity()),
            from: usage(geometry.from, survivor),
            to: usage(geometry.to, survivor),
            old: usage(geometry.old, geometry.eden.start),
            young_collections: self.young_totals,
            full_collections: self.full_totals,
        }
    }

    pub(crate) fn claim_old_within_limit(&mut self, size: usize) -> Option<Claim> {
        self.sizing.old_may_take(&self.spaces.geometry, size).then(|| self.claim_old(size))?
    }

    pub(crate) fn claim_old(&mut self, size: usize) -> Option<Claim> {
        self.claim_old_within_budget(size).inspect(|_| self.sizing.temporaries.note_born_old(size))
    }

    /// Shows running threads where eden is now, and how large an object it takes.
    pub(crate) fn publish_eden(&self, shared: &SharedEden) {
        let eden = self.spaces.geometry.eden;
        shared.publish(eden, self.sizing.largest_young(eden));
    }

    /// When the last full collection could not empty eden, another would not either, so small objects use
    /// whatever room the old space has.
    pub(crate) fn claim_old_if_stuck(&mut self, size: usize) -> Option<Claim> {
        (!self.generational).then(|| self.spaces.claim_old(size))?
    }

    /// Full collections come more rarely as they grow dearer, so that stress stays affordable.
    pub(crate) fn kind_for_stress(&self) -> CollectionKind {
        let due = self.young_since_full >= 16 + self.spaces.geometry.old.used() / KB;
        if due { CollectionKind::Full } else { CollectionKind::Young }
    }

    pub(crate) fn is_exhausted(&self) -> bool {
        self.sizing.heap_is_exhausted(&self.spaces)
    }

    pub(crate) fn may_collect_young(&self) -> bool {
        self.generational && !self.sizing.full_collection_is_due(&self.spaces.geometry)
    }

    /// # Safety
    /// The world is stopped, no thread has a TLAB, and `scene` is of this heap. A young collection is
    /// requested only if [`Collector::may_collect_young`].
    pub(crate) unsafe fn collect(&mut self, request: Request, scene: &mut Scene<'_>) -> Outcome {
        let (id, before, start) = (self.next_id(), self.spaces.geometry, Instant::now());
        // SAFETY: the world is stopped with no TLAB in use, and a young collection is asked for only when the
        // remembered set is complete.
        let (findings, totals) = unsafe {
            match request.kind {
                CollectionKind::Young => (self.collect_young(request, scene), &mut self.young_totals),
                CollectionKind::Full => (self.collect_full(request, scene), &mut self.full_totals),
            }
        };
        let duration = start.elapsed();
        totals.count += 1;
        totals.time += duration;
        self.fit_budget(request.pending, request.kind == CollectionKind::Full);
        let after = self.spaces.geometry;
        let collection = Collection {
            id,
            kind: request.kind,
            cause: request.cause,
            used_before: Bytes(before.used()),
            used_after: Bytes(after.used()),
            capacity: Bytes(after.committed() - after.to.capacity()),
            start,
            duration,
        };
        let workers = (self.workers.take_attendance(), self.workers.limit());
        Outcome { collection, before, after, findings, workers }
    }

    /// # Safety
    /// The world is stopped, no thread has a TLAB, and the remembered set is complete.
    unsafe fn collect_young(&mut self, request: Request, scene: &mut Scene<'_>) -> Findings {
        // SAFETY: the world is stopped and the remembered set is complete. Every collection leaves `to`
        // empty.
        let survival = unsafe {
            young::collect(scene.objects, &mut self.spaces, scene.roots, &mut self.workers, self.tenuring_age)
        };
        let Ok(survival) = survival else {
            (self.generational, self.half_forwarded) = (false, true);
            return Findings::default();
        };
        self.tenuring_age = survival.tenuring_age;
        self.young_since_full += 1;

        let Geometry { eden, from, to, .. } = &mut self.spaces.geometry;
        let eden_used = eden.used();
        for emptied in [eden, &mut *from] {
            if scene.poison {
                // SAFETY: the space is committed, and all that lived in it has been copied.
                unsafe { scene.objects.base.fill(emptied.objects(), POISON) };
            }
            emptied.top = emptied.start;
        }
        std::mem::swap(from, to);

        if request.cause == Cause::AllocationFailure {
            self.sizing.temporaries.after_young(request.pending);
            let next =
                self.sizing.after_young(&self.spaces.geometry, eden_used, scene.busy_threads, &survival);
            if next != self.spaces.geometry {
                // If the system refuses a larger eden, the present one will do.
                _ = self.spaces.reshape(next);
            }
        }
        let ages = Some((survival.tenuring_age, survival.bytes_by_age));
        let cleared = Vec::from_iter(Some(survival.cleared).filter(|batch| !batch.is_empty()));
        Findings { cleared, kept_soft: false, ages }
    }

    /// # Safety
    /// The world is stopped, and no thread has a TLAB.
    unsafe fn collect_full(&mut self, request: Request, scene: &mut Scene<'_>) -> Findings {
        let half_forwarded = std::mem::take(&mut self.half_forwarded);
        let options = MarkOptions { half_forwarded, clear_soft: request.clear_soft };
        let before = self.spaces.geometry;
        // SAFETY: the world is stopped, and whoever used the mark bitmap last has cleared it.
        let marked =
            unsafe { full::mark(scene.objects, &self.spaces, scene.roots, &mut self.workers, options) };
        // SAFETY: the marks have just been made, and no thread has run since.
        let compacted =
            unsafe { full::slide(scene.objects, &mut self.spaces, scene.roots, &mut self.workers, &marked) };
        if scene.poison {
            let old_top = self.spaces.geometry.old.top;
            for (before, after) in before.all().into_iter().zip(self.spaces.geometry.all()) {
                // SAFETY: the range was part of a space and is still committed, and it lies above every live
                // object in it.
                unsafe { scene.objects.base.fill(after.top.max(old_top)..before.top, POISON) };
            }
        }
        self.young_since_full = 0;
        self.consult_budget(request.pending, false);
        self.generational = compacted.all_old;
        let collapsed =
            self.sizing.after_full(&before, compacted.live, compacted.young_live, request.pending);
        if compacted.all_old {
            let asked_for = !matches!(request.cause, Cause::AllocationFailure | Cause::Stress);
            self.lay_out_again(request.pending, asked_for, collapsed);
        }
        Findings { cleared: compacted.cleared, kept_soft: marked.kept_soft, ages: None }
    }

    /// Sizes the spaces around a compacted old space. Memory that will soon be needed again is kept, unless
    /// someone asked for the collection or most of the live data has gone.
    fn lay_out_again(&mut self, pending: usize, asked_for: bool, collapsed: bool) {
        let old = self.spaces.geometry.old;
        let least = Space { end: old.top.next_multiple_of(page_size()), ..old };
        let mut end = least.end.max(old.end.min(self.sizing.old_limit().next_multiple_of(HUGE_PAGE)));
        if asked_for || collapsed {
            self.sizing.start_small_again();
            end = least.end.max(end.min(old.top.next_multiple_of(HUGE_PAGE)));
        }
        if !collapsed
            && self.spaces.reshape(self.sizing.lay_out(Space { end, ..old }, pending, usize::MAX)).is_ok()
        {
            return;
        }
        // Uncommit everything but the live data first. That drops the resident pages of the young spaces, and
        // leaves room to commit them again if the system limits memory.
        let bare = self.sizing.without_young(least);
        self.spaces.reshape(bare).expect("shrinking commits nothing");
        let mut young_limit = usize::MAX;
        while young_limit >= page_size() {
            let geometry = self.sizing.lay_out(least, pending, young_limit);
            if self.spaces.reshape(geometry).is_ok() {
                return;
            }
            young_limit = young_limit.min(geometry.eden.capacity()) / 2;
        }
    }
}
