//! Asking for native memory under `-XX:MaxProcessMemory`.
//!
//! Whatever takes memory in proportion to what the program does asks first, and gets a [`Leave`] or an
//! `OutOfMemoryError`. Nothing is told of a free, since the budget measures what is in use. Without a budget,
//! asking is one test.
//!
//! ```text
//! let leave = budget::ask(thread, Purpose::Buffer, size)?;   // a safepoint
//! let block = allocate(size);
//! leave.touch(block, size);                                  // unless all of it is written anyway
//! ```

use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use gc::raw::World;
use nmt::budget::Promise;

use super::shortage::{self, Wanted};
use super::signal::Status;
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

/// This is a safepoint. It may collect and shrink the heap, and wait for cleaners.
#[inline]
pub(crate) fn ask(thread: &mut Thread, purpose: Purpose, bytes: usize) -> Result<Leave, Throw> {
    let Some(budget) = &thread.state().budget else { return Ok(Leave::default()) };
    ask_for_spare(budget, bytes).map_or_else(|| ask_slowly(thread, budget, purpose, bytes), Ok)
}

/// For a place that is no safepoint. It is refused if the heap would have to shrink first.
pub(crate) fn try_ask(vm: &Vm, bytes: usize) -> Option<Leave> {
    let Some(budget) = &vm.state.budget else { return Some(Leave::default()) };
    ask_for_spare(budget, bytes).or_else(|| vm.heap.find_room(bytes).map(leave))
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

#[cold]
fn ask_slowly(thread: &mut Thread, budget: &Budget, purpose: Purpose, bytes: usize) -> Result<Leave, Throw> {
    let (vm, began) = (thread.vm(), Instant::now());
    thread.shrink_stacks();
    if let Some(leave) = try_ask(vm, bytes) {
        return Ok(leave);
    }
    // When memory has run out, many threads come here. They gather, so that one collection answers them all.
    let futile = budget.futile.lock().filter(|futile| futile.by != std::thread::current().id());
    if let Some(rest) = futile.and_then(|futile| futile.took.checked_sub(futile.ended.elapsed())) {
        thread.block(Status::Running, || std::thread::sleep(rest))?;
    }
    let promise = match thread.mutator.stop_the_world(|world| make_room(budget, world, bytes, began)) {
        None => await_cleaners(thread, budget, || vm.heap.find_room(bytes))?,
        found => found,
    };
    promise.map(leave).ok_or_else(|| refuse(thread, Wanted::Native(purpose), bytes))
}

/// Does not collect if a collection since `asked` has been in vain.
fn make_room(budget: &Budget, world: &mut World<'_>, bytes: usize, asked: Instant) -> Option<Promise> {
    let promise = budget.process.promise(bytes);
    if promise.is_some() || budget.futile.lock().is_some_and(|futile| futile.ended > asked) {
        return promise;
    }
    let began = Instant::now();
    let promise = world.make_room(bytes);
    if promise.is_none() {
        let by = std::thread::current().id();
        *budget.futile.lock() = Some(Futile { ended: Instant::now(), took: began.elapsed(), by });
    }
    promise
}

/// Memory that a dead object owns may be freed only later, by a cleaner on another thread. If collections
/// have found any such object, this waits a while for `look` to find room.
fn await_cleaners<T>(
    thread: &mut Thread,
    budget: &Budget,
    look: impl Fn() -> Option<T>,
) -> Result<Option<T>, Throw> {
    let cleared = thread.state().cleared.count();
    let mut pause = Duration::from_millis(1);
    while cleared != budget.cleared_before.load(Relaxed) && pause <= LONGEST_PAUSE {
        thread.block(Status::Running, || std::thread::sleep(pause))?;
        if let found @ Some(_) = look() {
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
    let look = || {
        nmt::budget::return_free_pages();
        (budget.process.spare() >= enough).then_some(())
    };
    thread.shrink_stacks();
    Ok(look().is_some() || await_cleaners(thread, budget, look)?.is_some())
}

/// The error for a request that the budget has no room for. This may be a safepoint.
pub(super) fn refuse(thread: &mut Thread, wanted: Wanted, bytes: usize) -> Throw {
    let message = shortage::describe(thread.vm(), wanted, bytes);
    thread.vm().observer.memory_exhausted(thread, &message);
    thread.check_halt().err().unwrap_or_else(|| Throw::out_of_memory(message))
}
