//! Blocks that can change their tag while they are in use.

use super::guard::{Guarded, Shape, WORD};
use super::tracking::Tracking;
use crate::base::level::{Level, Mode};
use crate::ledger::pending::Owner;
use crate::ledger::{blocks, samples, threads};
use crate::{Tag, stack};
use std::alloc::{GlobalAlloc, Layout, System};
use std::ptr::NonNull;

/// Not the global allocator, which need not be one that gives a block a header.
static ALLOCATOR: Tracking<System> = Tracking::new(System);

/// Owned bytes, aligned to 8, whose tag is the one that was in scope until [`RawBlock::set_tag`].
pub struct RawBlock {
    start: NonNull<u8>,
    size: usize,
}

// SAFETY: it owns plain bytes, and any thread may free a block.
unsafe impl Send for RawBlock {}

impl RawBlock {
    /// `None` if there is no room, or the size is zero.
    pub fn zeroed(size: usize) -> Option<RawBlock> {
        let layout = Layout::from_size_align(size, WORD).ok().filter(|_| size > 0)?;
        // SAFETY: the size is not zero.
        NonNull::new(unsafe { ALLOCATOR.alloc_zeroed(layout) }).map(|start| RawBlock { start, size })
    }

    /// Takes back a block that was forgotten.
    ///
    /// # Safety
    /// These are the [`RawBlock::bytes`] of such a block, which nothing else owns.
    pub unsafe fn from_bytes(bytes: NonNull<[u8]>) -> RawBlock {
        RawBlock { start: bytes.cast(), size: bytes.len() }
    }

    /// Where the bytes are.
    pub fn bytes(&self) -> NonNull<[u8]> {
        NonNull::slice_from_raw_parts(self.start, self.size)
    }

    /// Counts the block under `tag` from now on, with the caller as its site. Its bytes are not touched.
    pub fn set_tag(&mut self, tag: Tag) {
        let level = Mode::get().level();
        if level == Level::Off {
            return;
        }
        let (shape, thread) = (Shape::new(self.layout(), level == Level::Detail), threads::current());
        // SAFETY: the allocator fixed the level before it made the block, and at this one gave it these guards.
        let guarded = unsafe { Guarded::new(self.start.as_ptr(), shape) };
        let (earlier, is_sampled) = guarded.unseal();
        if is_sampled {
            samples::remove(self.start.as_ptr());
        }
        let site = shape.detail.then(|| stack::site_here(tag, thread.map(|it| &it.unwinder)));
        guarded.seal(Owner { tag, site }, false);
        blocks::subtract(earlier, shape.size, 0, thread);
        blocks::add(Owner { tag, site }, shape.size, 0, thread);
    }

    fn layout(&self) -> Layout {
        // SAFETY: `zeroed` has checked this very layout.
        unsafe { Layout::from_size_align_unchecked(self.size, WORD) }
    }
}

impl Drop for RawBlock {
    fn drop(&mut self) {
        // SAFETY: it came from this allocator, with this layout.
        unsafe { ALLOCATOR.dealloc(self.start.as_ptr(), self.layout()) }
    }
}
