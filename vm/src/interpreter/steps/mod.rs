//! What each kind of cell does. "Translated" in a safety comment is the promise stated on [`Step`](super::Step).

pub(crate) mod arithmetic;
pub(crate) mod arrays;
pub(crate) mod calls;
pub(crate) mod control;
pub(crate) mod objects;
pub(crate) mod statics;
pub(crate) mod threads;

use std::ptr::NonNull;

use gc::raw::Ref;

use super::{Frame, Machine, Slot, Word};
use crate::exception::Throw;
use crate::program::TypeId;
use crate::thread::Thread;

/// An operand that is either a [`Slot`] or an [`Immediate`].
pub(crate) trait Source<T>: Copy + 'static {
    unsafe fn read(self, frame: Frame) -> T;
}

impl<T: Word> Source<T> for Slot {
    #[inline(always)]
    unsafe fn read(self, frame: Frame) -> T {
        // SAFETY: the caller's promise.
        unsafe { frame.get(self) }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Immediate<T>(pub T);

impl<T: Word> Source<T> for Immediate<T> {
    #[inline(always)]
    unsafe fn read(self, _: Frame) -> T {
        self.0
    }
}

/// Refers to something in the VM's state that never moves and lives as long as the code does.
pub(crate) struct Shared<T: ?Sized>(NonNull<T>);

impl<T: ?Sized> Clone for Shared<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: ?Sized> Copy for Shared<T> {}

impl<T: ?Sized> Shared<T> {
    pub(crate) fn new(target: &T) -> Shared<T> {
        Shared(NonNull::from_ref(target))
    }

    #[inline(always)]
    pub(crate) unsafe fn get<'state>(self) -> &'state T {
        // SAFETY: the caller's promise.
        unsafe { self.0.as_ref() }
    }
}

impl Machine<'_, '_> {
    /// The reference in a slot, unless it is null.
    #[inline(always)]
    unsafe fn object(&self, slot: Slot) -> Option<Ref> {
        // SAFETY: the caller's promise.
        Some(unsafe { self.frame.get::<Ref>(slot) }).filter(|object| !object.is_null())
    }

    #[inline(always)]
    unsafe fn type_of(&self, object: Ref) -> TypeId {
        // SAFETY: the caller's promise.
        TypeId::of_shape(unsafe { self.heap.shape_of(object) })
    }
}

impl Thread<'_> {
    /// For a slow path: the object in a slot of the top frame, or a `NullPointerException`.
    unsafe fn operand(&self, slot: Slot) -> Result<crate::object::Object<'_>, Throw> {
        // SAFETY: the caller gives a slot that holds a live reference.
        unsafe { self.object(self.position().frame.get(slot)) }.ok_or_else(Throw::null)
    }
}
