//! Allocation for built-ins, and for guest code when its own bump of the TLAB does not fit.

use bytecode::{CoreClass, Type};
use gc::OutOfMemory;
use gc::raw::Ref;
use smallvec::SmallVec;

use super::budget;
use super::object::Data;
use super::shortage::{Wanted, is_heap_short_by_budget};
use super::thread::Thread;
use super::throw::Throw;
use crate::program::{Program, TypeId};

pub(super) const HEAP_FULL: &str = "Java heap space";

/// A zeroed instance, or an array if there is a length. This is a safepoint.
#[inline]
pub(crate) fn allocate(thread: &mut Thread, ty: TypeId, length: Option<i32>) -> Result<Ref, Throw> {
    bump(thread, ty, length).map_or_else(|| allocate_slowly(thread, ty, length), Ok)
}

/// The same if it fits in the TLAB, which is no safepoint.
#[inline(always)]
pub(super) fn bump(thread: &mut Thread, ty: TypeId, length: Option<i32>) -> Option<Ref> {
    let Program { layout, types, .. } = &thread.state().program;
    match (layout.elements[ty.index()], length, types.get(ty).as_class()) {
        // SAFETY: the shape is an array's, and this is its size for that length.
        (Some(element), Some(length @ 0..), _) => unsafe {
            thread.mutator.try_allocate_array(ty.shape(), element.array_size(length as u32), length as u32)
        },
        // SAFETY: the shape is the class's, and this is its size.
        (_, None, Some(class)) => unsafe {
            thread.mutator.try_allocate_instance(ty.shape(), layout.instance_size(class))
        },
        _ => None,
    }
}

fn allocate_slowly(thread: &mut Thread, ty: TypeId, length: Option<i32>) -> Result<Ref, Throw> {
    let length = length.map(|length| {
        u32::try_from(length)
            .map_err(|_| Throw::new(CoreClass::NegativeArraySizeException, length.to_string()))
    });
    let length = length.transpose()?;
    thread.shrink_stacks_now_and_then();
    let size = match ask_heap(thread, ty, length) {
        Ok(object) => return Ok(object),
        Err(refusal) => refusal.size.0,
    };
    if !is_heap_short_by_budget(thread.vm(), size) {
        thread.vm().observer.memory_exhausted(thread, HEAP_FULL);
        return thread.check_halt().and(Err(Throw::HeapFull));
    }
    if budget::await_room_for_heap(thread)?
        && let Ok(object) = ask_heap(thread, ty, length)
    {
        return Ok(object);
    }
    Err(budget::refuse(thread, Wanted::Heap, size))
}

#[inline(always)]
fn ask_heap(thread: &mut Thread, ty: TypeId, length: Option<u32>) -> Result<Ref, OutOfMemory> {
    let allocated = match length {
        None => thread.mutator.allocate_instance(ty.shape()),
        Some(length) => thread.mutator.allocate_array(ty.shape(), length),
    };
    let events = Some(thread.mutator.take_events()).filter(|events| events.len() > 0);
    if let Some(events) = events.map(SmallVec::<[_; 3]>::from_iter) {
        allocated.iter().for_each(|&object| thread.note_object(object, &events));
        thread.vm().observer.allocated(thread, &events);
    }
    allocated
}

/// An array of primitives, which `fill` writes.
pub(crate) fn new_data(
    thread: &mut Thread,
    element: Type,
    length: usize,
    fill: impl FnOnce(&Thread, Data),
) -> Result<Ref, Throw> {
    let length =
        i32::try_from(length).map_err(|_| Throw::out_of_memory("Requested array size exceeds VM limit"))?;
    let array =
        allocate(thread, thread.state().program.types.id(Type { dimensions: 1, ..element }), Some(length))?;
    // SAFETY: it has just been allocated.
    fill(thread, unsafe { thread.object(array) }.and_then(|array| array.data()).unwrap_or_default());
    Ok(array)
}
