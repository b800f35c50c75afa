//! The collector's state, and one collection from start to finish.

use crate::bytes::{Bytes, KB};
use crate::config::{HeapError, Limits};
use crate::full::{self, MarkOptions};
use crate::listener::{Cause, Collection, CollectionKind};
use crate::memory::{HUGE_PAGE, Memory};
use crate::reference::Ref;
use crate::roots::Roots;
use crate::shape::Objects;
use crate::sizing::Sizing;
use crate::spaces::{Claim, Geometry, Space, Spaces};
use crate::usage::CollectionTotals;
use crate::young::{self, MAX_TENURING_AGE};
use nmt::page_size;
use std::time::Instant;

/// What freed memory is overwritten with when verifying: neither a shape nor a likely reference.
const POISON: u8 = 0xdb;

/// A collection that is wanted.
#[derive(Clone, Copy)]
pub(crate) struct Request {
    /// A young collection becomes a full one if it cannot be done.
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
    pub(crate) roots: Roots<'a>,
    /// How many threads were busy allocating.
    pub(crate) busy_threads: usize,
    pub(crate) poison: bool,
}

#[derive(Default)]
pub(crate) struct Outcome {
    pub(crate) young: Option<Collection>,
    pub(crate) full: Option<Collection>,
    /// The objects whose weak field was cleared.
    pub(crate) cleared: Vec<Ref>,
    /// Whether a full collection that clears soft fields could free more.
    pub(crate) kept_soft: bool,
}

pub(crate) struct Collector {
    pub(crate) spaces: Spaces,
    pub(crate) sizing: Sizing,
    /// False after a full collection had to leave objects in the young spaces. The remembered set is then
    /// incomplete, so only another full collection can follow.
    pub(crate) generational: bool,
    tenuring_age: usize,
    young_since_full: usize,
    pub(crate) young_totals: CollectionTotals,
    pub(crate) full_totals: CollectionTotals,
}

impl Collector {
    pub(crate) fn new(limits: Limits) -> Result<Collector, HeapError> {
        let memory = Memory::reserve(limits.max)
            .map_err(|source| HeapError::Reserve { size: Bytes(limits.max), source })?;
        let sizing = Sizing::new(limits);
        let geometry = sizing.initial_geometry();
        let size = Bytes(geometry.committed());
        Ok(Collector {
            spaces: Spaces::new(memory, geometry).map_err(|source| HeapError::Commit { size, source })?,
            sizing,
            generational: true,
            tenuring_age: MAX_TENURING_AGE,
            young_since_full: 0,
            young_totals: CollectionTotals::default(),
            full_totals: CollectionTotals::default(),
        })
    }

    pub(crate) fn next_id(&self) -> u64 {
        self.young_totals.count + self.full_totals.count
    }

    pub(crate) fn claim_old_within_limit(&mut self, size: usize) -> Option<Claim> {
        self.sizing.old_may_take(&self.spaces.geometry, size).then(|| self.spaces.claim_old(size))?
    }

    /// Full collections come more rarely as they grow dearer, so that stress stays affordable.
    pub(crate) fn kind_for_stress(&self) -> CollectionKind {
        let due = self.young_since_full >= 16 + self.spaces.geometry.old.used() / KB;
        if due { CollectionKind::Full } else { CollectionKind::Young }
    }

    /// # Safety
    /// The world is stopped, no thread has a TLAB, and `scene` is of this heap.
    pub(crate) unsafe fn collect(&mut self, request: Request, scene: &mut Scene<'_>) -> Outcome {
        let mut outcome = Outcome::default();
        let mut half_forwarded = false;
        if request.kind == CollectionKind::Young
            && self.generational
            && !self.sizing.full_collection_is_due(&self.spaces.geometry)
        {
            outcome.young = Some(self.timed(CollectionKind::Young, request.cause, |collector| {
                // SAFETY: the caller's promise, and the heap is generational.
                match unsafe { collector.collect_young(request, scene) } {
                    Ok(cleared) => outcome.cleared = cleared,
                    Err(young::PromotionFailed) => half_forwarded = true,
                }
            }));
            if !half_forwarded {
                return outcome;
            }
        }
        outcome.full = Some(self.timed(CollectionKind::Full, request.cause, |collector| {
            let options = MarkOptions { half_forwarded, clear_soft: request.clear_soft };
            // SAFETY: the caller's promise.
            (outcome.cleared, outcome.kept_soft) = unsafe { collector.collect_full(request, options, scene) };
        }));
        outcome
    }

    fn timed(&mut self, kind: CollectionKind, cause: Cause, work: impl FnOnce(&mut Collector)) -> Collection {
        let (id, used_before, start) = (self.next_id(), Bytes(self.spaces.geometry.used()), Instant::now());
        work(self);
        let duration = start.elapsed();
        let totals =
            if kind == CollectionKind::Young { &mut self.young_totals } else { &mut self.full_totals };
        totals.count += 1;
        totals.time += duration;
        let geometry = &self.spaces.geometry;
        let capacity = Bytes(geometry.committed() - geometry.to.capacity());
        Collection {
            id,
            kind,
            cause,
            used_before,
            used_after: Bytes(geometry.used()),
            capacity,
            start,
            duration,
        }
    }

    unsafe fn collect_young(
        &mut self,
        request: Request,
        scene: &mut Scene<'_>,
    ) -> Result<Vec<Ref>, young::PromotionFailed> {
        // SAFETY: the caller's promise.
        let survival =
            unsafe { young::collect(scene.objects, &mut self.spaces, &mut scene.roots, self.tenuring_age) }?;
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
            let next =
                self.sizing.after_young(&self.spaces.geometry, eden_used, scene.busy_threads, &survival);
            if next != self.spaces.geometry {
                // If the system refuses a larger eden, the present one will do.
                _ = self.spaces.reshape(next);
            }
        }
        Ok(survival.cleared)
    }

    unsafe fn collect_full(
        &mut self,
        request: Request,
        options: MarkOptions,
        scene: &mut Scene<'_>,
    ) -> (Vec<Ref>, bool) {
        let before = self.spaces.geometry;
        // SAFETY: the caller's promise.
        let mut marked = unsafe { full::mark(scene.objects, &self.spaces, &mut scene.roots, options) };
        // SAFETY: as above.
        let compacted =
            unsafe { full::slide(scene.objects, &mut self.spaces, &mut scene.roots, &mut marked) };
        if scene.poison {
            let old_top = self.spaces.geometry.old.top;
            for (before, after) in before.all().into_iter().zip(self.spaces.geometry.all()) {
                // SAFETY: the range is still committed, and above everything that is live in it.
                unsafe { scene.objects.base.fill(after.top.max(old_top)..before.top, POISON) };
            }
        }
        self.young_since_full = 0;
        self.generational = compacted.all_old;
        let collapsed = self.sizing.after_full(marked.live, compacted.young_live, request.pending);
        if compacted.all_old {
            let asked_for = !matches!(request.cause, Cause::AllocationFailure | Cause::Stress);
            self.lay_out_again(request.pending, asked_for, collapsed);
        }
        (marked.cleared, marked.kept_soft)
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
        // Giving up all else first releases even the pages that stay committed, and makes room under a limit.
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
