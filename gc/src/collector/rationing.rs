//! Asking the budget for the heap's ration, and sizing the spaces to it.

use super::collection::Collector;
use super::ration::Ration;
use crate::bytes::MB;
use crate::memory::{Claim, Geometry};

/// The heap is full when what is free is less than the live data divided by this, or than `LEAST_FREE`.
const LEAST_FREE_PART: usize = 25;
const LEAST_FREE: usize = MB;
/// Native memory leaves the heap this part of the budget on top of that, so that it is the first to be refused.
const NATIVE_LEAVES_PART: usize = 128;
/// While room is short, malloc is made to return its free pages at every full collection, and every so many
/// young ones.
const YOUNG_PER_TRIM: u64 = 64;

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
