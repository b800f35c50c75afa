//! A guest thread's view of the VM, and the two seams through which this layer reaches those above it:
//! [`BackEnds`] to run code, and [`Observer`] to announce events.

use std::io;
use std::num::NonZeroU32;
use std::ptr::NonNull;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use bytecode::{MethodId, limits};
use gc::raw::{Mutator, Ref, World};
use gc::{AllocationEvent, Heap};

use super::code::{Entry, FrameKind};
use super::frame::{Frame, Position, Word};
use super::object::Object;
use super::record::{Record, ThreadId};
use super::roots::{Height, Roots};
use super::schedule::TurnEnding;
use super::signal::Status;
use super::stack::StackPointer;
use super::state::State;
use super::stored::Stored;
use super::tables::budget::Leave;
use super::tables::stack_ration::StackRation;
use super::throw::Throw;
use crate::program::Offset;

/// What guest threads and diagnostic commands hold. The heap refers to the state, never the reverse.
#[derive(Clone)]
pub(crate) struct Vm {
    pub state: Arc<State>,
    pub heap: Heap,
    pub back_ends: BackEnds,
    pub observer: Arc<dyn Observer>,
}

impl Vm {
    /// For a thread that is not attached to the heap, or is inside `blocking`.
    pub(crate) fn stop_the_world<R>(&self, work: impl FnOnce(&mut World<'_>) -> R) -> R {
        self.heap.attach(0).stop_the_world(work)
    }
}

/// The ways to run a unit. Both are unsafe, and need [`Thread::arguments`] to hold current values of
/// the unit's argument types. An exception that they report is pending.
#[derive(Clone)]
pub(crate) struct BackEnds {
    pub interpret: unsafe fn(&mut Thread, &Entry) -> Result<u64, Throw>,
    pub compiler: Option<Arc<dyn Compiler>>,
}

pub(crate) trait Compiler: Send + Sync {
    /// Has the unit compiled, now or later, or else marks it as refused. This can be a safepoint.
    fn request(self: Arc<Self>, thread: &mut Thread, entry: &Entry) -> Result<(), Throw>;
    /// `code` is what an entry's `machine_code` gave. The thread's top segment must be empty.
    unsafe fn run<'s>(&self, thread: &mut Thread<'s>, code: NonZeroU32) -> Result<Ending<'s>, Throw>;
    /// Makes compiled code announce calls, or stop doing so.
    fn set_traced(&self, stopped: &mut World<'_>, is_traced: bool) -> io::Result<()>;
    fn statistics(&self) -> CompilerStatistics;
    /// Takes no more work.
    fn shut_down(&self);
}

#[derive(Clone, Copy, Default)]
pub(crate) struct CompilerStatistics {
    /// The addresses of the code cache's start, of the end of what is used, and of its end.
    pub bounds: [usize; 3],
    pub compiled: usize,
    pub refused: usize,
    /// Of those that were refused, how many found no room.
    pub did_not_fit: usize,
}

/// How compiled code came to its end.
pub(crate) enum Ending<'s> {
    Returned(u64),
    /// A loop was left. The arguments of what follows it are in [`Thread::arguments`].
    Left {
        rest: &'s Entry,
        is_surprise: bool,
    },
}

pub(crate) trait Observer: Send + Sync {
    fn allocated(&self, thread: &Thread, events: &[AllocationEvent]);
    /// An allocation is about to fail. This may be a safepoint, and may end the program.
    fn memory_exhausted(&self, thread: &mut Thread, message: &str);
    /// This and the next are announced only while code is traced.
    fn entered(&self, thread: &Thread, height: Height, method: MethodId);
    /// The calls at `height` and above are over.
    fn left(&self, thread: &Thread, height: Height, by_exception: bool);
    fn thread_ended(&self, record: &Record);
    /// The reply to a diagnostic command. The calling thread is not running in the heap.
    fn answer(&self, vm: &Vm, command: &str) -> Result<String, String>;
}

/// What passes between a virtual thread and its carrier. It lies on the carrier's stack for one turn.
pub(super) struct Handover {
    /// The carrier's attachment to the heap, which it lends to each thread in turn.
    pub mutator: Option<Mutator>,
    pub carrier: StackPointer,
    /// Where the thread's frames end, on either side.
    pub low: StackPointer,
    pub high: Frame,
    pub ending: TurnEnding,
    /// For the copy of the frames.
    pub leave: Leave,
}

impl Handover {
    pub(super) fn new(mutator: Mutator) -> Handover {
        let (carrier, low, high) =
            (StackPointer::default(), StackPointer::default(), Frame::new(std::ptr::null_mut()));
        Handover {
            mutator: Some(mutator),
            carrier,
            low,
            high,
            ending: TurnEnding::Finished,
            leave: Leave::default(),
        }
    }
}

/// A thread while it runs guest code. Holding it mutably is the right to reach a safepoint, after which a virtual
/// thread may be on another OS thread.
#[repr(C)]
pub(crate) struct Thread<'s> {
    /// Compiled code throws `StackOverflowError` if the native stack has grown below this address.
    pub native_limit: usize,
    /// No interpreted frame may start here or above. The stack has room for the largest frame beyond it.
    pub stack_limit: Frame,
    pub mutator: Mutator,
    pub(super) stack_base: Frame,
    pub(super) stack_ration: Option<StackRation>,
    pub(super) record: &'s Arc<Record>,
    pub(super) vm: &'s Vm,
    pub(super) running_initializers: u32,
    /// Only a virtual thread has one.
    pub(super) handover: Option<NonNull<Handover>>,
    /// Compiled code's last access to native memory was skipped, because it faulted.
    pub has_faulted: bool,
    /// Values on their way into or out of a back end. They are no roots, so no safepoint may come between.
    pub arguments: [u64; limits::ARGUMENTS],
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
        // SAFETY: a running thread owns its roots, and this borrow of the thread is the only one.
        unsafe { &mut *self.record.roots.get() }
    }

    /// Where the top frame is stopped.
    #[inline(always)]
    pub(crate) fn position(&self) -> Position {
        self.roots().top.expect("guest code is running")
    }

    /// The first slot above all interpreted frames.
    pub(crate) fn free_stack(&self) -> Frame {
        let (roots, translations) = (self.roots(), self.state().code.translations());
        let mut tops =
            roots.top.into_iter().chain(roots.suspended.iter().rev().filter_map(|segment| segment.top));
        let end = tops.find_map(|top| {
            let translation =
                translations.containing(top.ip).filter(|it| it.kind() == FrameKind::Interpreted)?;
            Some(top.frame.above(translation.frame_slots))
        });
        end.unwrap_or(self.stack_base)
    }

    /// Runs a method that has no result and at most one argument.
    ///
    /// # Safety
    /// `argument` is current. If the method takes one, it has that type, and is not null if a receiver.
    pub(crate) unsafe fn call(&mut self, method: MethodId, argument: Ref) -> Result<(), Throw> {
        self.arguments[0] = argument.to_slot();
        // SAFETY: the method's only argument, if it has one, has just been put in place.
        unsafe { (self.vm.back_ends.interpret)(self, self.state().entry_of(method)) }.map(drop)
    }

    /// Tells a method trace that a method is entered at `height`, or else that the one there is left.
    pub(crate) fn announce_call(&self, height: Height, entered: Option<MethodId>) {
        match entered {
            Some(method) => self.vm.observer.entered(self, height, method),
            None => self.vm.observer.left(self, height, false),
        }
    }

    /// Tells a method trace that an exception has ended the calls at `height` and above.
    pub(crate) fn announce_unwinding(&self, height: Height) {
        if self.state().code.is_traced() {
            self.vm.observer.left(self, height, true);
        }
    }

    pub(crate) fn pending_exception(&self) -> Object<'_> {
        // SAFETY: it is a root.
        unsafe { self.object(self.roots().exception) }.expect("an exception is pending")
    }

    /// # Safety
    /// `reference` is null or current.
    #[inline(always)]
    pub(crate) unsafe fn object(&self, reference: Ref) -> Option<Object<'_>> {
        // SAFETY: the reference is current, and stays so while the thread is borrowed: a safepoint needs it
        // mutably.
        unsafe { Object::new(&self.state().program, self.mutator.base(), reference) }
    }

    /// # Safety
    /// Both are current, and `holder` has a field at `offset` whose type `value` has.
    pub(crate) unsafe fn store_reference(&self, holder: Ref, offset: Offset, value: Ref) {
        // SAFETY: the place is a reference field of a current object, and the barrier follows the store at
        // once.
        unsafe {
            let place = self.mutator.base().address(holder).add(offset.0 as usize);
            u32::store(place, value.to_slot());
            self.mutator.write_barrier(holder, place.cast());
        }
    }

    /// Runs `work`, which may collect, and also gives where `object` is afterwards.
    ///
    /// # Safety
    /// `object` is current or null.
    pub(crate) unsafe fn keeping<R>(&mut self, object: Ref, work: impl FnOnce(&mut Self) -> R) -> (R, Ref) {
        self.roots_mut().kept.push(object);
        (work(self), self.roots_mut().kept.pop().expect("it was pushed above"))
    }

    pub(crate) fn safepoint(&mut self) -> Result<(), Throw> {
        self.mutator.safepoint();
        if self.record.must_yield.load(Relaxed) && self.has_room_to_yield() {
            self.pause(TurnEnding::Ready);
        }
        self.check_halt()
    }

    /// Runs `wait` while collections go on. Nothing borrowed from the heap can be moved into it. A virtual thread
    /// keeps its carrier and its stack meanwhile, so `wait` must never depend on another guest thread.
    pub(crate) fn block<R>(&mut self, status: Status, wait: impl FnOnce() -> R) -> Result<R, Throw> {
        self.shrink_stacks();
        self.record.set_status(status);
        self.record.is_in_system.store(true, Relaxed);
        let result = self.mutator.blocking(wait);
        self.record.is_in_system.store(false, Relaxed);
        self.record.set_status(Status::Running);
        self.check_halt().map(|()| result)
    }

    pub(super) fn check_halt(&self) -> Result<(), Throw> {
        if self.state().threads.is_halted() { Err(Throw::Halt) } else { Ok(()) }
    }
}

impl Drop for Thread<'_> {
    /// The stack is about to go, so no collection may walk it again, even after a panic.
    fn drop(&mut self) {
        *self.roots_mut() = Roots::default();
        self.count_stacks_as(0);
    }
}
