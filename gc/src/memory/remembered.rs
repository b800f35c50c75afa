//! The reference fields of the old space that may point to young objects.
//!
//! A bitmap has one bit for every 4 bytes, and a card table one byte for each 8 KB, which says that the
//! bitmap has something there. A young collection thus visits exactly the fields that were written, without
//! parsing the objects around them, and skips a clean gigabyte by reading 128 KB.
//!
//! A full collection needs no remembered fields, so its marker borrows the set for the work that overflows
//! its stack.

use crate::object::Ref;
use std::ops::Range;
use std::sync::atomic::{AtomicU8, AtomicU64, Ordering::Relaxed};

/// A view of the two tables.
///
/// # Safety
/// Every `unsafe` method needs the heap to be committed at the places it is given, and all but
/// [`RememberedSet::insert_shared`] need the world stopped.
#[derive(Clone, Copy)]
pub(crate) struct RememberedSet {
    cards: *mut u8,
    fields: *mut u64,
}

// SAFETY: these are only addresses. Each access through them is `unsafe`, and answers for its thread.
unsafe impl Send for RememberedSet {}

impl RememberedSet {
    pub(crate) const CARD: usize = 8 << 10;
    pub(crate) const HEAP_PER_BITMAP_BYTE: usize = 8 * Ref::SIZE;
    const HEAP_PER_WORD: usize = 64 * Ref::SIZE;
    /// Cards are tested a cache line at a time.
    const CARDS_PER_GROUP: usize = 64;

    pub(crate) fn new(cards: *mut u8, fields: *mut u64) -> RememberedSet {
        RememberedSet { cards, fields }
    }

    #[inline(always)]
    fn locate(self, field: usize) -> (*mut u8, *mut u64, u64) {
        let card = self.cards.wrapping_add(field / Self::CARD);
        (card, self.fields.wrapping_add(field / Self::HEAP_PER_WORD), 1 << (field / Ref::SIZE % 64))
    }

    #[inline(always)]
    pub(crate) unsafe fn insert_shared(self, field: usize) {
        let (card, word, bit) = self.locate(field);
        // SAFETY: the tables are committed wherever the heap is, and running threads use them only
        // atomically.
        let (card, word) = unsafe { (AtomicU8::from_ptr(card), AtomicU64::from_ptr(word)) };
        if word.load(Relaxed) & bit == 0 {
            word.fetch_or(bit, Relaxed);
            card.store(1, Relaxed);
        }
    }

    #[inline(always)]
    pub(crate) unsafe fn insert(self, field: usize) {
        let (card, word, bit) = self.locate(field);
        // SAFETY: the tables are committed wherever the heap is, and no other thread is running.
        unsafe {
            *word |= bit;
            *card = 1;
        }
    }

    pub(crate) unsafe fn contains(self, field: usize) -> bool {
        let (card, word, bit) = self.locate(field);
        // SAFETY: the tables are committed wherever the heap is, and no other thread is running.
        unsafe { *card != 0 && *word & bit != 0 }
    }

    /// Removes and visits, in address order, the fields in `range` and perhaps some near it. `visit` may
    /// insert; a field that it has been given and puts back is not visited again.
    #[inline(always)]
    pub(crate) unsafe fn drain(self, range: Range<usize>, mut visit: impl FnMut(usize)) {
        if range.is_empty() {
            return;
        }
        let heap_per_group = Self::CARD * Self::CARDS_PER_GROUP;
        let words_per_card = Self::CARD / Self::HEAP_PER_WORD;
        for group in range.start / heap_per_group..range.end.div_ceil(heap_per_group) {
            let first_card = group * Self::CARDS_PER_GROUP;
            // SAFETY: the tables are committed for `range`, in whole pages. A page holds whole groups of
            // cards, and all the bits of each card that is set. No other thread is running.
            unsafe {
                let cards = self.cards.add(first_card).cast::<[u64; Self::CARDS_PER_GROUP / 8]>().read();
                if cards.into_iter().fold(0, |any, cards| any | cards) == 0 {
                    continue;
                }
                for card in first_card..first_card + Self::CARDS_PER_GROUP {
                    if *self.cards.add(card) == 0 {
                        continue;
                    }
                    *self.cards.add(card) = 0;
                    for word in card * words_per_card..(card + 1) * words_per_card {
                        let mut bits = self.fields.add(word).replace(0);
                        while bits != 0 {
                            visit(word * Self::HEAP_PER_WORD + bits.trailing_zeros() as usize * Ref::SIZE);
                            bits &= bits - 1;
                        }
                    }
                }
            }
        }
    }
}
