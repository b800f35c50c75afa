//! Cells, and how the interpreter gets from one to the next.
//!
//! A unit's code is a run of cells: a routine's address, then the operands of its [`Step`]. A step has a
//! fast path that calls nothing, and a slow path that may do anything. Fast paths chain to each other with
//! the machine state in argument registers. For a slow path the chain returns to the interpreter's loop,
//! so a frame is only ever collected, walked or unwound from there.

use std::num::NonZeroU32;
use std::sync::atomic::{Ordering, compiler_fence};

use gc::raw::HeapBase;

use crate::runtime::code::Entry;
use crate::runtime::{Frame, Ip, Position, Shared, Thread, Throw};

#[repr(C, align(8))]
#[derive(Clone, Copy)]
pub(crate) struct Cell<S> {
    pub routine: Routine,
    pub step: S,
}

/// The distance in bytes from a cell to the one it jumps to. It is always a step's first field.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Target(pub i32);

impl Ip {
    /// The cell after this one, which holds an `S`.
    #[inline(always)]
    pub(super) fn after<S>(self) -> Ip {
        self.offset(size_of::<Cell<S>>() as i32)
    }

    /// # Safety
    /// The cell was written with an `S`, or `S` is `()`, and its code cache is alive.
    #[inline(always)]
    pub(super) unsafe fn cell<'code, S>(self) -> &'code Cell<S> {
        // SAFETY: a cell of `S` is at this address, and cells never change or move once they can run.
        unsafe { &*self.as_ptr().cast() }
    }
}

pub(crate) type Routine = unsafe fn(Ip, Frame, &mut Thread, HeapBase) -> Option<SlowPath>;
pub(super) type SlowPath = unsafe fn(&mut Thread) -> Result<Resume, Throw>;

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
    /// The step needs a unit's cells, and is to be retried when there are some.
    Translate(Shared<Entry>),
    /// A unit's machine code takes over from the top frame. Its arguments are in the thread.
    HandOver(Shared<Entry>, NonZeroU32),
    Finished,
}

/// The operands of one cell, and what to do with them.
///
/// # Safety of both methods
/// The step is the one at the thread's position, and was emitted for verified code. So each slot that it
/// names is inside the frame and holds a value of the type that the step reads it as, each offset is
/// that of a field of that type, and each pointer leads into the runtime that the thread belongs to.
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
        Cell { routine: run_cell::<S>, step }
    }
}

#[inline(always)]
pub(super) unsafe fn run_cell<S: Step>(
    ip: Ip,
    frame: Frame,
    thread: &mut Thread,
    heap: HeapBase,
) -> Option<SlowPath> {
    // SAFETY: a routine is only written into a cell of its own step.
    unsafe { run_then::<S>(ip, frame, thread, heap, dispatch) }
}

/// Runs the step at `ip` and, unless it jumps, hands the next cell to `next`.
#[inline(always)]
pub(super) unsafe fn run_then<S: Step>(
    ip: Ip,
    frame: Frame,
    thread: &mut Thread,
    heap: HeapBase,
    next: Routine,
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

/// Out of line, so that the thousands of fused routines stay small.
#[inline(never)]
fn leave<S: Step>(ip: Ip, frame: Frame, thread: &mut Thread) -> Option<SlowPath> {
    thread.roots_mut().top = Some(Position { ip, frame });
    // Were the result known to its callers, they would call this and return it, and not jump here.
    std::hint::black_box(Some(slow_path::<S>))
}

#[inline(always)]
unsafe fn dispatch(ip: Ip, frame: Frame, thread: &mut Thread, heap: HeapBase) -> Option<SlowPath> {
    if cfg!(tail_calls) {
        // SAFETY: `ip` is a cell, and every cell starts with its routine.
        unsafe { (ip.cell::<()>().routine)(ip, frame, thread, heap) }
    } else {
        thread.roots_mut().top = Some(Position { ip, frame });
        None
    }
}

unsafe fn slow_path<S: Step>(thread: &mut Thread) -> Result<Resume, Throw> {
    // SAFETY: the routine of `S` has just saved its own position.
    let resume = unsafe { thread.position().ip.cell::<S>().step.slow(thread) }?;
    if let Resume::Next = resume {
        // Read again: starting a trace moves stopped frames to other code.
        let Position { ip, frame } = thread.position();
        thread.roots_mut().top = Some(Position { ip: ip.after::<S>(), frame });
    }
    Ok(resume)
}
