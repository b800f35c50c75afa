//! Steps that order threads: monitors, atomic updates and fences.

use std::sync::atomic::{AtomicU64, Ordering, fence};

use gc::Element;

use super::Shared;
use super::arrays::check_index;
use crate::exception::Throw;
use crate::interpreter::{Flow, Machine, Resume, Slot, Step, Stored, compare_exchange};
use crate::program::Offset;
use crate::thread::Thread;
use bytecode::Type;

#[derive(Clone, Copy)]
pub(crate) struct Lock {
    pub object: Slot,
}

impl Step for Lock {
    #[inline(always)]
    unsafe fn run(&self, machine: &mut Machine) -> Flow {
        // SAFETY: translated.
        let is_locked = unsafe { machine.object(self.object).is_some_and(|it| machine.thread.try_lock(it)) };
        if is_locked { Flow::Next } else { Flow::Slow }
    }

    unsafe fn slow(&self, thread: &mut Thread) -> Result<Resume, Throw> {
        // SAFETY: translated.
        unsafe { thread.lock(thread.operand(self.object)?.reference()) }.map(|()| Resume::Next)
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Unlock {
    pub object: Slot,
}

impl Step for Unlock {
    #[inline(always)]
    unsafe fn run(&self, machine: &mut Machine) -> Flow {
        // SAFETY: translated.
        if machine.thread.try_unlock(unsafe { machine.frame.get(self.object) }) {
            Flow::Next
        } else {
            Flow::Slow
        }
    }

    unsafe fn slow(&self, thread: &mut Thread) -> Result<Resume, Throw> {
        // SAFETY: translated.
        thread.unlock(unsafe { thread.operand(self.object) }?.reference()).map(|()| Resume::Next)
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Fence {
    pub ordering: Ordering,
}

impl Step for Fence {
    #[inline(always)]
    unsafe fn run(&self, _: &mut Machine) -> Flow {
        match self.ordering {
            Ordering::Acquire => fence(Ordering::Acquire),
            Ordering::Release => fence(Ordering::Release),
            _ => fence(Ordering::SeqCst),
        }
        Flow::Next
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Place {
    Field { object: Slot, offset: Offset },
    Element { array: Slot, index: Slot },
    Static(Shared<AtomicU64>),
}

#[derive(Clone, Copy)]
pub(crate) struct CompareExchange {
    pub dst: Slot,
    pub expected: Slot,
    pub value: Slot,
    pub ty: Type,
    pub width: Element,
    pub place: Place,
}

impl Step for CompareExchange {
    /// For the usual case: a field of 4 or 8 bytes.
    #[inline(always)]
    unsafe fn run(&self, machine: &mut Machine) -> Flow {
        let Place::Field { object, offset } = self.place else { return Flow::Slow };
        // SAFETY: translated.
        unsafe {
            let Some(holder) = machine.object(object) else { return Flow::Slow };
            let place = machine.heap.address(holder).add(offset.0 as usize);
            let (expected, value) = (machine.frame.get(self.expected), machine.frame.get(self.value));
            let held = match self.width {
                Element::Bytes4 | Element::Reference => u32::compare_exchange(place, expected, value),
                Element::Bytes8 => u64::compare_exchange(place, expected, value),
                Element::Bytes1 | Element::Bytes2 => return Flow::Slow,
            };
            if self.width == Element::Reference {
                machine.thread.mutator.write_barrier(holder, place.cast());
            }
            machine.frame.set(self.dst, held);
        }
        Flow::Next
    }

    unsafe fn slow(&self, thread: &mut Thread) -> Result<Resume, Throw> {
        let frame = thread.position().frame;
        // SAFETY: translated, and an element's index and value are checked first.
        unsafe {
            let (expected, value) = (frame.get(self.expected), frame.get(self.value));
            let (holder, offset) = match self.place {
                Place::Static(field) => {
                    let address = field.get().as_ptr().cast();
                    frame.set(self.dst, u64::compare_exchange(address, expected, value));
                    return Ok(Resume::Next);
                }
                Place::Field { object, offset } => (thread.operand(object)?, offset.0 as usize),
                Place::Element { array, index } => {
                    let (index, array) = (check_index(thread, array, index)?, thread.operand(array)?);
                    if self.ty.is_reference() {
                        array.check_storable(thread.operand(self.value).ok())?;
                    }
                    (array, self.width.elements_offset() + index * self.width.size().0)
                }
            };
            let place = holder.address().add(offset);
            frame.set(self.dst, compare_exchange(self.ty, place, expected, value));
            if self.ty.is_reference() {
                thread.mutator.write_barrier(holder.reference(), place.cast());
            }
        }
        Ok(Resume::Next)
    }
}
