//! The blocks of native memory that buffers own.

use std::alloc::{self, Layout};
use std::ptr::NonNull;

use gc::raw::Ref;
use nmt::Tag;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use crate::runtime::roots::Visit;

pub(in crate::runtime) struct Block {
    pub(in crate::runtime) start: NonNull<u8>,
    pub(in crate::runtime) layout: Layout,
}

// SAFETY: it owns plain bytes.
unsafe impl Send for Block {}

impl Block {
    pub(in crate::runtime) fn zeroed(size: usize) -> Option<Block> {
        let layout = Layout::from_size_align(size, 8).ok().filter(|_| size > 0)?;
        // SAFETY: the size is not zero.
        NonNull::new(Tag::OTHER.scope(|| nmt::fallible(|| unsafe { alloc::alloc_zeroed(layout) })))
            .map(|start| Block { start, layout })
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        // SAFETY: it was allocated with this layout.
        unsafe { alloc::dealloc(self.start.as_ptr(), self.layout) }
    }
}

#[derive(Default)]
pub(in crate::runtime) struct Table {
    /// By address, each block with its owner, which is held weakly.
    pub(in crate::runtime) blocks: FxHashMap<usize, (Ref, Block)>,
    /// Of the blocks, and of those about to be allocated.
    pub(in crate::runtime) total: usize,
    pub(in crate::runtime) collect_above: usize,
}

#[derive(Default)]
pub(crate) struct Buffers(pub(in crate::runtime) Mutex<Table>);

impl Buffers {
    pub(crate) fn sweep(&self, visit: Visit) {
        let Table { blocks, total, .. } = &mut *self.0.lock();
        blocks.retain(|_, (owner, block)| {
            visit(owner);
            *total -= if owner.is_null() { block.layout.size() } else { 0 };
            !owner.is_null()
        });
        if blocks.len() < blocks.capacity() / 8 {
            Tag::INTERNAL.scope(|| blocks.shrink_to_fit());
        }
    }

    pub(crate) fn bytes(&self) -> usize {
        self.0.lock().total
    }

    /// Counts `size` more bytes, unless the total would pass the bound.
    pub(in crate::runtime) fn reserve(&self, size: usize, bound: impl FnOnce(&Table) -> usize) -> bool {
        let mut table = self.0.lock();
        let total = table.total.checked_add(size).filter(|&total| total <= bound(&table));
        total.inspect(|&total| table.total = total).is_some()
    }
}
