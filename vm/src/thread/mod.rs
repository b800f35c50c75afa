//! Guest threads. Each is an OS thread with a stack of guest frames beside its native one.

mod allocation;
mod life;
mod registry;
mod roots;
mod signal;

use std::sync::Arc;

use gc::raw::Mutator;
use nmt::GuestFrame;

use crate::exception::Throw;
use crate::interpreter::{Frame, Position};
use crate::runtime::Vm;
use crate::state::State;
pub(crate) use life::ThreadPlan;
pub(crate) use registry::{Record, Status, ThreadId, Threads};
pub(crate) use roots::{HeldLock, Roots};
pub(crate) use signal::{Deadline, Flags};

/// A running thread's own view of the VM. Holding it mutably is the right to reach a safepoint.
pub(crate) struct Thread<'s> {
    pub mutator: Mutator,
    /// No frame may start here or above. The stack has room for the largest frame beyond it.
    pub stack_limit: Frame,
    stack_base: Frame,
    record: &'s Arc<Record>,
    vm: &'s Vm,
}

impl<'s> Thread<'s> {
    pub(crate) fn vm(&self) -> &'s Vm {
        self.vm
    }

    #[inline(always)]
    pub(crate) fn state(&self) -> &'s State {
        &self.vm.state
    }

    pub(crate) fn record(&self) -> &'s Arc<Record> {
        self.record
    }

    pub(crate) fn id(&self) -> ThreadId {
        self.record.id
    }

    #[inline(always)]
    pub(crate) fn roots(&self) -> &Roots {
        // SAFETY: while this can be borrowed the thread is running, and so owns its roots.
        unsafe { &*self.record.roots.get() }
    }

    #[inline(always)]
    pub(crate) fn roots_mut(&mut self) -> &mut Roots {
        // SAFETY: as above.
        unsafe { &mut *self.record.roots.get() }
    }

    /// Where the top frame is stopped.
    #[inline(always)]
    pub(crate) fn position(&self) -> Position {
        self.roots().top.expect("guest code is running")
    }

    /// The first slot above all frames.
    pub(crate) fn free_stack(&self) -> Frame {
        self.roots().top.map_or(self.stack_base, |top| {
            top.frame.above(self.state().code.translations().containing(top.ip).frame_slots)
        })
    }

    pub(crate) fn safepoint(&mut self) -> Result<(), Throw> {
        self.mutator.safepoint();
        self.check_halt()
    }

    /// Runs `wait` while collections go on. Nothing borrowed from the heap can be moved into it.
    pub(crate) fn block<R>(&mut self, status: Status, wait: impl FnOnce() -> R) -> Result<R, Throw> {
        self.record.set_status(status);
        let result = self.mutator.blocking(wait);
        self.record.set_status(Status::Running);
        self.check_halt().map(|()| result)
    }

    /// Blocks until `take` finds something in this thread's flags, or the deadline passes.
    pub(crate) fn await_signal(
        &mut self,
        status: Status,
        deadline: Deadline,
        mut take: impl FnMut(&mut Flags) -> bool,
    ) -> Result<bool, Throw> {
        let signal = &self.record.signal;
        if signal.with(&mut take) {
            return Ok(true);
        }
        self.block(status, || signal.wait(deadline, take))
    }

    fn check_halt(&self) -> Result<(), Throw> {
        if self.state().threads.is_halted() { Err(Throw::Halt) } else { Ok(()) }
    }

    /// The line of the user's own code that this thread is at, for sites and samples.
    pub(crate) fn guest_frame(&self) -> GuestFrame {
        if !GuestFrame::is_wanted() {
            return GuestFrame::register("");
        }
        let State { program, code, .. } = self.state();
        let translations = code.translations();
        let locations = || self.roots().locations(program, &translations);
        let own = locations().find(|(method, _)| !program.module.class(method.class).library);
        let label =
            own.or_else(|| locations().next()).map(|(method, line)| program.describe_location(method, line));
        GuestFrame::register(label.as_deref().unwrap_or("(no guest frame)"))
    }
}
