//! Jumps within a method. Every way back passes a safepoint poll, so no loop can hold up a collection.

use std::marker::PhantomData;

use super::operands::Source;
use super::operands::operand;
use crate::interpreter::cell::{Cell, Flow, Machine, Resume, Step, Target};
use crate::ir::Slot;
use crate::runtime::code::FrameKind;
use crate::runtime::exception::catch;
use crate::runtime::{Thread, Throw, Word};

#[inline(always)]
fn holds<T: PartialOrd>(outcomes: u8, left: T, right: T) -> bool {
    use crate::ir::outcome::*;
    let ordered = |outcomes| match outcomes {
        LESS => left < right,
        EQUAL => left == right,
        GREATER => left > right,
        AT_MOST => left <= right,
        AT_LEAST => left >= right,
        _ => left.partial_cmp(&right).is_some_and(|ordering| ordering.is_ne()),
    };
    if outcomes & UNORDERED == 0 { ordered(outcomes) } else { !ordered(!outcomes & (LESS | EQUAL | GREATER)) }
}

impl Machine<'_, '_> {
    #[inline(always)]
    fn jump(&mut self, target: Target) -> Flow {
        self.ip = self.ip.offset(target.0);
        Flow::Jumped
    }
}

#[repr(C)]
#[derive(Clone, Copy)]
pub(crate) struct Branch<T, R, const OUTCOMES: u8, const POLLS: bool> {
    pub target: Target,
    pub left: Slot,
    pub right: R,
    pub ty: PhantomData<T>,
}

impl<T: Word + PartialOrd, R: Source<T>, const OUTCOMES: u8, const POLLS: bool> Step
    for Branch<T, R, OUTCOMES, POLLS>
{
    #[inline(always)]
    unsafe fn run(&self, machine: &mut Machine) -> Flow {
        // SAFETY: the slots are in this frame, and any bits are a valid number.
        if !unsafe { holds(OUTCOMES, machine.frame.get(self.left), self.right.read(machine.frame)) } {
            return Flow::Next;
        }
        if POLLS && machine.thread.mutator.safepoint_requested() {
            return Flow::Slow;
        }
        // Keeps this a real branch: as a conditional move it would be predicted only at the dispatch.
        // SAFETY: there is no instruction in it.
        unsafe { std::arch::asm!("", options(nomem, nostack, preserves_flags)) };
        machine.jump(self.target)
    }

    unsafe fn slow(&self, thread: &mut Thread) -> Result<Resume, Throw> {
        thread.safepoint().map(|()| Resume::Retry)
    }
}

#[repr(C)]
#[derive(Clone, Copy)]
pub(crate) struct Jump {
    pub target: Target,
}

impl Step for Jump {
    #[inline(always)]
    unsafe fn run(&self, machine: &mut Machine) -> Flow {
        machine.jump(self.target)
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Poll;

impl Step for Poll {
    #[inline(always)]
    unsafe fn run(&self, machine: &mut Machine) -> Flow {
        if machine.thread.mutator.safepoint_requested() { Flow::Slow } else { Flow::Next }
    }

    unsafe fn slow(&self, thread: &mut Thread) -> Result<Resume, Throw> {
        thread.safepoint().map(|()| Resume::Next)
    }
}

/// Followed by `count` [`Case`] cells in ascending order, and then the default.
#[derive(Clone, Copy)]
pub(crate) struct Switch<const CONSECUTIVE: bool> {
    pub key: Slot,
    pub lowest: i32,
    pub count: u32,
}

/// Data for a [`Switch`]; never run.
#[repr(C)]
#[derive(Clone, Copy)]
pub(crate) struct Case {
    pub target: Target,
    pub key: i32,
}

impl Step for Case {}

impl<const CONSECUTIVE: bool> Step for Switch<CONSECUTIVE> {
    #[inline(always)]
    unsafe fn run(&self, machine: &mut Machine) -> Flow {
        let first = machine.ip.after::<Self>();
        // SAFETY: the key is in this frame, and the emitter wrote `count` cases right after this cell.
        let (key, cases) = unsafe {
            let cases = std::slice::from_raw_parts(first.as_ptr().cast::<Cell<Case>>(), self.count as usize);
            (machine.frame.get::<i32>(self.key), cases)
        };
        let index = match CONSECUTIVE {
            true => (key.wrapping_sub(self.lowest) as u32 as usize).min(cases.len()),
            false => cases.binary_search_by_key(&key, |case| case.step.key).unwrap_or(cases.len()),
        };
        machine.ip = first.offset((index * size_of::<Cell<Case>>()) as i32);
        machine.jump(cases.get(index).map_or(Target(0), |case| case.step.target))
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Raise {
    pub exception: Slot,
}

impl Step for Raise {
    unsafe fn slow(&self, thread: &mut Thread) -> Result<Resume, Throw> {
        // SAFETY: the slot is in the top frame and holds a live reference, which the collector keeps current.
        thread.roots_mut().exception = unsafe { operand(thread, self.exception) }?.reference();
        Err(Throw::Pending)
    }
}

/// Opens a landing.
#[derive(Clone, Copy)]
pub(crate) struct Caught {
    pub dst: Slot,
    /// How deeply the method that catches is inlined.
    pub depth: u16,
}

impl Step for Caught {
    unsafe fn slow(&self, thread: &mut Thread) -> Result<Resume, Throw> {
        let frame = thread.position().frame;
        let exception =
            catch(thread, thread.roots().height(frame, FrameKind::Interpreted).inlined(self.depth + 1))?;
        // SAFETY: the slot is in this frame, and is declared to hold any `Throwable`.
        unsafe { frame.set(self.dst, exception) };
        Ok(Resume::Next)
    }
}
