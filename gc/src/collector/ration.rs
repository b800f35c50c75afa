//! Keeping the heap within what a budget for the whole process leaves it.
//!
//! A collection must never lack memory, since it is the only way to free some. So under a budget the old
//! space always has room committed for all that the young spaces can hold.

use super::collection::Collector;
use crate::bytes::{MB, round_down};
use crate::memory::{Claim, Geometry, HUGE_PAGE};
use nmt::page_size;

/// The heap is full when what is free is less than the live data divided by this, or than `LEAST_FREE`.
const LEAST_FREE_PART: usize = 25;
const LEAST_FREE: usize = MB;
/// Native memory leaves the heap this part of the budget on top of that, so that it is the first to be refused.
const NATIVE_LEAVES_PART: usize = 128;
/// While room is short, malloc is made to return its free pages at every full collection, and every so many
/// young ones.
const YOUNG_PER_TRIM: u64 = 64;

/// What a budget leaves the heap.
#[derive(Clone, Copy)]
pub(super) struct Ration {
    /// The most that the spaces can commit.
    room: usize,
    /// The part of it that is kept for an allocation that is waiting.
    pending: usize,
    /// Whether that allocation would leave too little free.
    pub(super) is_used_up: bool,
}

impl Ration {
    pub(super) fn new(room: usize) -> Ration {
        Ration { room, pending: 0, is_used_up: false }
    }

    /// A full collection is due when garbage may have taken three quarters of what was free.
    pub(super) fn old_limit(self, needed: usize) -> usize {
        needed + self.room.saturating_sub(needed) / 4 * 3
    }

    pub(super) fn largest_eden(self, live: usize) -> usize {
        steady_part(self.room.saturating_sub(live), 4)
    }

    /// Cuts the spaces down to the room, and leaves some of it unused, so that native memory can grow a
    /// little without a collection. Eden and `to` are empty.
    pub(super) fn fit(self, geometry: &mut Geometry) {
        let Geometry { old, eden, from, to } = geometry;
        let survivors = from.used().next_multiple_of(page_size());
        let kept = old.top.next_multiple_of(page_size()) + survivors;
        let free = self.room.saturating_sub(kept + 2 * survivors + self.pending);

        eden.start = eden.start.max(eden.end - steady_part(free, 4).min(eden.end));
        eden.top = eden.start;
        let survivor = from.capacity().min(steady_part(free, 32)).max(survivors);
        (from.end, to.end) = (from.start + survivor, to.start + survivor);

        let step = steady_part(free, 8).clamp(page_size(), HUGE_PAGE);
        let least = (kept + eden.capacity()).next_multiple_of(if free == 0 { page_size() } else { step });
        let most = round_down(kept + self.pending + free / 2, step);
        old.end = old.end.min(most).max(least).min(eden.start);
    }
}

/// At most this part of `bytes`, in whole pages. It is a power of two, so that it seldom changes.
fn steady_part(bytes: usize, part: usize) -> usize {
    round_down((bytes / part).checked_ilog2().map_or(0, |power| 1 << power), page_size())
}

impl Collector {
    /// Finds out how much room there is now.
    pub(super) fn consult_budget(&mut self, pending: usize, is_full: bool) {
        let wanted = pending + self.native_wanted + 4 * self.sizing.usual_eden(&self.spaces.geometry, 0);
        let trims = is_full || self.young_totals.count.is_multiple_of(YOUNG_PER_TRIM);
        if let Some(room) = self.spaces.memory.room(wanted, trims) {
            self.sizing.ration = Some(Ration::new(room));
        }
    }

    /// Sizes the spaces to the room after a collection. The allocation or the native memory that is waiting
    /// gets its part only if the heap can live on the rest.
    pub(super) fn fit_budget(&mut self, pending: usize, is_full: bool) {
        let Some(limit) = self.spaces.memory.budget().map(|budget| budget.limit()) else { return };
        if !self.generational {
            return;
        }
        // Another thread may take some of the room before the heap does.
        for _attempt in 0..4 {
            self.consult_budget(pending, is_full);
            let (current, Some(ration)) = (self.spaces.geometry, &mut self.sizing.ration) else { return };
            let used = current.used();
            let least = used + (used / LEAST_FREE_PART).max(LEAST_FREE);
            self.has_room_for_native = least + limit / NATIVE_LEAVES_PART + self.native_wanted <= ration.room;
            ration.room -= if self.has_room_for_native { self.native_wanted } else { 0 };
            ration.is_used_up = least + pending > ration.room;
            ration.pending = if ration.is_used_up { 0 } else { pending };
            let next = self.sizing.refit(&current, pending);
            if next == current || self.spaces.reshape(next).is_ok() {
                return;
            }
        }
    }

    /// Takes room for an object in the old space, unless too little would be left for the young ones.
    pub(super) fn claim_old_within_budget(&mut self, size: usize) -> Option<Claim> {
        let claim = self.spaces.claim_old(size)?;
        let Geometry { old, eden, from, .. } = self.spaces.geometry;
        let needed = (old.top + eden.capacity() + from.used()).min(eden.start);
        if self.sizing.ration.is_some() && !self.spaces.grow_old_to(needed) {
            self.spaces.geometry.old.top = claim.start;
            return None;
        }
        Some(claim)
    }
}
