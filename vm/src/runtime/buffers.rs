//! Native buffers: memory under the tag Other, owned by a heap object.
//!
//! A buffer is only released with the world stopped, so a thread that is using one never sees it go.

use std::sync::atomic::{Ordering, fence};

use bytecode::CoreClass;
use gc::raw::Ref;
use gc::{Bytes, Cause};

use super::allocation::allocate;
use super::budget::{self, Purpose};
use super::object::{Data, Object};
use super::tables::buffers::{Block, Table};
use super::thread::Thread;
use super::throw::Throw;
use crate::program::{BUFFER_ADDRESS, BUFFER_SIZE};

/// Dead buffers hardly fill the heap, so they prompt collections of their own, from this total up.
const FIRST_COLLECTION: usize = 64 << 20;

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

pub(crate) fn new_buffer(thread: &mut Thread, Bytes(size): Bytes) -> Result<Ref, Throw> {
    let state = thread.state();
    let mut leave = budget::ask(thread, Purpose::Buffer, size)?;
    reserve_buffer_memory(thread, size)?;
    let made = allocate(thread, state.program.core_type(CoreClass::Buffer), None).and_then(|owner| {
        if size > 0 {
            let block = thread.guest_frame().scope(|| Block::zeroed(size));
            // SAFETY: the block has this size.
            block.iter().for_each(|block| unsafe { leave.touch(block.start.as_ptr(), size) });
            adopt(
                thread,
                owner,
                block.ok_or_else(|| Throw::out_of_memory(format!("Unable to allocate {size} bytes")))?,
            );
        }
        Ok(owner)
    });
    made.inspect_err(|_| state.buffers.0.lock().total -= size)
}

fn adopt(thread: &Thread, owner: Ref, block: Block) {
    let address = block.start.expose_provenance().get();
    // SAFETY: the only caller has just allocated the owner, as a buffer.
    unsafe {
        thread.object(owner).inspect(|owner| {
            owner.store::<u64>(BUFFER_ADDRESS, address as u64);
            fence(Ordering::Release);
            owner.store::<u64>(BUFFER_SIZE, block.layout.size() as u64);
        });
    }
    thread.state().buffers.0.lock().blocks.insert(address, (owner, block));
}

/// Collects first if buffers have piled up: young objects, and then everything.
fn reserve_buffer_memory(thread: &mut Thread, size: usize) -> Result<(), Throw> {
    let state = thread.state();
    let buffers = &state.buffers;
    let limit = state.options.max_buffer_memory.unwrap_or(thread.mutator.heap().max_size()).0;
    let threshold = |table: &Table| table.collect_above.max(FIRST_COLLECTION).min(limit);
    if buffers.reserve(size, threshold) {
        return Ok(());
    }
    thread.mutator.stop_the_world(|world| {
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
pub(crate) unsafe fn free_buffer(thread: &mut Thread, buffer: Ref) {
    let (state, record, heap) = (thread.state(), thread.record(), thread.mutator.base());
    thread.roots_mut().subject = buffer;
    let released = thread.mutator.stop_the_world(|_| {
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
    thread.roots_mut().subject = Ref::NULL;
}
