//! Steps that use what belongs to the whole program: static fields, classes and string literals.

use std::sync::atomic::Ordering::{Acquire, Relaxed};
use std::sync::atomic::{AtomicU32, AtomicU64};

use crate::interpreter::cell::{Flow, Machine, Resume, Step};
use crate::ir::Slot;
use crate::runtime::strings::resolve_literal;
use crate::runtime::{Literal, Shared, Thread, Throw, initialization};
use bytecode::ClassId;

#[derive(Clone, Copy)]
pub(crate) struct GetStatic {
    pub dst: Slot,
    pub field: Shared<AtomicU64>,
}

impl Step for GetStatic {
    #[inline(always)]
    unsafe fn run(&self, machine: &mut Machine) -> Flow {
        // SAFETY: the slot is in this frame, and the static belongs to the runtime, which outlives its cells.
        unsafe { machine.frame.set(self.dst, self.field.get().load(Relaxed)) };
        Flow::Next
    }
}

/// Statics are roots of every collection, so they need no barrier.
#[derive(Clone, Copy)]
pub(crate) struct PutStatic {
    pub value: Slot,
    pub field: Shared<AtomicU64>,
}

impl Step for PutStatic {
    #[inline(always)]
    unsafe fn run(&self, machine: &mut Machine) -> Flow {
        // SAFETY: the slot is in this frame and has the type of the static, which outlives this cell.
        unsafe { self.field.get().store(machine.frame.get(self.value), Relaxed) };
        Flow::Next
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Initialize {
    pub class: ClassId,
    /// Zero until the class is initialised.
    pub done: Shared<AtomicU32>,
}

impl Step for Initialize {
    #[inline(always)]
    unsafe fn run(&self, _: &mut Machine) -> Flow {
        // SAFETY: the flag belongs to the runtime, which outlives its cells.
        if unsafe { self.done.get() }.load(Acquire) == 0 { Flow::Slow } else { Flow::Next }
    }

    unsafe fn slow(&self, thread: &mut Thread) -> Result<Resume, Throw> {
        initialization::initialize(thread, self.class).map(|()| Resume::Next)
    }
}

#[derive(Clone, Copy)]
pub(crate) struct LoadString {
    pub dst: Slot,
    pub literal: Shared<Literal>,
}

impl Step for LoadString {
    #[inline(always)]
    unsafe fn run(&self, machine: &mut Machine) -> Flow {
        // SAFETY: the slot is in this frame. The literal outlives this cell, and the collector keeps its
        // string current.
        unsafe {
            let Some(string) = self.literal.get().resolved() else { return Flow::Slow };
            machine.frame.set(self.dst, string);
        }
        Flow::Next
    }

    unsafe fn slow(&self, thread: &mut Thread) -> Result<Resume, Throw> {
        // SAFETY: the literal belongs to the runtime, which outlives its cells.
        resolve_literal(thread, unsafe { self.literal.get() }).map(|()| Resume::Retry)
    }
}
