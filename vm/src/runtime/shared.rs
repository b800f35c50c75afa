//! Pointers from code to the data that it uses.

use std::ptr::NonNull;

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

    /// # Safety
    /// The runtime that the target belongs to lives during `'state`.
    #[inline(always)]
    pub(crate) unsafe fn get<'state>(self) -> &'state T {
        // SAFETY: the target never moves, and lives as long as its runtime does.
        unsafe { self.0.as_ref() }
    }
}
