//! The tables through which virtual calls find their code.

use std::ptr::NonNull;
use std::sync::atomic::AtomicI32;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use crate::program::TypeId;
use crate::runtime::frame::Ip;

/// The targets of one virtual method, by the receiver's type id. All arrays share the last.
/// Each is 0 until its first use. For the interpreter it is then the code's distance from the table, and
/// for compiled code its offset in the code cache.
#[derive(Clone, Copy)]
pub(crate) struct DispatchTable {
    pub targets: NonNull<AtomicI32>,
    pub first: u16,
    pub last_index: u16,
}

// SAFETY: the table is atomics in the code cache, which outlives every thread that runs code.
unsafe impl Send for DispatchTable {}

impl DispatchTable {
    #[inline(always)]
    pub(crate) fn target(&self, receiver: TypeId) -> &AtomicI32 {
        let index = receiver.0.wrapping_sub(self.first.into()).min(self.last_index.into());
        // SAFETY: the table has `last_index + 1` entries.
        unsafe { self.targets.add(index as usize).as_ref() }
    }

    #[inline(always)]
    pub(crate) fn get(&self, receiver: TypeId) -> Option<Ip> {
        let distance = self.target(receiver).load(Acquire);
        (distance != 0).then(|| Ip::new(self.targets.cast()).offset(distance))
    }

    pub(crate) fn set(&self, receiver: TypeId, code: Ip) {
        self.target(receiver).store(code.distance_from(Ip::new(self.targets.cast())), Release);
    }

    pub(super) fn clear(&self) {
        let receivers = (0..=self.last_index).map(|index| TypeId(u32::from(self.first) + u32::from(index)));
        receivers.for_each(|receiver| self.target(receiver).store(0, Relaxed));
    }
}
