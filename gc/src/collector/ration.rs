//! Keeping the heap within what a budget for the whole process leaves it.
//!
//! A collection must never lack memory, since it is the only way to free some. So under a budget the old
//! space always has room committed for all that the young spaces can hold.

use crate::bytes::round_down;
use crate::memory::{Geometry, HUGE_PAGE};
use nmt::page_size;

/// What a budget leaves the heap.
#[derive(Clone, Copy)]
pub(super) struct Ration {
    /// The most that the spaces can commit.
    pub(super) room: usize,
    /// The part of it that is kept for an allocation that is waiting.
    pub(super) pending: usize,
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
