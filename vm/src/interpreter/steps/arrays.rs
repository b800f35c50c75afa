//! Steps that allocate arrays and use their elements.

use std::marker::PhantomData;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::Acquire;

use gc::Bytes;
use gc::raw::Ref;

use super::objects::is_in_set;
use super::operands::Source;
use super::operands::operand;
use crate::interpreter::cell::{Flow, Machine, Resume, Step};
use crate::ir::Slot;
use crate::program::TypeId;
use crate::runtime::{Shared, Stored, Thread, Throw, allocation};

impl Machine<'_, '_> {
    /// An array and the address of one of its elements, unless it is null or too short.
    #[inline(always)]
    unsafe fn element<T: Stored>(&self, array: Slot, index: impl Source<i32>) -> Option<(Ref, *mut u8)> {
        // SAFETY: the caller gives an array of `T`. A negative index is taken as a huge one.
        unsafe {
            let (array, index) = (self.object(array)?, index.read(self.frame) as u32);
            (index < self.heap.array_length(array))
                .then(|| (array, self.heap.address(array).add(T::ELEMENTS + index as usize * size_of::<T>())))
        }
    }
}

/// Throws whatever made [`Machine::element`] fail, if it did.
pub(super) unsafe fn check_index(
    thread: &Thread,
    array: Slot,
    index: impl Source<i32>,
) -> Result<usize, Throw> {
    // SAFETY: the slots are in the top frame, and hold a live array or null, and an `int`.
    let (array, index) = unsafe { (operand(thread, array)?, index.read(thread.position().frame)) };
    let length = array.length().unwrap_or(0);
    usize::try_from(index).ok().filter(|&index| index < length).ok_or_else(|| Throw::index(index, length))
}

#[derive(Clone, Copy)]
pub(crate) struct NewArray<T> {
    pub dst: Slot,
    pub length: Slot,
    pub array: TypeId,
    pub ty: PhantomData<T>,
}

impl<T: Stored> Step for NewArray<T> {
    #[inline(always)]
    unsafe fn run(&self, machine: &mut Machine) -> Flow {
        // SAFETY: the array's elements are as wide as `T`, so this is its size, and the slots are in this
        // frame.
        unsafe {
            let Ok(length) = u32::try_from(machine.frame.get::<i32>(self.length)) else { return Flow::Slow };
            let size = Bytes((T::ELEMENTS + length as usize * size_of::<T>() + 7) & !7);
            let bumped = machine.thread.mutator.try_allocate_array(self.array.shape(), size, length);
            let Some(array) = bumped else { return Flow::Slow };
            machine.frame.set(self.dst, array);
        }
        Flow::Next
    }

    unsafe fn slow(&self, thread: &mut Thread) -> Result<Resume, Throw> {
        let frame = thread.position().frame;
        // SAFETY: the slots are in the top frame, and no safepoint passes between making the array and
        // storing it.
        unsafe {
            frame.set(self.dst, allocation::allocate(thread, self.array, Some(frame.get(self.length)))?)
        };
        Ok(Resume::Next)
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Length {
    pub dst: Slot,
    pub array: Slot,
}

impl Step for Length {
    #[inline(always)]
    unsafe fn run(&self, machine: &mut Machine) -> Flow {
        // SAFETY: the slots are in this frame, and the verifier has shown that the live reference is to an
        // array.
        unsafe {
            let Some(array) = machine.object(self.array) else { return Flow::Slow };
            machine.frame.set(self.dst, u64::from(machine.heap.array_length(array)));
        }
        Flow::Next
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Load<T, I> {
    pub dst: Slot,
    pub array: Slot,
    pub index: I,
    pub ty: PhantomData<T>,
}

impl<T: Stored, I: Source<i32>> Step for Load<T, I> {
    #[inline(always)]
    unsafe fn run(&self, machine: &mut Machine) -> Flow {
        // SAFETY: the verifier has shown that the array holds `T`, and `element` gives a place only within
        // its bounds.
        unsafe {
            let Some((_, place)) = machine.element::<T>(self.array, self.index) else { return Flow::Slow };
            machine.frame.set(self.dst, T::load(place));
        }
        Flow::Next
    }

    unsafe fn slow(&self, thread: &mut Thread) -> Result<Resume, Throw> {
        // SAFETY: the slots are in the top frame, and hold a live array or null, and an `int`.
        unsafe { check_index(thread, self.array, self.index) }.map(|_| Resume::Retry)
    }
}

/// With `REFERENCE`, for a value that is known to fit the array.
#[derive(Clone, Copy)]
pub(crate) struct Store<T, I, const REFERENCE: bool> {
    pub array: Slot,
    pub value: Slot,
    pub index: I,
    pub ty: PhantomData<T>,
}

impl<T: Stored, I: Source<i32>, const REFERENCE: bool> Step for Store<T, I, REFERENCE> {
    #[inline(always)]
    unsafe fn run(&self, machine: &mut Machine) -> Flow {
        // SAFETY: the value fits the array, `element` gives a place only within its bounds, and a barrier
        // follows a reference.
        unsafe {
            let Some((array, place)) = machine.element::<T>(self.array, self.index) else {
                return Flow::Slow;
            };
            T::store(place, machine.frame.get(self.value));
            if REFERENCE {
                machine.thread.mutator.write_barrier(array, place.cast());
            }
        }
        Flow::Next
    }

    unsafe fn slow(&self, thread: &mut Thread) -> Result<Resume, Throw> {
        // SAFETY: the slots are in the top frame, and hold a live array or null, and an `int`.
        unsafe { check_index(thread, self.array, self.index) }.map(|_| Resume::Retry)
    }
}

/// Stores a reference after testing it against the array's own element type.
#[derive(Clone, Copy)]
pub(crate) struct CheckedStore {
    pub store: Store<u32, Slot, true>,
    /// [`Types::storable`](crate::program::Types::storable).
    pub storable: Shared<[AtomicPtr<u64>]>,
}

impl Step for CheckedStore {
    #[inline(always)]
    unsafe fn run(&self, machine: &mut Machine) -> Flow {
        // SAFETY: the slots hold live references. The table has an entry for every type, which is null or a
        // type set.
        unsafe {
            if let (Some(array), Some(value)) =
                (machine.object(self.store.array), machine.object(self.store.value))
            {
                let accepted =
                    self.storable.get().get_unchecked(machine.type_of(array).index()).load(Acquire);
                if accepted.is_null() || !is_in_set(accepted, machine.type_of(value)) {
                    return Flow::Slow;
                }
            }
            self.store.run(machine)
        }
    }

    unsafe fn slow(&self, thread: &mut Thread) -> Result<Resume, Throw> {
        // SAFETY: the slots are in the top frame, and hold live references and an `int`.
        let (array, value) = unsafe {
            check_index(thread, self.store.array, self.store.index)?;
            (operand(thread, self.store.array)?, operand(thread, self.store.value).ok())
        };
        array.check_storable(value).map(|()| Resume::Retry)
    }
}
