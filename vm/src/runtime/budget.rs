//! Asking for native memory under `-XX:MaxProcessMemory` and `ulimit -v`.
//!
//! Whatever takes memory in proportion to what the program does asks first, and gets a [`Leave`] or an
//! `OutOfMemoryError`. Nothing is told of a free, since the budget measures what is in use. Without a limit,
//! asking is two tests.
//!
//! ```text
//! let leave = budget::ask(thread, Purpose::Buffer, size)?;   // a safepoint
//! let block = allocate(size);
//! leave.touch(block, size);                                  // unless all of it is written anyway
//! ```

use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use gc::raw::World;
use gc::{Cause, Heap};
use nmt::budget::{AddressSpace, Promise};

use super::shortage::{self, Wanted};
use super::state::State;
use super::tables::budget::{Budget, Futile};
pub(crate) use super::tables::budget::{Held, Leave, Purpose};
use super::thread::{Thread, Vm};
use super::throw::Throw;

/// Up to this size, a block is in use so soon that its room need not be set aside.
const SMALL: usize = 4096;
/// What malloc and a table add to a block, roughly.
const BLOCK_OVERHEAD: usize = 32;
/// Cleaners get pauses that double up to this, in which to free memory.
const LONGEST_PAUSE: Duration = Duration::from_millis(256);
/// When collections fail one thread after another, the next waits up to this many times as long as the last took.
const LONGEST_LULL: u32 = 8;
/// A hash table with fewer entries grows without asking. A larger one asks while it has room for this many, since
/// other threads go on adding meanwhile.
const SMALL_TABLE: usize = 16 << 10;
const TABLE_SLACK: usize = 1 << 10;

/// This is a safepoint. It may collect and shrink the heap, and wait for cleaners.
#[inline]
pub(crate) fn ask(thread: &mut Thread, purpose: Purpose, bytes: usize) -> Result<Leave, Throw> {
    if let Some(space) = &thread.state().address_space
        && !space.can_allocate(bytes.saturating_add(BLOCK_OVERHEAD))
    {
        free_addresses(thread, space, purpose, bytes)?;
    }
    let Some(budget) = &thread.state().budget else { return Ok(Leave::default()) };
    ask_for_spare(budget, bytes).map_or_else(|| ask_slowly(thread, budget, purpose, bytes), Ok)
}

/// For a place that is no safepoint, and can do without. It is refused unless the room is there already.
pub(crate) fn try_ask(state: &State, bytes: usize) -> Option<Leave> {
    if state.address_space.as_ref().is_some_and(|space| !space.can_allocate(bytes)) {
        return None;
    }
    state.budget.as_ref().map_or(Some(Leave::default()), |budget| ask_for_spare(budget, bytes))
}

/// The same, but it also finds what malloc has kept, which can take milliseconds.
pub(crate) fn ask_without_collecting(state: &State, heap: &Heap, bytes: usize) -> Option<Leave> {
    try_ask(state, bytes).or_else(|| {
        drop(heap.find_room(bytes)?);
        try_ask(state, bytes)
    })
}

/// For whoever has stopped the world. It may collect.
pub(crate) fn ask_while_stopped(vm: &Vm, world: &mut World<'_>, bytes: usize) -> Option<Leave> {
    ask_without_collecting(&vm.state, &vm.heap, bytes).or_else(|| {
        drop(world.make_room(bytes)?);
        try_ask(&vm.state, bytes)
    })
}

/// Comes before an entry is added to a hash table, which takes twice its size at once when it is full. `fill`
/// gives its length and capacity, and `reserve` makes room for so many more. This is a safepoint.
#[inline]
pub(crate) fn ask_for_entry(
    thread: &mut Thread,
    entry_size: usize,
    fill: impl FnOnce() -> (usize, usize),
    reserve: impl FnOnce(usize),
) -> Result<(), Throw> {
    if let Some((length @ SMALL_TABLE.., capacity)) = thread.state().is_limited().then(fill)
        && capacity - length < TABLE_SLACK
    {
        let buckets = 2 * (length / 7 * 8).next_power_of_two();
        let _leave = ask(thread, Purpose::Internal, buckets * (entry_size + 1))?;
        reserve(2 * TABLE_SLACK);
    }
    Ok(())
}

#[inline]
fn ask_for_spare(budget: &Budget, bytes: usize) -> Option<Leave> {
    if bytes > SMALL {
        return budget.process.promise(bytes).map(leave);
    }
    budget.process.grant(bytes + BLOCK_OVERHEAD).then_some(Leave { is_budgeted: true, promise: None })
}

fn leave(promise: Promise) -> Leave {
    Leave { is_budgeted: true, promise: Some(promise) }
}

/// The heap's addresses are its own for good, so a collection helps only with what dead objects own.
#[cold]
fn free_addresses(
    thread: &mut Thread,
    space: &AddressSpace,
    purpose: Purpose,
    bytes: usize,
) -> Result<(), Throw> {
    if purpose != Purpose::Stack {
        thread.mutator.collect(Cause::AllocationFailure);
    }
    let has_room = space.can_allocate(bytes.saturating_add(BLOCK_OVERHEAD));
    has_room.then_some(()).ok_or_else(|| Throw::out_of_memory(shortage::of_addresses(space, purpose, bytes)))
}

#[cold]
fn ask_slowly(thread: &mut Thread, budget: &Budget, purpose: Purpose, bytes: usize) -> Result<Leave, Throw> {
    let (asked, asker) = (Instant::now(), thread.id().0);
    let futile = budget.futile.lock().filter(|futile| futile.by != asker);
    // Thousands of virtual threads can be on their way to this point, and they cannot have a collection each.
    let is_lull = futile.is_some_and(Futile::is_lull);
    if is_lull && purpose == Purpose::Stack && thread.handover.is_some() {
        return Err(shortage_error(thread, Wanted::Native(purpose), bytes));
    }
    thread.shrink_stacks();
    if let Some(leave) = look_for_room(thread, budget, bytes) {
        return Ok(leave);
    }
    // When memory has run out, many threads come here. They gather, so that one collection answers them all.
    if let Some(rest) = futile.and_then(|futile| futile.took.checked_sub(futile.ended.elapsed())) {
        sleep(thread, rest)?;
    }
    let promise = thread.mutator.stop_the_world(|world| make_room(budget, world, bytes, asked, asker));
    let look = |thread: &mut Thread| look_for_room(thread, budget, bytes);
    let found = match promise.map(leave).or_else(|| fill_hole(budget, bytes)) {
        None => await_cleaners(thread, budget, look)?,
        found => found,
    };
    found.ok_or_else(|| refuse(thread, Wanted::Native(purpose), bytes))
}

/// Finds what has been freed, without a collection. This is a safepoint.
fn look_for_room(thread: &mut Thread, budget: &Budget, bytes: usize) -> Option<Leave> {
    release_retired(thread);
    thread.vm().heap.find_room(bytes).map(leave).or_else(|| fill_hole(budget, bytes))
}

fn fill_hole(budget: &Budget, bytes: usize) -> Option<Leave> {
    if bytes > SMALL {
        return None;
    }
    budget.process.count_holes();
    ask_for_spare(budget, bytes)
}

fn release_retired(thread: &mut Thread) {
    let buffers = &thread.state().buffers;
    if buffers.has_retired() {
        drop(thread.mutator.stop_the_world(|world| buffers.take_retired(world)));
    }
}

/// Unlike [`Thread::block`], it has no carrier started to stand in, which would take more memory.
fn sleep(thread: &mut Thread, time: Duration) -> Result<(), Throw> {
    thread.mutator.blocking(|| std::thread::sleep(time));
    thread.check_halt()
}

/// Does not collect if a collection since `asked` has been in vain.
fn make_room(
    budget: &Budget,
    world: &mut World<'_>,
    bytes: usize,
    asked: Instant,
    by: u64,
) -> Option<Promise> {
    let (promise, last) = (budget.process.promise(bytes), *budget.futile.lock());
    if promise.is_some() || last.is_some_and(|futile| futile.ended > asked) {
        return promise;
    }
    let began = Instant::now();
    let promise = world.make_room(bytes);
    let follows = |last: &Futile| last.by != by && asked - last.ended < last.took * (last.streak + 2);
    let streak = last.filter(follows).map_or(0, |last| (last.streak + 1).min(LONGEST_LULL));
    *budget.futile.lock() =
        promise.is_none().then(|| Futile { ended: Instant::now(), took: began.elapsed(), by, streak });
    promise
}

/// Memory that a dead object owns may be freed only later, by a cleaner on another thread. If collections
/// have found any such object, this waits a while for `look` to find room.
fn await_cleaners<T>(
    thread: &mut Thread,
    budget: &Budget,
    look: impl Fn(&mut Thread) -> Option<T>,
) -> Result<Option<T>, Throw> {
    let cleared = thread.state().cleared.count();
    let mut pause = Duration::from_millis(1);
    while cleared != budget.cleared_before.load(Relaxed) && pause <= LONGEST_PAUSE {
        sleep(thread, pause)?;
        if let found @ Some(_) = look(thread) {
            return Ok(found);
        }
        pause *= 2;
    }
    budget.cleared_before.store(cleared, Relaxed);
    Ok(None)
}

/// After the heap has had no room: whether enough native memory has been freed since to try again.
pub(super) fn await_room_for_heap(thread: &mut Thread) -> Result<bool, Throw> {
    let Some(budget) = &thread.state().budget else { return Ok(false) };
    let enough = budget.process.spare() + (budget.process.limit() / 64) as isize;
    let look = |thread: &mut Thread| {
        release_retired(thread);
        nmt::budget::return_free_pages();
        (budget.process.spare() >= enough).then_some(())
    };
    thread.shrink_stacks();
    Ok(look(thread).is_some() || await_cleaners(thread, budget, look)?.is_some())
}

/// The error for a request that the budget has no room for. This may be a safepoint.
pub(super) fn refuse(thread: &mut Thread, wanted: Wanted, bytes: usize) -> Throw {
    thread.state().budget.iter().for_each(|budget| budget.process.note_refusal());
    shortage_error(thread, wanted, bytes)
}

fn shortage_error(thread: &mut Thread, wanted: Wanted, bytes: usize) -> Throw {
    let message = shortage::describe(thread.vm(), wanted, bytes);
    thread.vm().observer.memory_exhausted(thread, &message);
    thread.check_halt().err().unwrap_or_else(|| Throw::Shortage(Box::new(message)))
}
