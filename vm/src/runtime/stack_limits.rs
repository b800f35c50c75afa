//! Moving a thread's stack limits under a budget, and giving back the pages of calls that have returned.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use nmt::budget::discard;

use super::budget::ask_without_collecting;
use super::frame::Frame;
use super::tables::budget::{Leave, Purpose};
use super::tables::stack_ration::{FIRST_PAUSE, FIRST_STEP, LARGEST_STEP, THREAD_SHARE};
use super::thread::Thread;

/// A thread that never blocks looks at its stacks after this many slow allocations.
const ALLOCATIONS_PER_LOOK: u32 = 4096;

impl Thread<'_> {
    /// The addresses that the guest and the native limit can never pass.
    pub(crate) fn last_stack_limits(&self) -> (usize, usize) {
        let now = (self.stack_limit.as_ptr().addr(), self.native_limit);
        self.stack_ration.as_ref().map_or(now, |ration| (ration.guest.end, ration.native.start))
    }

    pub(super) fn set_stack_limits(&mut self, guest: usize, native: usize) {
        let Some(ration) = &self.stack_ration else { return };
        self.count_stacks_as(THREAD_SHARE + (guest - ration.guest.start) + (ration.native.end - native));
        self.stack_limit = Frame::new(self.stack_base.as_ptr().with_addr(guest));
        self.native_limit = native;
    }

    pub(super) fn count_stacks_as(&mut self, bytes: usize) {
        if let (Some(budget), Some(ration)) = (&self.state().budget, &mut self.stack_ration) {
            budget.recount(Purpose::Stack, std::mem::replace(&mut ration.counted, bytes), bytes);
        }
    }

    /// Draws in each limit that is far from the frames in use. The thread is where it could reach a safepoint.
    #[inline]
    pub(super) fn shrink_stacks(&mut self) {
        if self.stack_growth() > LARGEST_STEP {
            let in_use = (&raw const self).addr()..self.free_stack().as_ptr().addr();
            // SAFETY: the guest frames end there, and the calls from here go less far than a first step.
            unsafe { self.draw_limits_in(in_use, LARGEST_STEP) };
        }
    }

    /// Gives back what a tenant of a shared stack has left there, unless that is little.
    ///
    /// # Safety
    /// No thread is using the stack.
    pub(super) unsafe fn vacate_stacks(&mut self) {
        if self.stack_growth() > LARGEST_STEP {
            let middle = self.stack_base.as_ptr().addr();
            // SAFETY: the caller's word.
            unsafe { self.draw_limits_in(middle..middle, 0) };
        }
    }

    /// Moves a shared stack's limits beyond the frames that a tenant is about to get back. They were asked for
    /// once, and a thread that has woken must be able to go on.
    pub(super) fn admit_frames(&mut self, Range { start: low, end: high }: Range<usize>) {
        let Some(ration) = self.stack_ration.as_ref().filter(|_| low < high) else { return };
        let guest = ration.guest.end.min(high + FIRST_STEP / 2).max(self.stack_limit.as_ptr().addr());
        let native = ration.native.start.max(low - FIRST_STEP / 2).min(self.native_limit);
        self.set_stack_limits(guest, native);
    }

    /// How far the two limits have moved from where they began.
    #[inline]
    fn stack_growth(&self) -> usize {
        self.stack_ration.as_ref().map_or(0, |ration| ration.counted.saturating_sub(THREAD_SHARE))
    }

    /// # Safety
    /// No native frame lies a first step below `in_use`, and no guest frame above it.
    unsafe fn draw_limits_in(&mut self, in_use: Range<usize>, slack: usize) {
        let Some(ration) = &self.stack_ration else { return };
        let (guest, native) = (ration.guest.clone(), ration.native.clone());
        let (mut guest_limit, mut native_limit) = (self.stack_limit.as_ptr().addr(), self.native_limit);
        let needed = guest.start.max(in_use.end + FIRST_STEP);
        if guest_limit > needed + slack {
            // SAFETY: the range is in the guest stack, above all of its frames.
            unsafe { discard(needed..guest.end.min(guest_limit + LARGEST_STEP)) };
            guest_limit = needed;
        }
        let needed = native.end.min(in_use.start - FIRST_STEP);
        if needed > native_limit + slack {
            // SAFETY: the range is in the native stack, below all of its frames.
            unsafe { discard(native.start.max(native_limit - LARGEST_STEP)..needed) };
            native_limit = needed;
        }
        self.set_stack_limits(guest_limit, native_limit);
    }

    /// The bytes that a virtual thread must ask for before it pauses here, for the copy of its frames.
    pub(super) fn unasked_pause(&mut self) -> Option<usize> {
        self.handover.filter(|_| self.state().is_limited())?;
        self.keep_for_pause(Leave::default());
        let size = self.free_stack().as_ptr().addr() - (&raw const self).addr();
        let room = match self.roots().saved_room() {
            0 if self.stack_ration.is_some() => FIRST_PAUSE,
            room => room,
        };
        (size > room).then_some(size)
    }

    /// Keeps the room set aside until the carrier has copied the frames.
    pub(super) fn keep_for_pause(&mut self, leave: Leave) {
        if let Some(handover) = self.handover {
            // SAFETY: the carrier waits until this turn ends.
            unsafe { (*handover.as_ptr()).leave = leave };
        }
    }

    /// A virtual thread that is told to yield cannot be refused memory, so without any it runs on.
    #[cold]
    pub(super) fn has_room_to_yield(&mut self) -> bool {
        let Some(size) = self.unasked_pause() else { return true };
        let leave = ask_without_collecting(self.state(), &self.vm.heap, size);
        self.record.must_yield.store(false, Relaxed);
        leave.map(|leave| self.keep_for_pause(leave)).is_some()
    }

    #[inline]
    pub(super) fn shrink_stacks_now_and_then(&mut self) {
        let Some(ration) = &mut self.stack_ration else { return };
        ration.slow_allocations = (ration.slow_allocations + 1) % ALLOCATIONS_PER_LOOK;
        if ration.slow_allocations == 0 {
            self.shrink_stacks();
        }
    }
}
