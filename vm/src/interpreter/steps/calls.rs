//! Calls and returns. A call also polls, since recursion can run for ever without a loop.

use super::operands::operand;
use crate::builtins::Linked;
use crate::interpreter::cell::{Flow, Machine, Resume, Step};
use crate::ir::Slot;
use crate::runtime::code::{DispatchTable, Entry};
use crate::runtime::stack_growth::grow_guest_stack;
use crate::runtime::{Frame, Ip, Link, Shared, Thread, Throw};
use bytecode::MethodId;

/// Where a call's arguments are. A short list is padded to a fixed length: copying a spare slot
/// into the callee's frame is harmless, and cheaper than a loop.
pub(crate) trait Arguments: Copy + 'static {
    unsafe fn slots(&self) -> &[Slot];
}

impl<const LENGTH: usize> Arguments for [Slot; LENGTH] {
    #[inline(always)]
    unsafe fn slots(&self) -> &[Slot] {
        self
    }
}

impl Arguments for Shared<[Slot]> {
    #[inline(always)]
    unsafe fn slots(&self) -> &[Slot] {
        // SAFETY: the list is in the code cache that holds this cell.
        unsafe { self.get() }
    }
}

/// How a call finds its code. `receiver` is the first argument.
pub(crate) trait Callee: Copy + 'static {
    unsafe fn find(&self, machine: &Machine, receiver: Slot) -> Option<Ip>;
    /// Gives the entry that `find` is after, and makes it succeed if that has cells.
    unsafe fn link(&self, thread: &Thread, method: MethodId, receiver: Slot) -> Result<Shared<Entry>, Throw>;
}

pub(crate) type Exact = Shared<Entry>;

impl Callee for Exact {
    #[inline(always)]
    unsafe fn find(&self, _: &Machine, _: Slot) -> Option<Ip> {
        // SAFETY: the entry is in the code cache that holds this cell.
        unsafe { self.get() }.cells()
    }

    unsafe fn link(&self, _: &Thread, _: MethodId, _: Slot) -> Result<Shared<Entry>, Throw> {
        Ok(*self)
    }
}

impl Callee for DispatchTable {
    #[inline(always)]
    unsafe fn find(&self, machine: &Machine, receiver: Slot) -> Option<Ip> {
        // SAFETY: the receiver's slot holds a live reference, and its header is read only if it is not null.
        self.get(unsafe { machine.type_of(machine.object(receiver)?) })
    }

    unsafe fn link(&self, thread: &Thread, method: MethodId, receiver: Slot) -> Result<Shared<Entry>, Throw> {
        // SAFETY: the slot is in the top frame and holds a live reference, which the collector keeps current.
        let receiver = unsafe { operand(thread, receiver) }?;
        let entry = thread.state().entry_of(receiver.select(method)?);
        entry.cells().inspect(|&cells| self.set(receiver.type_id(), cells));
        Ok(Shared::new(entry))
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Call<C, A> {
    pub callee: C,
    pub method: MethodId,
    pub link: Link,
    pub arguments: A,
}

impl<C: Callee, A: Arguments> Step for Call<C, A> {
    #[inline(always)]
    unsafe fn run(&self, machine: &mut Machine) -> Flow {
        let (link, frame) = (self.link, machine.frame.above(self.link.distance));
        if frame >= machine.thread.stack_limit || machine.thread.mutator.safepoint_requested() {
            return Flow::Slow;
        }
        // SAFETY: the argument slots are in this frame and there is at least one, and the stack has room for
        // any
        // frame beyond its limit.
        unsafe {
            let arguments = self.arguments.slots();
            let Some(code) = self.callee.find(machine, *arguments.get_unchecked(0)) else {
                return Flow::Slow;
            };
            for (index, &argument) in arguments.iter().enumerate() {
                frame.set(Slot(index as u16), machine.frame.get::<u64>(argument));
            }
            frame.set_return(machine.ip.after::<Self>());
            frame.set_link(link);
            (machine.ip, machine.frame) = (code, frame);
        }
        Flow::Jumped
    }

    unsafe fn slow(&self, thread: &mut Thread) -> Result<Resume, Throw> {
        thread.safepoint()?;
        // SAFETY: the list of arguments is in the code cache, and for a virtual call starts with a live
        // receiver.
        let entry = unsafe { self.callee.link(thread, self.method, self.arguments.slots()[0]) }?;
        let frame = thread.position().frame.above(self.link.distance);
        if frame >= thread.stack_limit {
            grow_guest_stack(thread, frame)?;
        }
        Ok(Resume::Translate(entry))
    }
}

/// A method without a result returns any slot, which lands in a scratch slot of its caller.
#[derive(Clone, Copy)]
pub(crate) struct Return {
    pub value: Slot,
}

impl Step for Return {
    #[inline(always)]
    unsafe fn run(&self, machine: &mut Machine) -> Flow {
        // SAFETY: the call that made this frame linked it to its caller's frame, and to a slot there for the
        // result.
        unsafe {
            let (caller, result) = machine.frame.caller();
            caller.frame.set(result, machine.frame.get::<u64>(self.value));
            (machine.ip, machine.frame) = (caller.ip, caller.frame);
        }
        Flow::Jumped
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Native<const LEAF: bool> {
    pub builtin: Linked,
    pub dst: Slot,
    pub arguments: Shared<[Slot]>,
}

impl<const LEAF: bool> Step for Native<LEAF> {
    #[inline(always)]
    unsafe fn run(&self, machine: &mut Machine) -> Flow {
        // SAFETY: the argument slots are live in this frame and have the types that the built-in declares.
        unsafe {
            if LEAF
                && let Some(bits) = self.builtin.try_leaf(machine.thread, machine.frame, self.arguments.get())
            {
                machine.frame.set(self.dst, bits);
                return Flow::Next;
            }
        }
        Flow::Slow
    }

    unsafe fn slow(&self, thread: &mut Thread) -> Result<Resume, Throw> {
        let frame: Frame = thread.position().frame;
        // SAFETY: the argument slots are in the top frame, which the collector sees, and have the types that
        // the built-in declares.
        unsafe { frame.set(self.dst, self.builtin.invoke(thread, frame, self.arguments.get())?) };
        Ok(Resume::Next)
    }
}
