//! Monitors. An object's header says only that it is locked; the owner is whoever has it on their lock
//! stack. An uncontended monitor takes no other memory, and a contended one only its queued threads.
//!
//! Each unsafe function here takes a reference that is current and not null.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use bytecode::CoreClass;
use gc::raw::{LOCKED, Ref};
use nmt::Tag;

use super::record::Record;
use super::roots::HeldLock;
use super::signal::{Deadline, Status};
use super::stack_growth::ask_for_pause;
use super::tables::monitors::{QUEUE_COUNT, Queue};
use super::tables::queue::{self, Subject};
use super::thread::Thread;
use super::throw::Throw;

/// Rounds of spinning before a thread sleeps. Most monitors are held for less time than that takes.
const SPINS: u32 = 8;

/// The common cases of [`lock`], which call nothing.
#[inline(always)]
pub(crate) unsafe fn try_lock(thread: &mut Thread, object: Ref) -> bool {
    // SAFETY: the object is current and not null, and the header is not used past a safepoint.
    let header = unsafe { thread.mutator.base().header(object) };
    let locks = &mut thread.roots_mut().locks;
    if let Some(last) = locks.last_mut().filter(|last| last.object == object && last.count < u32::MAX) {
        last.count += 1;
        return true;
    }
    let is_locked = locks.len() != locks.capacity() && queue::try_enter(header);
    if is_locked {
        locks.spare_capacity_mut()[0].write(HeldLock { object, count: 1 });
        // SAFETY: that element has just been written.
        unsafe { locks.set_len(locks.len() + 1) };
    }
    is_locked
}

#[inline(always)]
pub(crate) fn try_unlock(thread: &mut Thread, object: Ref) -> bool {
    let heap = thread.mutator.base();
    let locks = &mut thread.roots_mut().locks;
    match locks.last_mut().filter(|last| last.object == object) {
        Some(last) if last.count > 1 => last.count -= 1,
        // SAFETY: the lock stack is a root.
        Some(_) if queue::try_leave(unsafe { heap.header(object) }) => _ = locks.pop(),
        _ => return false,
    }
    true
}

pub(crate) unsafe fn lock(thread: &mut Thread, object: Ref) -> Result<(), Throw> {
    // SAFETY: the object is current and not null, and the header is not used past a safepoint.
    let header = unsafe { thread.mutator.base().header(object) };
    if header.load(Relaxed) & LOCKED != 0
        && let Ok(index) = held(thread, object)
    {
        let count = &mut thread.roots_mut().locks[index].count;
        *count = count.checked_add(1).ok_or_else(Throw::stack_overflow)?;
        return Ok(());
    }
    for round in 0..SPINS {
        if header.load(Relaxed) & LOCKED == 0 && queue::try_enter(header) {
            push_lock(thread, HeldLock { object, count: 1 });
            return Ok(());
        }
        (0..1 << round).for_each(|_| std::hint::spin_loop());
    }
    thread.roots_mut().subject = object;
    ask_for_pause(thread).inspect_err(|_| thread.roots_mut().subject = Ref::NULL)?;
    enter_subject(thread, 1)
}

pub(crate) fn unlock(thread: &mut Thread, object: Ref) -> Result<(), Throw> {
    let index = held(thread, object)?;
    match &mut thread.roots_mut().locks[index].count {
        1 => _ = release(thread, index),
        count => *count -= 1,
    }
    Ok(())
}

pub(crate) fn holds_lock(thread: &Thread, object: Ref) -> bool {
    thread.roots().locks.iter().any(|lock| lock.object == object)
}

/// Gives whether the thread was notified, rather than interrupted or out of time.
pub(crate) fn wait(thread: &mut Thread, object: Ref, deadline: Deadline) -> Result<bool, Throw> {
    let (index, record) = (held(thread, object)?, thread.record());
    // SAFETY: the lock stack is a root.
    let (queue, subject) = unsafe { queue_of(thread, object) };
    let place = Tag::SYNCHRONIZATION.scope(|| queue.begin_wait(subject, record.clone()));
    thread.roots_mut().subject = object;
    let count = release(thread, index);
    thread.await_signal(deadline.status(), deadline, |flags| flags.granted || flags.interrupted)?;
    let was_notified = queue.end_wait(place);
    record.signal.with(|flags| flags.granted = false);
    enter_subject(thread, count).map(|()| was_notified)
}

pub(crate) fn notify(thread: &mut Thread, object: Ref, count: usize) -> Result<(), Throw> {
    held(thread, object)?;
    // SAFETY: the lock stack is a root.
    let ((queue, subject), header) =
        unsafe { (queue_of(thread, object), thread.mutator.base().header(object)) };
    Tag::SYNCHRONIZATION
        .scope(|| queue.notify(header, subject, count, |waiter| waiter.set_status(Status::Blocked)));
    Ok(())
}

pub(crate) fn release_all_locks(thread: &mut Thread) {
    for index in (0..thread.roots().locks.len()).rev() {
        release(thread, index);
    }
}

fn held(thread: &Thread, object: Ref) -> Result<usize, Throw> {
    let index = thread.roots().locks.iter().rposition(|lock| lock.object == object);
    index.ok_or_else(|| Throw::new(CoreClass::IllegalMonitorStateException, "current thread is not owner"))
}

fn push_lock(thread: &mut Thread, lock: HeldLock) {
    Tag::SYNCHRONIZATION.scope(|| thread.roots_mut().locks.push(lock));
}

unsafe fn queue_of<'s>(thread: &mut Thread<'s>, object: Ref) -> (&'s Queue, Subject<Ref>) {
    // SAFETY: the object is current and not null, and giving it a hash is no safepoint.
    let hash = unsafe { thread.mutator.assign_identity_hash(object) };
    (&thread.state().monitors.0[hash as usize % QUEUE_COUNT], Subject { object, hash })
}

/// Enters the monitor in the root `subject`, sleeping for as long as that takes.
fn enter_subject(thread: &mut Thread, count: u32) -> Result<(), Throw> {
    loop {
        let (object, record) = (thread.roots().subject, thread.record());
        // SAFETY: it is a root.
        let ((queue, subject), header) =
            unsafe { (queue_of(thread, object), thread.mutator.base().header(object)) };
        if Tag::SYNCHRONIZATION.scope(|| queue.enter_or_queue(header, subject, record.clone())) {
            thread.roots_mut().subject = Ref::NULL;
            push_lock(thread, HeldLock { object, count });
            return Ok(());
        }
        thread.await_signal(Status::Blocked, Deadline::NEVER, |flags| std::mem::take(&mut flags.granted))?;
    }
}

/// Leaves a monitor altogether, and gives how often it had been entered.
fn release(thread: &mut Thread, index: usize) -> u32 {
    let HeldLock { object, count } = thread.roots_mut().locks.remove(index);
    // SAFETY: it was a root until now.
    unsafe {
        if queue::leave(thread.mutator.base().header(object)) {
            let grant = |waiter: &Arc<Record>| waiter.signal.with(|flags| flags.granted = true);
            let (queue, subject) = queue_of(thread, object);
            queue.wake_one(subject, grant).inspect(|waiter| thread.state().threads.rouse(waiter));
        }
    }
    count
}
