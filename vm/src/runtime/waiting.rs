//! How a thread waits for another. A platform thread sleeps in the kernel, and a virtual one gives up its carrier.

use std::ptr::NonNull;
use std::sync::Arc;
use std::time::Instant;

use nmt::Tag;

use super::record::{Record, Waiters};
use super::schedule::TurnEnding;
use super::signal::{Deadline, Flags, Status};
use super::stack::switch;
use super::stack_growth::ask_for_pause;
use super::thread::{Handover, Thread};
use super::throw::Throw;

impl<'s> Thread<'s> {
    /// Sleeps until `take` finds something in this thread's flags, or the deadline passes.
    #[inline(always)]
    pub(crate) fn await_signal(
        &mut self,
        status: Status,
        deadline: Deadline,
        mut take: impl FnMut(&mut Flags) -> bool,
    ) -> Result<bool, Throw> {
        let wait = if self.handover.is_some() { Self::pause_for_signal } else { Self::block_for_signal };
        if self.record.signal.with(&mut take) { Ok(true) } else { wait(self, status, deadline, &mut take) }
    }

    #[inline(never)]
    fn block_for_signal(
        &mut self,
        status: Status,
        deadline: Deadline,
        take: &mut dyn FnMut(&mut Flags) -> bool,
    ) -> Result<bool, Throw> {
        let signal = &self.record.signal;
        self.block(status, || signal.wait(deadline, take))
    }

    fn pause_for_signal(
        &mut self,
        status: Status,
        deadline: Deadline,
        take: &mut dyn FnMut(&mut Flags) -> bool,
    ) -> Result<bool, Throw> {
        let (record, scheduler) = (self.record, self.state().threads.scheduler());
        let timer = deadline.0.map(|due| (due, record.id.0));
        timer.inspect(|&timer| scheduler.add_timer(timer, record));
        record.set_status(status);
        let is_taken = loop {
            record.wakeup.clear();
            let is_taken = record.signal.with(&mut *take);
            if is_taken || deadline.0.is_some_and(|due| due <= Instant::now()) {
                break is_taken;
            }
            self.pause(TurnEnding::Asleep);
        };
        record.set_status(Status::Running);
        timer.inspect(|&timer| scheduler.cancel_timer(timer));
        self.check_halt().map(|()| is_taken)
    }

    /// Sleeps until `is_done`. Whoever makes it so nudges the waiters afterwards.
    pub(crate) fn await_change(
        &mut self,
        status: Status,
        waiters: &Waiters,
        mut is_done: impl FnMut() -> bool,
    ) -> Result<(), Throw> {
        while !is_done() {
            ask_for_pause(self)?;
            Tag::SYNCHRONIZATION.scope(|| waiters.0.lock().push(self.record.clone()));
            if !is_done() {
                self.await_signal(status, Deadline::NEVER, |flags| std::mem::take(&mut flags.nudged))?;
            }
        }
        Ok(())
    }

    /// Lets other threads run first.
    pub(crate) fn offer_processor(&mut self) -> Result<(), Throw> {
        if self.handover.is_none() {
            return self.block(Status::Running, std::thread::yield_now);
        }
        self.pause(TurnEnding::Ready);
        self.check_halt()
    }

    /// Ends a virtual thread's turn, and returns at its next. Any number of safepoints may lie between.
    #[inline(never)]
    pub(super) fn pause(&mut self, ending: TurnEnding) {
        let handover = self.handover.expect("only a virtual thread pauses").as_ptr();
        // The other tenants of the stack use this very `Thread`, and differ only in these.
        let (record, running_initializers) = (self.record, self.running_initializers);
        // SAFETY: the carrier waits for this switch, and the one that switches back has put these frames in place
        // and passes a handover of its own. The mutator is moved out and another moved in, with no use between.
        unsafe {
            self.fill_in(&mut *handover, ending);
            let (low, changes) = (&raw mut (*handover).low, std::ptr::from_mut(self).cast());
            let handover = switch(std::ptr::null_mut(), low, (*handover).carrier, changes).cast::<Handover>();
            self.take_over(handover, record, running_initializers);
        }
    }

    /// Begins a turn with a `Thread` that any tenant of the stack may have used last.
    ///
    /// # Safety
    /// The carrier waits with this handover, and the thread's own mutator has been moved out.
    #[inline(never)]
    pub(super) unsafe fn take_over(
        &mut self,
        handover: *mut Handover,
        record: &'s Arc<Record>,
        initializers: u32,
    ) {
        // SAFETY: the handover is this turn's, and nothing is lost by overwriting a mutator that is gone.
        unsafe { (&raw mut self.mutator).write((*handover).mutator.take().expect("the carrier lends it")) };
        (self.record, self.running_initializers, self.handover) =
            (record, initializers, NonNull::new(handover));
    }

    /// Like the last, it is not inlined, to keep the frame of `pause` small.
    ///
    /// # Safety
    /// The mutator is moved out, and must be replaced before the thread is used again.
    #[inline(never)]
    unsafe fn fill_in(&self, handover: &mut Handover, ending: TurnEnding) {
        (handover.high, handover.ending) = (self.free_stack(), ending);
        // SAFETY: the caller does not use this copy again.
        handover.mutator = Some(unsafe { std::ptr::read(&self.mutator) });
    }
}
