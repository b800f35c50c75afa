//! Steps that order threads: monitors, atomic updates and fences.

use std::sync::atomic::{AtomicU64, Ordering, fence};

use gc::Element;

use super::arrays::check_index;
use super::operands::operand;
use crate::interpreter::cell::{Flow, Machine, Resume, Step};
use crate::ir::Slot;
use crate::program::Offset;
use crate::runtime::{Shared, Stored, Thread, Throw, compare_exchange, monitor};
use bytecode::Type;

#[derive(Clone, Copy)]
pub(crate) struct Lock {
    pub object: Slot,
}

impl Step for Lock {
    #[inline(always)]
    unsafe fn run(&self, machine: &mut Machine) -> Flow {
        // SAFETY: the slot is in this frame and holds a live reference, which the collector keeps current.
        let is_locked =
            unsafe { machine.object(self.object).is_some_and(|it| monitor::try_lock(machine.thread, it)) };
        if is_locked { Flow::Next } else { Flow::Slow }
    }

    unsafe fn slow(&self, thread: &mut Thread) -> Result<Resume, Throw> {
        // SAFETY: the slot is in the top frame and holds a live reference, which the collector keeps current.
        unsafe { monitor::lock(thread, operand(thread, self.object)?.reference()) }.map(|()| Resume::Next)
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Unlock {
    pub object: Slot,
}

impl Step for Unlock {
    #[inline(always)]
    unsafe fn run(&self, machine: &mut Machine) -> Flow {
        // SAFETY: the slot is in this frame and holds a live reference, which the collector keeps current.
        if monitor::try_unlock(machine.thread, unsafe { machine.frame.get(self.object) }) {
            Flow::Next
        } else {
            Flow::Slow
        }
    }

    unsafe fn slow(&self, thread: &mut Thread) -> Result<Resume, Throw> {
        // SAFETY: the slot is in the top frame and holds a live reference, which the collector keeps current.
        monitor::unlock(thread, unsafe { operand(thread, self.object) }?.reference()).map(|()| Resume::Next)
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

/// What picks the place of an exchange.
#[derive(Clone, Copy)]
pub(crate) enum Operands {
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
    pub place: Operands,
}

impl Step for CompareExchange {
    /// For the usual case: a field of 4 or 8 bytes.
    #[inline(always)]
    unsafe fn run(&self, machine: &mut Machine) -> Flow {
        let Operands::Field { object, offset } = self.place else { return Flow::Slow };
        // SAFETY: the object is live and not null, and has a field of this width at the offset. A barrier
        // follows a reference.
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
        // SAFETY: the slots are in the top frame, a field's offset is verified, and an element's index and
        // value are checked first.
        unsafe {
            let (expected, value) = (frame.get(self.expected), frame.get(self.value));
            let (holder, offset) = match self.place {
                Operands::Static(field) => {
                    let address = field.get().as_ptr().cast();
                    frame.set(self.dst, u64::compare_exchange(address, expected, value));
                    return Ok(Resume::Next);
                }
                Operands::Field { object, offset } => (operand(thread, object)?, offset.0 as usize),
                Operands::Element { array, index } => {
                    let (index, array) = (check_index(thread, array, index)?, operand(thread, array)?);
                    if self.ty.is_reference() {
                        array.check_storable(operand(thread, self.value).ok())?;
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
