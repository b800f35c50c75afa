//! Steps that order threads: monitors, atomic updates and fences.

use std::sync::atomic::{AtomicU64, Ordering, fence};

use super::Shared;
use super::arrays::check_index;
use crate::bytecode::Type;
use crate::exception::Throw;
use crate::interpreter::{Flow, Machine, Resume, Slot, Step, Stored, compare_exchange};
use crate::program::{Offset, width_of};
use crate::thread::Thread;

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
    pub place: Place,
}

impl Step for CompareExchange {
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
                    let width = width_of(self.ty);
                    (array, width.elements_offset() + index * width.size().0)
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
