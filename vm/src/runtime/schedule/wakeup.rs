//! Settles who makes a virtual thread ready when it is woken while it falls asleep.
//!
//! The thread calls `clear`, looks for a reason to go on, and pauses. Its carrier saves its frames and then calls
//! `fall_asleep`. A waker gives the reason and then calls `rouse`. Exactly one of the last two makes it ready.

use std::sync::atomic::Ordering::{AcqRel, Acquire};

use super::sync::AtomicU32;

const AWAKE: u32 = 0;
const ROUSED: u32 = 1;
/// Added to the number of the stack that the thread needs in order to go on.
const ASLEEP: u32 = 2;

#[derive(Default)]
pub(crate) struct Wakeup(AtomicU32);

impl Wakeup {
    pub(crate) fn clear(&self) {
        self.0.swap(AWAKE, AcqRel);
    }

    /// False if the thread has been roused since `clear`, and the caller must make it ready.
    pub(crate) fn fall_asleep(&self, stack: u16) -> bool {
        self.0.compare_exchange(AWAKE, ASLEEP + u32::from(stack), AcqRel, Acquire).is_ok()
    }

    /// The thread's stack, if the caller must make it ready.
    pub(crate) fn rouse(&self) -> Option<u16> {
        self.0.swap(ROUSED, AcqRel).checked_sub(ASLEEP).map(|stack| stack as u16)
    }
}
