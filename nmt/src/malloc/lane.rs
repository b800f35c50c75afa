//! The interposer's short way, for what nearly every call is: a small block of glibc's, at summary level,
//! outside any tag's scope, and without a sample. What it writes is what the general way would.

use super::guard::{Seal, WORD};
use super::trailer::{self, Trailer};
use crate::Tag;
use crate::base::level::{Level, Mode};
use crate::base::scope;
use crate::ledger::threads::{self, ThreadRecord};
use crate::os::{self, NextMalloc};
use crate::store::counters::BATCH;
use std::sync::OnceLock;

/// All that is the same for every such block.
struct Constants {
    next: NextMalloc,
    tag: Tag,
    /// The seal of an empty block.
    seal: Seal,
}

static CONSTANTS: OnceLock<Constants> = OnceLock::new();

/// Opens the way for blocks of this tag, if the allocator and the level allow it.
pub(super) fn open(next: &NextMalloc, tag: Tag) {
    if next.is_glibc && Mode::get().level() == Level::Summary {
        CONSTANTS.get_or_init(|| Constants { next: *next, tag, seal: Seal::live(tag, 0) });
    }
}

/// The calling thread's use of the short way.
#[derive(Clone, Copy)]
pub(super) struct Lane {
    constants: &'static Constants,
    thread: &'static ThreadRecord,
}

/// A block that the short way can free.
pub(super) struct Plain {
    trailer: Trailer,
    size: usize,
}

impl Lane {
    #[inline(always)]
    pub fn get() -> Option<Lane> {
        Some(Lane { constants: CONSTANTS.get()?, thread: threads::claimed()? })
    }

    #[inline(always)]
    pub fn next(self) -> &'static NextMalloc {
        &self.constants.next
    }

    /// Whether a new block can go this way. If so, the sampler has stepped over it.
    #[inline(always)]
    pub fn admits(self, size: usize) -> bool {
        (1..BATCH).contains(&size)
            && scope::is_plain()
            && Mode::get() == Mode::SUMMARY
            && self.thread.sampler.skips(size)
    }

    /// Counts and returns a block.
    ///
    /// # Safety
    /// `block` must be null, or new from [`Lane::next`] with room for an admitted `size` and a trailer.
    #[inline(always)]
    pub unsafe fn adopt(self, block: *mut u8, size: usize) -> *mut u8 {
        if block.is_null() {
            return block;
        }
        // SAFETY: the block is live, is glibc's, and nobody else has it yet. It has room for a word.
        let trailer = unsafe {
            let usable = os::glibc_usable_size(block);
            std::hint::assert_unchecked(usable >= WORD);
            Trailer::new(block, usable, false)
        };
        trailer.write_seal(Seal(self.constants.seal.0 | size as u64));
        if self.thread.ledger.add_small(self.constants.tag, size) { self.settle(block) } else { block }
    }

    /// # Safety
    /// `block` must be null, or a live block of [`Lane::next`] that the caller owns.
    #[inline(always)]
    pub unsafe fn recognise(self, block: *mut u8) -> Option<Plain> {
        // SAFETY: the block is live, is glibc's, and is the caller's.
        let trailer = (!block.is_null())
            .then(|| unsafe { Trailer::new(block, os::glibc_usable_size(block), false) })?;
        // Only the size can differ from the seal of an empty block.
        let size = trailer.seal()?.0 ^ self.constants.seal.0;
        (size < BATCH as u64).then_some(Plain { trailer, size: size as usize })
    }

    /// Stops counting a block, and passes `result` through so that the call can be its caller's last.
    #[inline(always)]
    fn uncount(self, plain: &Plain, result: *mut u8) -> *mut u8 {
        if self.thread.ledger.subtract_small(self.constants.tag, plain.size) {
            self.settle(result)
        } else {
            result
        }
    }

    #[cold]
    #[inline(never)]
    fn settle(self, result: *mut u8) -> *mut u8 {
        self.thread.ledger.settle(self.constants.tag);
        result
    }

    /// # Safety
    /// `plain` must be what [`Lane::recognise`] made of `block`, which the caller gives up.
    #[inline(always)]
    pub unsafe fn free(self, block: *mut u8, plain: Plain) {
        plain.trailer.erase();
        // SAFETY: the block is live and came from this allocator.
        unsafe { (self.next().free)(self.uncount(&plain, block)) }
    }

    /// # Safety
    /// `plain` must be what [`Lane::recognise`] made of `block`, which the caller gives up unless the
    /// result is null. The size must be admitted.
    #[inline(always)]
    pub unsafe fn resize(self, block: *mut u8, plain: Plain, size: usize) -> *mut u8 {
        plain.trailer.erase();
        // SAFETY: the block is live and came from this allocator.
        let moved = unsafe { (self.next().realloc)(block, size + trailer::size(false)) };
        if moved.is_null() {
            plain.trailer.write_seal(Seal(self.constants.seal.0 | plain.size as u64));
            return moved;
        }
        // SAFETY: the allocator has just returned this block, with room for the size and a trailer.
        unsafe { self.adopt(self.uncount(&plain, moved), size) }
    }
}
