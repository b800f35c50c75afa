//! Monitors. An object's header says only that it is locked; the owner is whoever has it on their lock
//! stack. An uncontended monitor takes no other memory, and a contended one only its queued threads.

mod queue;
mod sync {
    pub(super) use std::sync::atomic::AtomicU64;
    pub(super) use std::sync::{Mutex, MutexGuard};
}

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use gc::raw::{LOCKED, Ref};
use nmt::Tag;

use crate::exception::Throw;
use crate::state::Visit;
use crate::thread::{Deadline, HeldLock, Record, Status, Thread};
use bytecode::CoreClass;

const QUEUE_COUNT: usize = 64;
/// Rounds of spinning before a thread sleeps. Most monitors are held for less time than that takes.
const SPINS: u32 = 8;

type Queue = queue::Queue<Ref, Arc<Record>>;

/// Queues chosen by identity hash, which stays the same when an object moves.
pub(crate) struct Monitors(Box<[Queue]>);

impl Monitors {
    pub(crate) fn new() -> Monitors {
        Monitors(Tag::SYNCHRONIZATION.scope(|| (0..QUEUE_COUNT).map(|_| Queue::new()).collect()))
    }

    pub(crate) fn visit(&self, visit: Visit) {
        Tag::SYNCHRONIZATION.scope(|| self.0.iter().for_each(|queue| queue.visit(&mut *visit)));
    }
}

/// Each unsafe method here takes a reference that is current and not null.
impl<'s> Thread<'s> {
    /// The common cases of [`Thread::lock`], which call nothing.
    #[inline(always)]
    pub(crate) unsafe fn try_lock(&mut self, object: Ref) -> bool {
        // SAFETY: the caller's promise.
        let header = unsafe { self.mutator.base().header(object) };
        let locks = &mut self.roots_mut().locks;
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
    pub(crate) fn try_unlock(&mut self, object: Ref) -> bool {
        let heap = self.mutator.base();
        let locks = &mut self.roots_mut().locks;
        match locks.last_mut().filter(|last| last.object == object) {
            Some(last) if last.count > 1 => last.count -= 1,
            // SAFETY: the lock stack is a root.
            Some(_) if queue::try_leave(unsafe { heap.header(object) }) => _ = locks.pop(),
            _ => return false,
        }
        true
    }

    pub(crate) unsafe fn lock(&mut self, object: Ref) -> Result<(), Throw> {
        // SAFETY: the caller's promise.
        let header = unsafe { self.mutator.base().header(object) };
        if header.load(Relaxed) & LOCKED != 0
            && let Ok(index) = self.held(object)
        {
            let count = &mut self.roots_mut().locks[index].count;
            *count = count.checked_add(1).ok_or_else(Throw::stack_overflow)?;
            return Ok(());
        }
        for round in 0..SPINS {
            if header.load(Relaxed) & LOCKED == 0 && queue::try_enter(header) {
                self.push_lock(HeldLock { object, count: 1 });
                return Ok(());
            }
            (0..1 << round).for_each(|_| std::hint::spin_loop());
        }
        self.roots_mut().subject = object;
        self.enter_subject(1)
    }

    pub(crate) fn unlock(&mut self, object: Ref) -> Result<(), Throw> {
        let index = self.held(object)?;
        match &mut self.roots_mut().locks[index].count {
            1 => _ = self.release(index),
            count => *count -= 1,
        }
        Ok(())
    }

    pub(crate) fn holds_lock(&self, object: Ref) -> bool {
        self.roots().locks.iter().any(|lock| lock.object == object)
    }

    /// Gives whether the thread was notified, rather than interrupted or out of time.
    pub(crate) fn wait(&mut self, object: Ref, deadline: Deadline) -> Result<bool, Throw> {
        let (index, record) = (self.held(object)?, self.record());
        // SAFETY: the lock stack is a root.
        let queue = unsafe { self.queue_of(object) };
        Tag::SYNCHRONIZATION.scope(|| queue.begin_wait(object, record.clone()));
        self.roots_mut().subject = object;
        let count = self.release(index);
        self.await_signal(deadline.status(), deadline, |flags| flags.granted || flags.interrupted)?;
        let was_notified = queue.end_wait(|waiter| waiter.id == record.id);
        record.signal.with(|flags| flags.granted = false);
        self.enter_subject(count).map(|()| was_notified)
    }

    pub(crate) fn notify(&mut self, object: Ref, count: usize) -> Result<(), Throw> {
        self.held(object)?;
        // SAFETY: the lock stack is a root.
        unsafe {
            let header = self.mutator.base().header(object);
            self.queue_of(object).notify(header, object, count, |waiter| waiter.set_status(Status::Blocked));
        }
        Ok(())
    }

    pub(crate) fn release_all_locks(&mut self) {
        for index in (0..self.roots().locks.len()).rev() {
            self.release(index);
        }
    }

    fn held(&self, object: Ref) -> Result<usize, Throw> {
        let index = self.roots().locks.iter().rposition(|lock| lock.object == object);
        index
            .ok_or_else(|| Throw::new(CoreClass::IllegalMonitorStateException, "current thread is not owner"))
    }

    fn push_lock(&mut self, lock: HeldLock) {
        Tag::SYNCHRONIZATION.scope(|| self.roots_mut().locks.push(lock));
    }

    unsafe fn queue_of(&mut self, object: Ref) -> &'s Queue {
        // SAFETY: the caller's promise.
        &self.state().monitors.0[unsafe { self.mutator.assign_identity_hash(object) } as usize % QUEUE_COUNT]
    }

    /// Enters the monitor in the root `subject`, sleeping for as long as that takes.
    fn enter_subject(&mut self, count: u32) -> Result<(), Throw> {
        loop {
            let (object, record) = (self.roots().subject, self.record());
            // SAFETY: it is a root.
            let (queue, header) = unsafe { (self.queue_of(object), self.mutator.base().header(object)) };
            if Tag::SYNCHRONIZATION.scope(|| queue.enter_or_queue(header, object, record.clone())) {
                self.roots_mut().subject = Ref::NULL;
                self.push_lock(HeldLock { object, count });
                return Ok(());
            }
            self.await_signal(Status::Blocked, Deadline::NEVER, |flags| std::mem::take(&mut flags.granted))?;
        }
    }

    /// Leaves a monitor altogether, and gives how often it had been entered.
    fn release(&mut self, index: usize) -> u32 {
        let HeldLock { object, count } = self.roots_mut().locks.remove(index);
        // SAFETY: it was a root until now.
        unsafe {
            if queue::leave(self.mutator.base().header(object)) {
                let grant = |waiter: &Arc<Record>| waiter.signal.with(|flags| flags.granted = true);
                self.queue_of(object).wake_one(object, grant).inspect(|waiter| waiter.signal.rouse());
            }
        }
        count
    }
}
