//! Marks that a worker has made but not yet written to the bitmap.
//!
//! Neighbouring objects share a word of the bitmap, so workers must write it atomically, which would cost more
//! than the rest of marking a small object. Neighbours also tend to be found together, so each worker gathers
//! its marks for a word and writes them at once. Another worker may meanwhile mark the same object, and that
//! does no harm.

use crate::memory::MarkBitmap;

const ENTRIES: usize = 256;

pub(super) struct PendingMarks {
    bitmap: MarkBitmap,
    /// Blocks with their marks. Each block has one entry that it can be in.
    entries: [(usize, u64); ENTRIES],
}

impl PendingMarks {
    pub(super) fn new(bitmap: MarkBitmap) -> PendingMarks {
        PendingMarks { bitmap, entries: [(0, 0); ENTRIES] }
    }

    #[inline(always)]
    pub(super) fn contains(&self, place: usize) -> bool {
        let (block, bit) = MarkBitmap::locate(place);
        let (held, marks) = self.entries[Self::entry_of(block)];
        held == block && marks >> bit & 1 != 0
    }

    /// # Safety
    /// The world is stopped, and the heap is committed at the block.
    #[inline(always)]
    pub(super) unsafe fn add(&mut self, block: usize, marks: u64) {
        let entry = &mut self.entries[Self::entry_of(block)];
        if entry.0 == block {
            entry.1 |= marks;
        } else {
            // SAFETY: the same was true of the block that makes way.
            unsafe { Self::write(self.bitmap, std::mem::replace(entry, (block, marks))) };
        }
    }

    /// # Safety
    /// The world has been stopped since the marks were added.
    pub(super) unsafe fn flush(&mut self) {
        for entry in &mut self.entries {
            // SAFETY: the block was committed when it was added, and still is.
            unsafe { Self::write(self.bitmap, std::mem::take(entry)) };
        }
    }

    /// Mixes in higher bits, since objects that are found together often lie a power of two apart.
    #[inline(always)]
    fn entry_of(block: usize) -> usize {
        ((block as u32).wrapping_mul(0x9e37_79b9) >> (32 - ENTRIES.ilog2())) as usize
    }

    #[inline(always)]
    unsafe fn write(bitmap: MarkBitmap, (block, marks): (usize, u64)) {
        if marks != 0 {
            // SAFETY: a block with marks holds an object, so it is committed.
            unsafe { bitmap.add(block, marks, false) };
        }
    }
}
