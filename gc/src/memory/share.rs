//! The heap's share of a budget for the whole process: all that it has committed, side tables included.
//!
//! Committed pages need not be resident, so they stay promised, and those that are resident count twice.
//! That costs nothing while there is plenty of room. When there is not, the pages are touched, and from then
//! on only measured.

use nmt::budget::{Budget, Promise};
use std::sync::Arc;

/// The side tables together are at most this part of the heap that they describe.
const TABLES_PART: usize = 18;

/// The memory that so much heap can take.
fn footprint(heap: usize) -> usize {
    heap + heap / TABLES_PART
}

/// The heap that fits in so much memory.
pub(crate) fn heap_within(memory: usize) -> usize {
    memory - memory / (TABLES_PART + 1)
}

/// The heap that takes the place of so much other memory.
pub(super) fn heap_beside(committed: usize, spare: isize) -> usize {
    heap_within(footprint(committed).saturating_add_signed(spare))
}

pub(super) struct Share {
    pub(super) budget: Arc<Budget>,
    untouched: Promise,
}

impl Share {
    pub(super) fn new(budget: Arc<Budget>) -> Share {
        Share { untouched: budget.promise(0).expect("nothing always fits"), budget }
    }

    pub(super) fn ask(&mut self, more_heap: usize) -> bool {
        more_heap == 0 || self.untouched.grow(footprint(more_heap))
    }

    pub(super) fn set_untouched(&mut self, heap: usize) {
        self.untouched.set(footprint(heap));
    }
}
