//! The OS threads that run virtual threads, and the timekeeper that serves them.

use std::io;
use std::mem::ManuallyDrop;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::NonNull;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use gc::raw::{Mutator, Ref};
use nmt::{Tag, ThreadStack};

use super::budget::{self, Leave, Purpose};
use super::life::{self, PANIC_STATUS, StackSizes};
use super::os;
use super::record::{Kind, Record, ThreadId};
use super::registry::VirtualScheduler;
use super::roots::Roots;
use super::schedule::{Chore, Scheduler, Turn, TurnEnding};
use super::stack::{self, SharedStack};
use super::stack_growth::ration_stacks;
use super::tables::origins::Resource;
use super::tables::stack_ration::{FIRST_PAUSE, THREAD_SHARE};
use super::thread::{Handover, Thread, Vm};
use super::throw::Throw;

/// Two tenants of one stack cannot run at once, so there are many more stacks than carriers.
const STACKS_PER_CARRIER: usize = 64;
const MOST_STACKS: usize = 4096;
/// Each keeps some pages, so there is at most one for so much of a budget.
const BUDGET_PER_STACK: usize = 4 << 20;
/// Together they take at most this part of a limited address space.
const ADDRESS_SPACE_PART: usize = 16;
/// Guest code runs on the shared stacks, so a carrier needs little of its own.
const OWN_STACK_SIZE: usize = 256 << 10;
const PARALLELISM_PROPERTY: &str = "jdk.virtualThreadScheduler.parallelism";

const _: () = assert!(size_of::<Thread>() <= SharedStack::HEAD);

/// What a virtual thread takes apart from its frames: its record, and its places in the list and the queues.
const OVERHEAD: usize = size_of::<Record>() + 128;

/// This is a safepoint.
pub(crate) fn ask_for_virtual_thread(thread: &mut Thread) -> Result<(), Throw> {
    let size = if stack::CAN_SWITCH { OVERHEAD + FIRST_PAUSE } else { THREAD_SHARE };
    budget::ask(thread, Purpose::VirtualThread, size).map(drop)
}

/// Notes that a thread has changed its size. While that is just `OVERHEAD`, its first pause is still to come.
fn recount(vm: &Vm, before: usize, after: usize) {
    let Some(budget) = vm.state.budget.as_ref().filter(|_| before != after) else { return };
    budget.recount(Purpose::VirtualThread, before, after);
    if before == OVERHEAD || after == OVERHEAD {
        let mut promise = budget.first_pauses.lock();
        let bytes = promise.bytes();
        promise.set(if after == OVERHEAD { bytes + FIRST_PAUSE } else { bytes - FIRST_PAUSE });
    }
}

/// # Safety
/// `task` is current and not null.
pub(crate) unsafe fn start_virtual_thread(
    thread: &Thread,
    name: String,
    task: Ref,
) -> Result<ThreadId, Throw> {
    if !stack::CAN_SWITCH {
        let plan = life::ThreadPlan { name, is_daemon: true, stack_size: None, leave: Leave::default() };
        // SAFETY: the task is as the caller has promised.
        return unsafe { life::start_thread(thread, plan, task) };
    }
    let threads = &thread.state().threads;
    stack::tag().scope(|| {
        let scheduler = threads.scheduler_or(|| open(thread.vm())).map_err(life::cannot_start)?;
        let record = threads.add(name, Kind::Virtual, Roots::of_task(task));
        let id = record.id;
        recount(thread.vm(), 0, OVERHEAD);
        thread.note_started(id, thread.opening(Resource::VirtualThread));
        scheduler.make_ready(record, None);
        Ok(id)
    })
}

fn parallelism(vm: &Vm) -> usize {
    let asked = vm.state.options.properties.get(PARALLELISM_PROPERTY).and_then(|text| text.parse().ok());
    asked.unwrap_or_else(|| vm.state.options.processors()).get()
}

fn new_stack(vm: &Vm) -> io::Result<SharedStack> {
    let sizes = StackSizes::new(vm, None);
    life::claim_addresses(vm, sizes.total())?;
    SharedStack::new(sizes.native, sizes.guest_with_margin())
}

fn most_stacks(vm: &Vm) -> usize {
    let by_budget = vm.state.budget.iter().map(|budget| budget.process.limit() / BUDGET_PER_STACK);
    let size = StackSizes::new(vm, None).total();
    let by_addresses = vm.state.address_space.iter().map(|space| space.limit() / ADDRESS_SPACE_PART / size);
    let usual = (STACKS_PER_CARRIER * parallelism(vm)).min(MOST_STACKS);
    by_budget.chain(by_addresses).map(|count| count.max(2 * parallelism(vm))).fold(usual, usize::min)
}

fn open(vm: &Vm) -> io::Result<Arc<VirtualScheduler>> {
    let scheduler = Arc::new(Scheduler::new(parallelism(vm), new_stack(vm)?));
    let crew = Arc::new(Crew { vm: vm.clone(), scheduler: scheduler.clone() });
    let started = crew.spawn("timekeeper", Crew::keep_time).and_then(|()| crew.spawn("carrier", Crew::carry));
    started.inspect_err(|_| scheduler.close()).map(|()| scheduler)
}

/// What the carriers share. Paused frames refer to this very `vm`, whichever carrier goes on with them.
struct Crew {
    vm: Vm,
    scheduler: Arc<VirtualScheduler>,
}

impl Crew {
    fn spawn(self: &Arc<Self>, name: &str, work: fn(&Arc<Crew>)) -> io::Result<()> {
        life::claim_addresses(&self.vm, OWN_STACK_SIZE)?;
        let (crew, builder) = (self.clone(), std::thread::Builder::new().name(name.into()));
        let body = move || {
            ThreadStack::register_current();
            stack::tag().scope(|| work(&crew));
        };
        Tag::THREAD.scope(|| builder.stack_size(OWN_STACK_SIZE).spawn(body)).map(drop)
    }

    fn keep_time(self: &Arc<Self>) {
        while let Some(chore) = self.scheduler.next_chore(|record| record.is_in_system.load(Relaxed)) {
            match chore {
                Chore::Wake(due) => due.iter().for_each(|record| self.vm.state.threads.rouse(record)),
                Chore::Interrupt(hogs) if hogs.is_empty() => {}
                Chore::Interrupt(hogs) => {
                    hogs.iter().for_each(|record| record.must_yield.store(true, Relaxed));
                    // A stop sends every running thread to a safepoint, where it looks at that flag.
                    self.vm.stop_the_world(|_| ());
                }
                Chore::StartCarrier if self.spawn("carrier", Crew::carry).is_ok() => {}
                Chore::StartCarrier => self.scheduler.carrier_failed(),
            }
        }
    }

    fn carry(self: &Arc<Self>) {
        let os_id = os::thread_id();
        let mut mutator = self.vm.heap.attach(os_id.into());
        let most_stacks = most_stacks(&self.vm);
        let mut is_refused = false;
        let mut another_stack = |count| {
            let stack = (count < most_stacks && !is_refused).then(|| new_stack(&self.vm))?;
            stack.inspect_err(|_| is_refused = true).ok()
        };
        let mut last = None;
        loop {
            match self.scheduler.next_turn(last.take(), &mut another_stack) {
                Some(turn) => {
                    mutator.safepoint();
                    turn.thread.set_os_id(os_id);
                    let ending;
                    (mutator, ending) = self.take_turn(&turn, mutator);
                    last = Some((turn, ending));
                }
                None if mutator.blocking(|| self.scheduler.wait_for_work()) => {}
                None => return,
            }
        }
    }

    /// Runs a thread until it pauses or ends. No safepoint comes between moving its frames and switching.
    fn take_turn(&self, turn: &Turn<Arc<Record>, SharedStack>, mutator: Mutator) -> (Mutator, TurnEnding) {
        let (record, threads) = (&turn.thread, &self.vm.state.threads);
        threads.note_running(record);
        // SAFETY: the turn gives this carrier the thread's roots, and the thread is not running when this is called.
        let size = || OVERHEAD + unsafe { (*record.roots.get()).saved_room() };
        let size_before = size();
        let is_rationed = || self.vm.state.budget.is_some() && turn.stack.has_head.load(Relaxed);
        let head = turn.stack.head().cast::<Thread>();
        if is_rationed() {
            // SAFETY: the turn gives this carrier the roots, and the stack with the `Thread` at its head.
            unsafe { (*head).admit_frames((*record.roots.get()).saved_origin()) };
        }
        let mut first = FirstTurn { handover: Handover::new(mutator), vm: &self.vm, turn };
        // SAFETY: the turn gives this carrier the stack and the thread's roots, and it runs in the heap. The
        // message is a handover, and for a new thread all of a `FirstTurn`.
        let handover = unsafe {
            let start = (*record.roots.get()).restore_frames().unwrap_or_else(|| turn.stack.prepare(begin));
            let message = &raw mut first;
            let carrier = &raw mut (*message).handover.carrier;
            Tag::INTERNAL.scope(|| stack::switch(message.cast(), carrier, start, std::ptr::null_mut()));
            first.handover
        };
        record.set_os_id(0);
        if handover.ending == TurnEnding::Finished {
            recount(&self.vm, size_before, 0);
            threads.remove(record);
        } else {
            // SAFETY: the thread has just switched away, and has said where its frames end.
            unsafe { (*record.roots.get()).save_frames(handover.low, handover.high) };
            recount(&self.vm, size_before, size());
        }
        if is_rationed() {
            // SAFETY: the stack is this carrier's until the turn ends, and no frames are left on it.
            unsafe { (*head).vacate_stacks() };
        }
        let is_roused = handover.ending == TurnEnding::Asleep && !record.wakeup.fall_asleep(turn.id.0);
        (
            handover.mutator.expect("the thread gives it back"),
            if is_roused { TurnEnding::Ready } else { handover.ending },
        )
    }
}

/// A thread that has paused reads only the handover.
#[repr(C)]
struct FirstTurn<'c> {
    handover: Handover,
    vm: &'c Vm,
    turn: &'c Turn<Arc<Record>, SharedStack>,
}

/// The outermost frame of a virtual thread. It owns nothing, since a thread that is paused when the program
/// ends is never unwound.
///
/// # Safety
/// The message is a `FirstTurn`, on whose stack this runs.
unsafe extern "C" fn begin(message: *mut ()) -> ! {
    let first = message.cast::<FirstTurn>();
    // SAFETY: the carrier waits for this turn to end. The list of threads keeps the record alive until the last
    // has ended, so this frame can have a copy that is not counted.
    let record = unsafe { ManuallyDrop::new(std::ptr::read(&(*first).turn.thread)) };
    // SAFETY: as above.
    let thread = unsafe { settle_in(first, &record) };
    if catch_unwind(AssertUnwindSafe(|| life::live(thread, life::run_task))).is_err() {
        thread.state().threads.halt(PANIC_STATUS);
    }
    finish(thread)
}

/// Gives the `Thread` at the stack's head. All tenants use that one, since it holds the stack's limits. It is never
/// dropped. This and the next are not inlined, so that they take no room among the frames that each pause copies.
///
/// # Safety
/// The carrier waits with `first`.
#[inline(never)]
unsafe fn settle_in<'s>(first: *mut FirstTurn<'s>, record: &'s Arc<Record>) -> &'s mut Thread<'s> {
    // SAFETY: the head has room for a thread, and is this turn's. An earlier tenant has moved its mutator out.
    unsafe {
        let (vm, stack, handover) = ((*first).vm, &(*first).turn.stack, &raw mut (*first).handover);
        let (place, middle) = (stack.head().cast::<Thread>(), stack.middle());
        if stack.has_head.swap(true, Relaxed) {
            (*place).take_over(handover, record, 0);
        } else {
            let mutator = (*handover).mutator.take().expect("the carrier lends it");
            place.write(StackSizes::new(vm, None).thread(vm, record, mutator, middle.addr(), middle));
            (*place).handover = NonNull::new(handover);
            ration_stacks(&mut *place, Leave::default());
        }
        &mut *place
    }
}

#[inline(never)]
fn finish(thread: &mut Thread) -> ! {
    *thread.roots_mut() = Roots::default();
    thread.pause(TurnEnding::Finished);
    unreachable!("a thread that has finished gets no turn")
}
