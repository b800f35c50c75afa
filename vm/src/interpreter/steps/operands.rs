//! How steps read their operands.

use gc::raw::Ref;

use crate::interpreter::cell::Machine;
use crate::ir::Slot;
use crate::program::TypeId;
use crate::runtime::{Frame, Object, Thread, Throw, Word};

/// An operand that is either a [`Slot`] or an [`Immediate`].
pub(crate) trait Source<T>: Copy + 'static {
    unsafe fn read(self, frame: Frame) -> T;
}

impl<T: Word> Source<T> for Slot {
    #[inline(always)]
    unsafe fn read(self, frame: Frame) -> T {
        // SAFETY: a step names only slots that are inside its frame.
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

impl Machine<'_, '_> {
    /// The reference in a slot, unless it is null.
    #[inline(always)]
    pub(super) unsafe fn object(&self, slot: Slot) -> Option<Ref> {
        // SAFETY: the slot is in this frame and holds a live reference, which the collector keeps current.
        Some(unsafe { self.frame.get::<Ref>(slot) }).filter(|object| !object.is_null())
    }

    #[inline(always)]
    pub(super) unsafe fn type_of(&self, object: Ref) -> TypeId {
        // SAFETY: the object is live and not null, so it has a header.
        TypeId::of_shape(unsafe { self.heap.shape_of(object) })
    }
}

/// For a slow path: the object in a slot of the top frame, or a `NullPointerException`.
///
/// # Safety
/// The slot holds a live reference.
pub(super) unsafe fn operand<'t>(thread: &'t Thread, slot: Slot) -> Result<Object<'t>, Throw> {
    // SAFETY: the slot is in the top frame, whose live references the collector keeps current.
    unsafe { thread.object(thread.position().frame.get(slot)) }.ok_or_else(Throw::null)
}
