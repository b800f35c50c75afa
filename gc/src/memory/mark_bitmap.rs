//! One mark bit for each word of the heap, and the new addresses that follow from them.
//!
//! Every word of a live object is marked. An object's new address is therefore the destination of its
//! 64-word block plus the number of marks before it in that block. Between collections no bit is set.

use crate::bytes::WORD;
use crate::object::{Ref, prefetch};
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

const BLOCK: usize = 64 * WORD;

/// A view of the two tables. Spaces start on page boundaries, so no block belongs to two.
///
/// # Safety
/// Every `unsafe` method needs the world stopped, and the heap committed at the places it is given. The
/// tables are committed wherever the heap is. A method that is not atomic also needs no other worker to be
/// writing them.
#[derive(Clone, Copy)]
pub(crate) struct MarkBitmap {
    marks: *mut u64,
    destinations: *mut Ref,
}

// SAFETY: these are only addresses. Each access through them is `unsafe`, and answers for its thread.
unsafe impl Sync for MarkBitmap {}

impl MarkBitmap {
    pub(crate) const HEAP_PER_MARK_BYTE: usize = BLOCK / size_of::<u64>();
    pub(crate) const HEAP_PER_DESTINATION_BYTE: usize = BLOCK / size_of::<Ref>();

    pub(crate) fn new(marks: *mut u64, destinations: *mut Ref) -> MarkBitmap {
        MarkBitmap { marks, destinations }
    }

    /// The number of a place's block, and of its bit there.
    #[inline(always)]
    pub(crate) fn locate(place: usize) -> (usize, usize) {
        (place / BLOCK, place / WORD % 64)
    }

    /// The block and the marks of an object, if it has only one.
    #[inline(always)]
    pub(crate) fn within_block(object: usize, size: usize) -> Option<(usize, u64)> {
        let ((block, bit), words) = (Self::locate(object), size / WORD);
        (bit + words <= 64).then(|| (block, u64::MAX >> (64 - words) << bit))
    }

    #[inline(always)]
    pub(crate) fn prefetch(self, place: usize) {
        prefetch(self.marks.wrapping_add(place / BLOCK));
    }

    #[inline(always)]
    unsafe fn block<'a>(self, block: usize) -> &'a AtomicU64 {
        // SAFETY: the block is committed, so its marks are too, and workers race on them only atomically.
        unsafe { AtomicU64::from_ptr(self.marks.add(block)) }
    }

    fn blocks(range: &Range<usize>) -> Range<usize> {
        if range.is_empty() { 0..0 } else { range.start / BLOCK..range.end.div_ceil(BLOCK) }
    }

    /// Atomic.
    #[inline(always)]
    pub(crate) unsafe fn is_marked(self, place: usize) -> bool {
        let (block, bit) = Self::locate(place);
        // SAFETY: the place is committed.
        unsafe { self.block(block) }.load(Relaxed) >> bit & 1 != 0
    }

    /// Sets marks, atomically unless the caller is the only worker, and returns whether all were new.
    #[inline(always)]
    pub(crate) unsafe fn add(self, block: usize, marks: u64, is_alone: bool) -> bool {
        // SAFETY: the block is committed.
        let block = unsafe { self.block(block) };
        let before = if is_alone { block.load(Relaxed) } else { block.fetch_or(marks, Relaxed) };
        if is_alone {
            block.store(before | marks, Relaxed);
        }
        before & marks == 0
    }

    /// Marks one word, as [`MarkBitmap::add`] does.
    pub(crate) unsafe fn mark_word(self, place: usize, is_alone: bool) {
        let (block, bit) = Self::locate(place);
        // SAFETY: the place is committed.
        unsafe { self.add(block, 1 << bit, is_alone) };
    }

    /// Marks an object that is not within one block, as [`MarkBitmap::add`] does.
    #[inline(always)]
    pub(crate) unsafe fn mark_across_blocks(self, object: usize, size: usize, is_alone: bool) -> bool {
        let ((first, first_bit), (last, last_bit)) =
            (Self::locate(object), Self::locate(object + size - WORD));
        // SAFETY: the whole object is committed. The blocks between its ends hold nothing else.
        unsafe {
            let is_new = self.add(first, u64::MAX << first_bit, is_alone);
            if is_new {
                (first + 1..last).for_each(|block| self.block(block).store(u64::MAX, Relaxed));
                self.add(last, u64::MAX >> (63 - last_bit), is_alone);
            }
            is_new
        }
    }

    /// The first word in `range` whose mark is `MARKED`, or the end of the range.
    #[inline(always)]
    pub(crate) unsafe fn find<const MARKED: bool>(self, range: Range<usize>) -> usize {
        let mut place = range.start;
        while place < range.end {
            let (block, bit) = Self::locate(place);
            // SAFETY: `place` is in the committed range, so its marks are committed, and no other thread is
            // running.
            let marks = unsafe { *self.marks.add(block) };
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
        let (block, bit) = Self::locate(object.offset());
        // SAFETY: the object is committed, so its block's entries are too, and no other thread is running.
        let (start, marks) = unsafe { (*self.destinations.add(block), *self.marks.add(block)) };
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
