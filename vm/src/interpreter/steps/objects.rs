//! Steps that allocate objects, use their fields and test their types.

use std::marker::PhantomData;

use gc::Bytes;

use super::operands::operand;
use crate::interpreter::cell::{Flow, Machine, Resume, Step};
use crate::ir::Slot;
use crate::program::{Offset, TypeId};
use crate::runtime::{Shared, Stored, Thread, Throw, allocation};

#[derive(Clone, Copy)]
pub(crate) struct New {
    pub dst: Slot,
    pub class: TypeId,
    pub size: u32,
}

impl Step for New {
    #[inline(always)]
    unsafe fn run(&self, machine: &mut Machine) -> Flow {
        // SAFETY: the size is that of the class's layout, and the slot is in this frame.
        unsafe {
            let bumped =
                machine.thread.mutator.try_allocate_instance(self.class.shape(), Bytes(self.size as usize));
            let Some(object) = bumped else { return Flow::Slow };
            machine.frame.set(self.dst, object);
        }
        Flow::Next
    }

    unsafe fn slow(&self, thread: &mut Thread) -> Result<Resume, Throw> {
        let object = allocation::allocate(thread, self.class, None)?;
        // SAFETY: the slot is in the top frame, and no safepoint has passed since the object was made.
        unsafe { thread.position().frame.set(self.dst, object) };
        Ok(Resume::Next)
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Get<T> {
    pub dst: Slot,
    pub object: Slot,
    pub offset: Offset,
    pub ty: PhantomData<T>,
}

impl<T: Stored> Step for Get<T> {
    #[inline(always)]
    unsafe fn run(&self, machine: &mut Machine) -> Flow {
        // SAFETY: the object is live and not null, and the verifier has shown that its class has a `T` at
        // this offset.
        unsafe {
            let Some(object) = machine.object(self.object) else { return Flow::Slow };
            machine.frame.set(self.dst, T::load(machine.heap.address(object).add(self.offset.0 as usize)));
        }
        Flow::Next
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Put<T, const REFERENCE: bool> {
    pub object: Slot,
    pub value: Slot,
    pub offset: Offset,
    pub ty: PhantomData<T>,
}

impl<T: Stored, const REFERENCE: bool> Step for Put<T, REFERENCE> {
    #[inline(always)]
    unsafe fn run(&self, machine: &mut Machine) -> Flow {
        // SAFETY: the object is live and not null, and the verifier has shown that the value fits the field
        // at this offset.
        unsafe {
            let Some(object) = machine.object(self.object) else { return Flow::Slow };
            let place = machine.heap.address(object).add(self.offset.0 as usize);
            T::store(place, machine.frame.get(self.value));
            if REFERENCE {
                machine.thread.mutator.write_barrier(object, place.cast());
            }
        }
        Flow::Next
    }
}

#[derive(Clone, Copy)]
pub(crate) struct NullCheck {
    pub object: Slot,
}

impl Step for NullCheck {
    #[inline(always)]
    unsafe fn run(&self, machine: &mut Machine) -> Flow {
        // SAFETY: the slot is in this frame and holds a live reference, which the collector keeps current.
        if unsafe { machine.object(self.object) }.is_some() { Flow::Next } else { Flow::Slow }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct TypeOf {
    pub dst: Slot,
    pub object: Slot,
}

impl Step for TypeOf {
    #[inline(always)]
    unsafe fn run(&self, machine: &mut Machine) -> Flow {
        // SAFETY: the slot is in this frame and holds a live reference, which the collector keeps current.
        unsafe {
            let Some(object) = machine.object(self.object) else { return Flow::Slow };
            machine.frame.set(self.dst, u64::from(machine.type_of(object).0));
        }
        Flow::Next
    }
}

/// Membership of a type's subtypes.
pub(crate) trait TypeTest: Copy + 'static {
    unsafe fn accepts(self, id: TypeId) -> bool;
    fn tested(self) -> TypeId;
}

/// A class and its descendants, which have consecutive ids.
#[derive(Clone, Copy)]
pub(crate) struct InRange {
    pub first: u16,
    pub count: u16,
}

impl TypeTest for InRange {
    #[inline(always)]
    unsafe fn accepts(self, id: TypeId) -> bool {
        id.0.wrapping_sub(self.first.into()) < self.count.into()
    }

    fn tested(self) -> TypeId {
        TypeId(self.first.into())
    }
}

#[derive(Clone, Copy)]
pub(crate) struct InSet {
    pub words: Shared<[u64]>,
    pub tested: TypeId,
}

/// # Safety
/// `words` are those of a `TypeSet` of this program.
#[inline(always)]
pub(super) unsafe fn is_in_set(words: *const u64, id: TypeId) -> bool {
    // SAFETY: a set has a bit for every id.
    unsafe { words.add(id.index() / 64).read() >> (id.0 % 64) & 1 == 1 }
}

impl TypeTest for InSet {
    #[inline(always)]
    unsafe fn accepts(self, id: TypeId) -> bool {
        // SAFETY: the set belongs to this program, and so has a bit for each of its types.
        unsafe { is_in_set(self.words.get().as_ptr(), id) }
    }

    fn tested(self) -> TypeId {
        self.tested
    }
}

#[derive(Clone, Copy)]
pub(crate) struct InstanceOf<T> {
    pub dst: Slot,
    pub object: Slot,
    pub test: T,
}

impl<T: TypeTest> Step for InstanceOf<T> {
    #[inline(always)]
    unsafe fn run(&self, machine: &mut Machine) -> Flow {
        // SAFETY: the slot is in this frame and holds a live reference, which the collector keeps current.
        unsafe {
            let is_instance =
                machine.object(self.object).is_some_and(|it| self.test.accepts(machine.type_of(it)));
            machine.frame.set(self.dst, u64::from(is_instance));
        }
        Flow::Next
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Cast<T> {
    pub object: Slot,
    pub test: T,
}

impl<T: TypeTest> Step for Cast<T> {
    #[inline(always)]
    unsafe fn run(&self, machine: &mut Machine) -> Flow {
        // SAFETY: the slot is in this frame and holds a live reference, which the collector keeps current.
        unsafe {
            let passes = machine.object(self.object).is_none_or(|it| self.test.accepts(machine.type_of(it)));
            if passes { Flow::Next } else { Flow::Slow }
        }
    }

    unsafe fn slow(&self, thread: &mut Thread) -> Result<Resume, Throw> {
        // SAFETY: the slot is in the top frame and holds a live reference, which the collector keeps current.
        let actual = unsafe { operand(thread, self.object) }?.type_id();
        Err(Throw::cast(&thread.state().program, actual, self.test.tested()))
    }
}

/// Stands in for the dispatch of an interface call that has only one target.
#[derive(Clone, Copy)]
pub(crate) struct CheckInterface {
    pub object: Slot,
    pub test: InSet,
}

impl Step for CheckInterface {
    #[inline(always)]
    unsafe fn run(&self, machine: &mut Machine) -> Flow {
        // SAFETY: the slot is in this frame and holds a live reference, which the collector keeps current.
        let passes =
            unsafe { machine.object(self.object).is_some_and(|it| self.test.accepts(machine.type_of(it))) };
        if passes { Flow::Next } else { Flow::Slow }
    }

    unsafe fn slow(&self, thread: &mut Thread) -> Result<Resume, Throw> {
        // SAFETY: the slot is in the top frame and holds a live reference, which the collector keeps current.
        let actual = unsafe { operand(thread, self.object) }?.type_id();
        Err(Throw::not_implemented(&thread.state().program, actual, self.test.tested))
    }
}
