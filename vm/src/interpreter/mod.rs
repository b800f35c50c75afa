//! The interpreter: direct-threaded code over typed steps.
//!
//! A [`Step`] has a fast path that calls nothing, and a slow path that may do anything. Fast paths
//! chain to each other with the machine state in argument registers. For a slow path the chain
//! returns to [`Thread::interpret`], so a frame is only ever collected, walked or unwound from there.

mod cell;
mod fusion;
pub(crate) mod steps;
mod stored;
mod unwind;

use std::ptr::NonNull;
use std::sync::atomic::{Ordering, compiler_fence};

use gc::raw::{HeapBase, Ref};

use crate::exception::Throw;
use crate::thread::Thread;
use bytecode::MethodId;
pub(crate) use cell::{Cell, Frame, Ip, Link, Position, Slot, Target, Word};
pub(crate) use fusion::{Fusable, fuse};
pub(crate) use steps::control::outcome;
pub(crate) use stored::{Stored, compare_exchange, with_stored};

/// How deeply the VM may call back into guest code, as it does for initialisers that need others.
/// Unlike guest calls, these take native stack.
const NESTING_LIMIT: usize = 512;

pub(crate) type Handler = unsafe fn(Ip, Frame, &mut Thread, HeapBase) -> Option<SlowPath>;
type SlowPath = unsafe fn(&mut Thread) -> Result<Resume, Throw>;

pub(crate) struct Machine<'t, 's> {
    pub ip: Ip,
    pub frame: Frame,
    pub thread: &'t mut Thread<'s>,
    pub heap: HeapBase,
}

pub(crate) enum Flow {
    Next,
    /// The step has set the machine's position.
    Jumped,
    /// The step has changed nothing, and leaves the work to its slow path.
    Slow,
}

pub(crate) enum Resume {
    Next,
    Retry,
    Finished,
}

/// The operands of one cell, and what to do with them.
///
/// # Safety of both methods: the translator's promise
/// The step is the one at the thread's position, and came from verified code: each slot is inside the
/// frame and holds a value of the type that the step reads it as, and each offset and pointer is valid.
pub(crate) trait Step: Copy + 'static {
    unsafe fn run(&self, _machine: &mut Machine) -> Flow {
        Flow::Slow
    }

    unsafe fn slow(&self, _thread: &mut Thread) -> Result<Resume, Throw> {
        Err(Throw::null())
    }
}

impl<S: Step> Cell<S> {
    pub(crate) const fn new(step: S) -> Cell<S> {
        Cell { handler: handle::<S>, step }
    }
}

#[inline(always)]
unsafe fn handle<S: Step>(ip: Ip, frame: Frame, thread: &mut Thread, heap: HeapBase) -> Option<SlowPath> {
    // SAFETY: a handler is only written into a cell of its own step.
    unsafe { run_then::<S>(ip, frame, thread, heap, dispatch) }
}

/// Runs the step at `ip` and, unless it jumps, hands the next cell to `next`.
#[inline(always)]
unsafe fn run_then<S: Step>(
    ip: Ip,
    frame: Frame,
    thread: &mut Thread,
    heap: HeapBase,
    next: Handler,
) -> Option<SlowPath> {
    let mut machine = Machine { ip, frame, thread, heap };
    // SAFETY: the caller gives a cell of `S`, and translated code never runs off its end.
    unsafe {
        match ip.cell::<S>().step.run(&mut machine) {
            Flow::Next => {
                // Steps keep their order, so fences that cost nothing in hardware need no cell.
                compiler_fence(Ordering::SeqCst);
                next(ip.after::<S>(), frame, machine.thread, heap)
            }
            Flow::Jumped => dispatch(machine.ip, machine.frame, machine.thread, heap),
            Flow::Slow => {
                std::hint::cold_path();
                leave::<S>(ip, frame, machine.thread)
            }
        }
    }
}

/// Out of line, so that the thousands of fused handlers stay small.
#[inline(never)]
fn leave<S: Step>(ip: Ip, frame: Frame, thread: &mut Thread) -> Option<SlowPath> {
    thread.roots_mut().top = Some(Position { ip, frame });
    // Were the result known to its callers, they would call this and return it, and not jump here.
    std::hint::black_box(Some(slow_path::<S>))
}

#[inline(always)]
unsafe fn dispatch(ip: Ip, frame: Frame, thread: &mut Thread, heap: HeapBase) -> Option<SlowPath> {
    if cfg!(tail_calls) {
        // SAFETY: `ip` is a cell, and every cell starts with its handler.
        unsafe { (ip.cell::<()>().handler)(ip, frame, thread, heap) }
    } else {
        thread.roots_mut().top = Some(Position { ip, frame });
        None
    }
}

unsafe fn slow_path<S: Step>(thread: &mut Thread) -> Result<Resume, Throw> {
    // SAFETY: the handler of `S` has just saved its own position.
    let resume = unsafe { thread.position().ip.cell::<S>().step.slow(thread) }?;
    if let Resume::Next = resume {
        // Read again: starting a trace moves stopped frames to other code.
        let Position { ip, frame } = thread.position();
        thread.roots_mut().top = Some(Position { ip: ip.after::<S>(), frame });
    }
    Ok(resume)
}

/// What the outermost frame of a call from the VM returns to.
#[derive(Clone, Copy)]
struct Finish;

impl Step for Finish {
    unsafe fn slow(&self, _: &mut Thread) -> Result<Resume, Throw> {
        Ok(Resume::Finished)
    }
}

pub(crate) fn finish() -> Ip {
    static FINISH: Cell<Finish> = Cell::new(Finish);
    Ip::new(NonNull::from_ref(&FINISH).cast())
}

impl Thread<'_> {
    /// Runs a method that has no result and at most one argument.
    ///
    /// # Safety
    /// `argument` is current. If the method takes one, it has that type, and is not null if a receiver.
    pub(crate) unsafe fn call(&mut self, method: MethodId, argument: Ref) -> Result<(), Throw> {
        let code = self.state().code_of(method)?;
        let link = Link { distance: 1 + Frame::HEADER, result: Slot(0) };
        let frame = self.free_stack().above(link.distance);
        if frame >= self.stack_limit || self.roots().suspended.len() >= NESTING_LIMIT {
            return Err(Throw::stack_overflow());
        }
        // SAFETY: the frame is on this thread's stack, above all that is in use.
        unsafe {
            frame.set_return(finish());
            frame.set_link(link);
            frame.set(Slot(0), argument);
        }
        let roots = self.roots_mut();
        let outer = roots.top.replace(Position { ip: code, frame });
        roots.suspended.extend(outer);
        let outcome = self.interpret();
        let roots = self.roots_mut();
        roots.top = roots.suspended.pop();
        outcome
    }

    fn interpret(&mut self) -> Result<(), Throw> {
        let heap = self.mutator.base();
        loop {
            let Position { ip, frame } = self.position();
            // SAFETY: the position is a cell of translated code with its frame, and a slow path is
            // returned only by its own step.
            let outcome = unsafe {
                let Some(slow_path) = (ip.cell::<()>().handler)(ip, frame, self, heap) else { continue };
                slow_path(self)
            };
            match outcome {
                _ if self.state().threads.is_halted() => return Err(Throw::Halt),
                Ok(Resume::Finished) => return Ok(()),
                Ok(_) => {}
                Err(throw) => self.unwind(throw)?,
            }
        }
    }
}
