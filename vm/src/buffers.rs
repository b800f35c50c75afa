//! Native buffers: memory under the tag Other, owned by a heap object.
//!
//! A buffer is only released with the world stopped, so a thread that is using one never sees it go.

use std::alloc::{self, Layout};
use std::ptr::NonNull;
use std::sync::atomic::{Ordering, fence};

use gc::raw::Ref;
use gc::{Bytes, Cause};
use nmt::Tag;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use crate::exception::Throw;
use crate::object::{Data, Object};
use crate::program::{BUFFER_ADDRESS, BUFFER_SIZE};
use crate::state::Visit;
use crate::thread::Thread;
use bytecode::CoreClass;

/// Dead buffers hardly fill the heap, so they prompt collections of their own, from this total up.
const FIRST_COLLECTION: usize = 64 << 20;

struct Block {
    start: NonNull<u8>,
    layout: Layout,
}

// SAFETY: it owns plain bytes.
unsafe impl Send for Block {}

impl Block {
    fn zeroed(size: usize) -> Option<Block> {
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
struct Table {
    /// By address, each block with its owner, which is held weakly.
    blocks: FxHashMap<usize, (Ref, Block)>,
    /// Of the blocks, and of those about to be allocated.
    total: usize,
    collect_above: usize,
}

#[derive(Default)]
pub(crate) struct Buffers(Mutex<Table>);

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
    fn reserve(&self, size: usize, bound: impl FnOnce(&Table) -> usize) -> bool {
        let mut table = self.0.lock();
        let total = table.total.checked_add(size).filter(|&total| total <= bound(&table));
        total.inspect(|&total| table.total = total).is_some()
    }
}

impl<'t> Object<'t> {
    /// The bytes of a `Buffer`.
    pub(crate) fn buffer(self) -> Option<Data<'t>> {
        // SAFETY: a buffer has these words, which describe its block until the world is next stopped.
        self.is_a(CoreClass::Buffer).then(|| unsafe {
            let size = self.load::<u64>(BUFFER_SIZE) as usize;
            fence(Ordering::Acquire);
            let start = std::ptr::with_exposed_provenance_mut(self.load::<u64>(BUFFER_ADDRESS) as usize);
            if size == 0 { Data::default() } else { Data::new(start, size) }
        })
    }
}

impl Thread<'_> {
    pub(crate) fn new_buffer(&mut self, Bytes(size): Bytes) -> Result<Ref, Throw> {
        let state = self.state();
        self.reserve_buffer_memory(size)?;
        let made = self.allocate(state.program.core_type(CoreClass::Buffer), None).and_then(|owner| {
            if size > 0 {
                let block = self.guest_frame().scope(|| Block::zeroed(size));
                self.adopt(
                    owner,
                    block.ok_or_else(|| Throw::out_of_memory(format!("Unable to allocate {size} bytes")))?,
                );
            }
            Ok(owner)
        });
        made.inspect_err(|_| state.buffers.0.lock().total -= size)
    }

    fn adopt(&self, owner: Ref, block: Block) {
        let address = block.start.expose_provenance().get();
        // SAFETY: the only caller has just allocated the owner, as a buffer.
        unsafe {
            self.object(owner).inspect(|owner| {
                owner.store::<u64>(BUFFER_ADDRESS, address as u64);
                fence(Ordering::Release);
                owner.store::<u64>(BUFFER_SIZE, block.layout.size() as u64);
            });
        }
        self.state().buffers.0.lock().blocks.insert(address, (owner, block));
    }

    /// Collects first if buffers have piled up: young objects, and then everything.
    fn reserve_buffer_memory(&mut self, size: usize) -> Result<(), Throw> {
        let state = self.state();
        let buffers = &state.buffers;
        let limit = state.options.max_buffer_memory.unwrap_or(self.mutator.heap().max_size()).0;
        let threshold = |table: &Table| table.collect_above.max(FIRST_COLLECTION).min(limit);
        if buffers.reserve(size, threshold) {
            return Ok(());
        }
        self.mutator.stop_the_world(|world| {
            world.collect_young(Cause::AllocationFailure);
            if buffers.reserve(size, |table| threshold(table) / 2) {
                return Ok(());
            }
            world.collect(Cause::AllocationFailure);
            let is_reserved = buffers.reserve(size, |_| limit);
            let mut table = buffers.0.lock();
            table.collect_above = table.total.saturating_mul(2);
            let allocated = table.total;
            is_reserved.then_some(()).ok_or_else(|| {
                Throw::out_of_memory(format!(
                    "Cannot reserve {size} bytes of direct buffer memory (allocated: {allocated}, limit: {limit})"
                ))
            })
        })
    }

    /// # Safety
    /// `buffer` is a current reference to a `Buffer`.
    pub(crate) unsafe fn free_buffer(&mut self, buffer: Ref) {
        let (state, record, heap) = (self.state(), self.record(), self.mutator.base());
        self.roots_mut().subject = buffer;
        let released = self.mutator.stop_the_world(|_| {
            // SAFETY: the world is stopped, and the root is a buffer, which has these words.
            let address = unsafe {
                let buffer = Object::new(&state.program, heap, record.stopped_roots().subject)?;
                let address = buffer.load::<u64>(BUFFER_ADDRESS);
                buffer.store::<u64>(BUFFER_SIZE, 0);
                buffer.store::<u64>(BUFFER_ADDRESS, 0);
                address
            };
            let mut table = state.buffers.0.lock();
            let (_, block) = table.blocks.remove(&(address as usize))?;
            table.total -= block.layout.size();
            Some(block)
        });
        drop(released);
        self.roots_mut().subject = Ref::NULL;
    }
}
