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
/// [`RememberedSet::insert_shared`] need the cards of those places to themselves.
#[derive(Clone, Copy)]
pub(crate) struct RememberedSet {
    cards: *mut u8,
    fields: *mut u64,
}

// SAFETY: these are only addresses. Each access through them is `unsafe`, and answers for its thread.
unsafe impl Send for RememberedSet {}
// SAFETY: sharing the addresses gives no access by itself.
unsafe impl Sync for RememberedSet {}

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
        // SAFETY: the tables are committed wherever the heap is, and no other thread uses the card.
        unsafe {
            *word |= bit;
            *card = 1;
        }
    }

    pub(crate) unsafe fn contains(self, field: usize) -> bool {
        let (card, word, bit) = self.locate(field);
        // SAFETY: the tables are committed wherever the heap is, and no other thread uses the card.
        unsafe { *card != 0 && *word & bit != 0 }
    }

    /// The start of the first card that touches `range` and may have fields, or the end of the range.
    #[inline(always)]
    pub(crate) unsafe fn first_used_card(self, range: Range<usize>) -> usize {
        if range.is_empty() {
            return range.end;
        }
        let cards = range.start / Self::CARD..range.end.div_ceil(Self::CARD);
        // SAFETY: the table is committed for `range`, and no other thread uses these cards.
        let table = unsafe { std::slice::from_raw_parts(self.cards.add(cards.start), cards.len()) };
        let is_clean =
            |group: &&[u8; Self::CARDS_PER_GROUP]| group.iter().fold(0, |any, card| any | card) == 0;
        let clean = table.as_chunks().0.iter().take_while(is_clean).count() * Self::CARDS_PER_GROUP;
        let used = table[clean..].iter().position(|&card| card != 0);
        used.map_or(range.end, |used| (cards.start + clean + used) * Self::CARD)
    }

    /// Removes and visits, in address order, the fields of the cards that touch `range`. `visit` may insert; a
    /// field that it has been given and puts back is not visited again.
    #[inline(always)]
    pub(crate) unsafe fn drain(self, mut range: Range<usize>, mut visit: impl FnMut(usize)) {
        // SAFETY: the tables are committed for `range` in whole pages, and a page holds all the bits of each
        // card that is set. No other thread uses these cards.
        unsafe {
            loop {
                let card = self.first_used_card(range.clone());
                if card == range.end {
                    return;
                }
                range.start = card + Self::CARD;
                *self.cards.add(card / Self::CARD) = 0;
                for word in card / Self::HEAP_PER_WORD..range.start / Self::HEAP_PER_WORD {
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
