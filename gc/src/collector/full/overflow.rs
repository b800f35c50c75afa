//! The objects that did not fit on a mark stack.
//!
//! They wait in the remembered set, which has a bit for every address and is idle during a full collection. So
//! marking needs no memory that depends on the graph.

use crate::memory::{RememberedSet, Spaces};
use crate::object::Ref;
use std::ops::Range;

/// Workers share it under a lock.
pub(super) struct Overflow {
    set: RememberedSet,
    count: usize,
    spaces: [Range<usize>; 4],
    /// The search goes round and round the heap, so that it passes over little that is empty.
    space: usize,
    place: usize,
}

impl Overflow {
    /// The most objects that one card can give back.
    pub(super) const PER_CARD: usize = RememberedSet::CARD / crate::bytes::WORD;

    /// Empties the remembered set, and takes it over.
    ///
    /// # Safety
    /// The world stays stopped, and nothing else uses the set, while the result lives.
    pub(super) unsafe fn new(spaces: &Spaces) -> Overflow {
        let set = spaces.memory.remembered_set();
        // SAFETY: the world is stopped, and the old space is committed.
        unsafe { set.drain(spaces.geometry.old.objects(), |_| {}) };
        Overflow {
            set,
            count: 0,
            spaces: spaces.geometry.all().map(|space| space.objects()),
            space: 0,
            place: 0,
        }
    }

    /// # Safety
    /// `object` is in one of the spaces.
    pub(super) unsafe fn insert(&mut self, object: Ref) {
        // SAFETY: the heap is committed wherever an object is, and the set is this value's alone.
        unsafe {
            self.count += usize::from(!self.set.contains(object.offset()));
            self.set.insert(object.offset());
        }
    }

    /// Moves objects to the stack, a card at a time, until that has `least` or there are no more.
    pub(super) fn refill(&mut self, stack: &mut Vec<Ref>, least: usize) {
        while self.count != 0 && stack.len() < least {
            let Range { start, end } = self.spaces[self.space];
            // SAFETY: the spaces are committed, and the set is this value's alone.
            unsafe {
                let card = self.set.first_used_card(start.max(self.place).min(end)..end);
                if card == end {
                    (self.space, self.place) = ((self.space + 1) % self.spaces.len(), 0);
                    continue;
                }
                self.place = card + RememberedSet::CARD;
                self.set.drain(card..card + 1, |object| {
                    self.count -= 1;
                    stack.push(Ref::at(object));
                });
            }
        }
    }
}
