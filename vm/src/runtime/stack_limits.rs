//! Moving a thread's stack limits under a budget, and giving back the pages of calls that have returned.

use nmt::budget::discard;

use super::frame::Frame;
use super::tables::budget::Purpose;
use super::tables::stack_ration::{FIRST_STEP, LARGEST_STEP, THREAD_SHARE};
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
        let Some(ration) = &self.stack_ration else { return };
        let (guest, native) = (ration.guest.clone(), ration.native.clone());
        let (mut guest_limit, mut native_limit) = (self.stack_limit.as_ptr().addr(), self.native_limit);
        if guest_limit > guest.start + LARGEST_STEP
            && let needed = self.free_stack().as_ptr().addr() + FIRST_STEP
            && guest_limit > needed + LARGEST_STEP
        {
            // SAFETY: the range is in this thread's guest stack, above all of its frames.
            unsafe { discard(needed..guest.end.min(guest_limit + LARGEST_STEP)) };
            guest_limit = needed.max(guest.start);
        }
        let needed = native.end.min((&raw const guest).addr() - FIRST_STEP);
        if needed > native_limit + LARGEST_STEP {
            // SAFETY: the range is in this thread's native stack, further below this frame than the call goes.
            unsafe { discard(native.start.max(native_limit - LARGEST_STEP)..needed) };
            native_limit = needed;
        }
        if (guest_limit, native_limit) != (self.stack_limit.as_ptr().addr(), self.native_limit) {
            self.set_stack_limits(guest_limit, native_limit);
        }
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
