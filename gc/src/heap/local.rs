//! The state that a thread hands over to collections.

use super::tlab::Tlab;
use crate::object::Ref;
use std::cell::UnsafeCell;

/// The part of a thread's state that collections use.
pub(crate) struct Local {
    pub(crate) tlab: Tlab,
    pub(crate) handles: Vec<Ref>,
}

/// Belongs to its thread while that is running, and otherwise to whoever has stopped the world.
#[repr(align(128))]
pub(crate) struct SharedLocal(UnsafeCell<Local>);

// SAFETY: the state has one user at a time: its thread while that runs, or else the thread that has stopped
// the world. Each handover goes through the safepoint's lock, which orders their accesses.
unsafe impl Sync for SharedLocal {}

impl SharedLocal {
    pub(crate) fn new(tlab: Tlab) -> SharedLocal {
        SharedLocal(UnsafeCell::new(Local { tlab, handles: Vec::new() }))
    }

    #[inline(always)]
    pub(crate) fn get(&self) -> *mut Local {
        self.0.get()
    }
}
