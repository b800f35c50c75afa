//! Stacks under a budget. A call that reaches a thread's limit asks for room to move it.

use super::budget::{Leave, Purpose, ask};
use super::frame::Frame;
use super::tables::stack_ration::{FIRST_STEP, LARGEST_STEP, StackRation, THREAD_SHARE};
use super::thread::Thread;
use super::throw::Throw;

/// Asks for what a new thread needs. This is a safepoint.
pub(crate) fn ask_for_thread(thread: &mut Thread) -> Result<Leave, Throw> {
    ask(thread, Purpose::Thread, THREAD_SHARE)
}

/// Asks for room for the copy of its frames that a virtual thread keeps while it waits. This is a safepoint. It comes
/// before the thread joins any queue, since a wait that has begun cannot fail.
#[inline(never)]
pub(crate) fn ask_for_pause(thread: &mut Thread) -> Result<(), Throw> {
    if let Some(size) = thread.unasked_pause() {
        let leave = ask(thread, Purpose::Stack, size)?;
        thread.keep_for_pause(leave);
    }
    Ok(())
}

/// Draws a new thread's limits in, if there is a budget.
pub(super) fn ration_stacks(thread: &mut Thread, _first_pages: Leave) {
    if thread.state().budget.is_none() {
        return;
    }
    let (guest_end, native_end) = (thread.stack_limit.as_ptr().addr(), thread.native_limit);
    let guest = guest_end.min(thread.stack_base.as_ptr().addr() + FIRST_STEP)..guest_end;
    let native = native_end..native_end.max((&raw const guest).addr() - FIRST_STEP);
    let (guest_limit, native_limit) = (guest.start, native.end);
    thread.stack_ration = Some(StackRation { guest, native, counted: 0, _first_pages, slow_allocations: 0 });
    thread.set_stack_limits(guest_limit, native_limit);
}

fn step(depth: usize) -> usize {
    (depth / 4).clamp(FIRST_STEP, LARGEST_STEP)
}

/// Makes room for an interpreted frame at or above the limit. This is a safepoint.
#[cold]
pub(crate) fn grow_guest_stack(thread: &mut Thread, frame: Frame) -> Result<(), Throw> {
    let (frame, limit) = (frame.as_ptr().addr(), thread.stack_limit.as_ptr().addr());
    let stack = thread.stack_ration.as_ref().map(|ration| ration.guest.clone());
    let stack = stack.filter(|stack| frame < stack.end).ok_or_else(Throw::stack_overflow)?;
    let next = stack.end.min(frame + step(frame.saturating_sub(stack.start)));
    let mut leave = ask(thread, Purpose::Stack, next - limit)?;
    // SAFETY: the addresses lie in this thread's stack, all of which is writable.
    unsafe { leave.touch(std::ptr::with_exposed_provenance_mut(limit), next - limit) };
    thread.set_stack_limits(next, thread.native_limit);
    Ok(())
}

/// Makes room for a compiled frame below the limit. This is a safepoint.
#[cold]
pub(crate) fn grow_native_stack(thread: &mut Thread, frame: usize) -> Result<(), Throw> {
    let limit = thread.native_limit;
    let stack = thread.stack_ration.as_ref().map(|ration| ration.native.clone());
    let stack = stack.filter(|stack| frame >= stack.start).ok_or_else(Throw::stack_overflow)?;
    let next = stack.start.max(frame - step(stack.end.saturating_sub(frame)));
    let mut leave = ask(thread, Purpose::Stack, limit - next)?;
    // SAFETY: the addresses lie in this thread's stack, all of which is writable.
    unsafe { leave.touch(std::ptr::with_exposed_provenance_mut(next), limit - next) };
    thread.set_stack_limits(thread.stack_limit.as_ptr().addr(), next);
    Ok(())
}
