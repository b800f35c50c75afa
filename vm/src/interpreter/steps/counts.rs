//! Steps that count for the compiler, and hand over to what it has made.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use crate::interpreter::cell::{Flow, Machine, Resume, Step};
use crate::ir::{Receivers, Slot};
use crate::runtime::code::Entry;
use crate::runtime::{Shared, Thread, Throw};

#[derive(Clone, Copy)]
pub(crate) struct Count(pub Shared<AtomicU32>);

impl Step for Count {
    #[inline(always)]
    unsafe fn run(&self, _: &mut Machine) -> Flow {
        // SAFETY: the counter is in a profile, which the runtime keeps for as long as its cells.
        let count = unsafe { self.0.get() };
        count.store(count.load(Relaxed).wrapping_add(1), Relaxed);
        Flow::Next
    }
}

#[derive(Clone, Copy)]
pub(crate) struct CountReceiver {
    pub receiver: Slot,
    pub counts: Shared<[AtomicU32; Receivers::WORDS]>,
}

impl Step for CountReceiver {
    #[inline(always)]
    unsafe fn run(&self, machine: &mut Machine) -> Flow {
        // SAFETY: the slot holds a live reference, and the runtime keeps the profile as long as its cells.
        unsafe {
            machine
                .object(self.receiver)
                .inspect(|&it| Receivers(self.counts.get()).note(machine.type_of(it)))
        };
        Flow::Next
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Argument {
    Slot(Slot),
    Constant(u64),
}

#[derive(Clone, Copy)]
pub(crate) struct HandOver {
    pub entry: Shared<Entry>,
    pub arguments: Shared<[Argument]>,
}

impl Step for HandOver {
    #[inline(always)]
    unsafe fn run(&self, _: &mut Machine) -> Flow {
        // SAFETY: the entry is in the code cache that holds this cell.
        if unsafe { self.entry.get() }.count_down(1) { Flow::Next } else { Flow::Slow }
    }

    unsafe fn slow(&self, thread: &mut Thread) -> Result<Resume, Throw> {
        // SAFETY: both are in the code cache that holds this cell.
        let (entry, arguments) = unsafe { (self.entry.get(), self.arguments.get()) };
        if let (None, Some(compiler)) = (entry.compiled(), &thread.vm().back_ends.compiler)
            && entry.claim_request()
        {
            compiler.clone().request(thread, entry)?;
        }
        let Some(code) = entry.compiled() else { return Ok(Resume::Next) };
        let frame = thread.position().frame;
        for (place, &argument) in thread.arguments.iter_mut().zip(arguments) {
            *place = match argument {
                // SAFETY: the slot is in the top frame, and is live here.
                Argument::Slot(slot) => unsafe { frame.get(slot) },
                Argument::Constant(bits) => bits,
            };
        }
        Ok(Resume::HandOver(self.entry, code))
    }
}

/// The first cell of a draft. In time it sends each call on to better cells, which take the same frame.
#[derive(Clone, Copy)]
pub(crate) struct LeaveDraft {
    pub entry: Shared<Entry>,
}

impl Step for LeaveDraft {
    #[inline(always)]
    unsafe fn run(&self, machine: &mut Machine) -> Flow {
        // SAFETY: the entry is in the code cache that holds this cell.
        let entry = unsafe { self.entry.get() };
        if entry.count_draft_run() {
            return Flow::Next;
        }
        let Some(better) = entry.cells().filter(|&cells| cells != machine.ip) else { return Flow::Slow };
        machine.ip = better;
        Flow::Jumped
    }

    unsafe fn slow(&self, thread: &mut Thread) -> Result<Resume, Throw> {
        // SAFETY: the entry is in the code cache that holds this cell.
        unsafe { self.entry.get() }.drop_draft(thread.position().ip);
        Ok(Resume::Translate(self.entry))
    }
}
