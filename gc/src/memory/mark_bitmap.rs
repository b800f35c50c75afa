//! One mark bit for each word of the heap, and the new addresses that follow from them.
//!
//! Every word of a live object is marked. An object's new address is therefore the destination of its
//! 64-word block plus the number of marks before it in that block. Between collections no bit is set.

use crate::bytes::WORD;
use crate::object::Ref;
use std::ops::Range;

const BLOCK: usize = 64 * WORD;

/// A view of the two tables. Spaces start on page boundaries, so no block belongs to two.
///
/// # Safety
/// Every `unsafe` method needs the world stopped, and the heap committed at the places it is given. The
/// tables are committed wherever the heap is.
#[derive(Clone, Copy)]
pub(crate) struct MarkBitmap {
    marks: *mut u64,
    destinations: *mut Ref,
}

impl MarkBitmap {
    pub(crate) const HEAP_PER_MARK_BYTE: usize = BLOCK / size_of::<u64>();
    pub(crate) const HEAP_PER_DESTINATION_BYTE: usize = BLOCK / size_of::<Ref>();

    pub(crate) fn new(marks: *mut u64, destinations: *mut Ref) -> MarkBitmap {
        MarkBitmap { marks, destinations }
    }

    #[inline(always)]
    fn locate(self, place: usize) -> (*mut u64, usize) {
        (self.marks.wrapping_add(place / BLOCK), place / WORD % 64)
    }

    fn blocks(range: &Range<usize>) -> Range<usize> {
        if range.is_empty() { 0..0 } else { range.start / BLOCK..range.end.div_ceil(BLOCK) }
    }

    #[inline(always)]
    pub(crate) unsafe fn is_marked(self, place: usize) -> bool {
        let (block, bit) = self.locate(place);
        // SAFETY: the place is committed, so its marks are too, and no other thread is running.
        unsafe { *block >> bit & 1 != 0 }
    }

    /// Marks one word, and returns whether it was unmarked.
    #[inline(always)]
    pub(crate) unsafe fn mark_word(self, place: usize) -> bool {
        let (block, bit) = self.locate(place);
        // SAFETY: the place is committed, so its marks are too, and no other thread is running.
        unsafe {
            let unmarked = *block >> bit & 1 == 0;
            if unmarked {
                *block |= 1 << bit;
            }
            unmarked
        }
    }

    #[inline(always)]
    pub(crate) unsafe fn mark_object(self, object: usize, size: usize) {
        let (first, first_bit) = self.locate(object);
        let (last, last_bit) = self.locate(object + size - WORD);
        let (from_first, up_to_last) = (u64::MAX << first_bit, u64::MAX >> (63 - last_bit));
        // SAFETY: the whole object is committed, so its marks from `first` to `last` are too, and no other
        // thread is running.
        unsafe {
            if first == last {
                *first |= from_first & up_to_last;
            } else {
                *first |= from_first;
                let between = last.offset_from_unsigned(first) - 1;
                if between != 0 {
                    first.add(1).write_bytes(0xff, between);
                }
                *last |= up_to_last;
            }
        }
    }

    /// The first word in `range` whose mark is `MARKED`, or the end of the range.
    #[inline(always)]
    pub(crate) unsafe fn find<const MARKED: bool>(self, range: Range<usize>) -> usize {
        let mut place = range.start;
        while place < range.end {
            let (block, bit) = self.locate(place);
            // SAFETY: `place` is in the committed range, so its marks are committed, and no other thread is
            // running.
            let marks = unsafe { *block };
            let ahead = if MARKED { marks } else { !marks } >> bit;
            if ahead != 0 {
                return range.end.min(place + ahead.trailing_zeros() as usize * WORD);
            }
            place += (64 - bit) * WORD;
        }
        range.end
    }

    /// Sends the live objects of one space to `destination` onwards, and returns where they will end.
    pub(crate) unsafe fn assign_destinations(self, objects: Range<usize>, mut destination: usize) -> usize {
        for block in Self::blocks(&objects) {
            // SAFETY: the block is part of a committed space, so its table entries are committed, and no
            // other thread is running.
            unsafe {
                // Not writing for dead blocks leaves their part of the table untouched, and so not resident.
                let marks = *self.marks.add(block);
                if marks != 0 {
                    *self.destinations.add(block) = Ref::at(destination);
                    destination += marks.count_ones() as usize * WORD;
                }
            }
        }
        destination
    }

    /// Where a marked object is going.
    #[inline(always)]
    pub(crate) unsafe fn destination(self, object: Ref) -> Ref {
        let (block, bit) = self.locate(object.offset());
        // SAFETY: the object is committed, so its block's entries are too, and no other thread is running.
        let (start, marks) = unsafe { (*self.destinations.add(object.offset() / BLOCK), *block) };
        Ref::from_bits(start.to_bits() + (marks & !(u64::MAX << bit)).count_ones())
    }

    pub(crate) unsafe fn clear(self, objects: Range<usize>) {
        for block in Self::blocks(&objects) {
            // SAFETY: the block is part of a committed space, so its table entries are committed, and no
            // other thread is running.
            unsafe {
                if *self.marks.add(block) != 0 {
                    *self.marks.add(block) = 0;
                }
            }
        }
    }
}
