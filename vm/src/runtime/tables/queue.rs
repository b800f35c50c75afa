//! The monitor protocol: two bits in the object's header, and a queue for those who must wait.
//!
//! `LOCKED` says that some thread owns the monitor. `CONTENDED` says that its release must look in the
//! queue. A release clears both and wakes one thread, which sets both when it tries again; so the
//! others in the queue are never forgotten, and at most one thread is being woken at a time.
//! Nothing here sleeps, which lets a model checker drive it.

use std::sync::PoisonError;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use gc::raw::{CONTENDED, LOCKED};

use super::sync::{AtomicU64, Mutex, MutexGuard};

#[inline(always)]
pub(crate) fn try_enter(header: &AtomicU64) -> bool {
    header.fetch_or(LOCKED, Acquire) & LOCKED == 0
}

/// Releases the monitor, unless somebody would have to be woken.
#[inline(always)]
pub(crate) fn try_leave(header: &AtomicU64) -> bool {
    let bits = header.load(Relaxed);
    bits & CONTENDED == 0 && header.compare_exchange(bits, bits & !LOCKED, Release, Relaxed).is_ok()
}

/// Releases the monitor, and gives whether [`Queue::wake_one`] must follow.
pub(crate) fn leave(header: &AtomicU64) -> bool {
    header.fetch_and(!(LOCKED | CONTENDED), Release) & CONTENDED != 0
}

struct Waiter<K, T> {
    object: K,
    thread: T,
    /// False while it waits to be notified.
    is_entering: bool,
}

/// The threads `T` that are queued on some objects `K`, oldest first.
pub(crate) struct Queue<K, T>(Mutex<Vec<Waiter<K, T>>>);

impl<K: PartialEq, T> Queue<K, T> {
    pub(crate) fn new() -> Self {
        Queue(Mutex::new(Vec::new()))
    }

    fn waiters(&self) -> MutexGuard<'_, Vec<Waiter<K, T>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Takes the monitor, or else queues the thread, which must sleep until woken and call this again.
    pub(crate) fn enter_or_queue(&self, header: &AtomicU64, object: K, thread: T) -> bool {
        let mut waiters = self.waiters();
        let is_entered = header.fetch_or(LOCKED | CONTENDED, Acquire) & LOCKED == 0;
        if !is_entered {
            waiters.push(Waiter { object, thread, is_entering: true });
        }
        is_entered
    }

    /// `grant` runs under the queue's lock, so a thread that has left the queue has its grant. The caller
    /// rouses that thread afterwards: any sooner, and it would only wake to wait for this lock.
    pub(crate) fn wake_one(&self, object: K, grant: impl FnOnce(&T)) -> Option<T> {
        let mut waiters = self.waiters();
        let index = waiters.iter().position(|waiter| waiter.is_entering && waiter.object == object)?;
        Some(waiters.remove(index).thread).inspect(grant)
    }

    /// For the owner, before it leaves the monitor to wait.
    pub(crate) fn begin_wait(&self, object: K, thread: T) {
        self.waiters().push(Waiter { object, thread, is_entering: false });
    }

    /// Takes a waiting thread out if it is still queued, and gives whether it was notified. Either way it
    /// must go on with [`Queue::enter_or_queue`].
    pub(crate) fn end_wait(&self, is_thread: impl Fn(&T) -> bool) -> bool {
        let mut waiters = self.waiters();
        let index = waiters.iter().position(|waiter| is_thread(&waiter.thread));
        index.is_none_or(|index| waiters.remove(index).is_entering)
    }

    /// For the owner. The notified are not woken now, only to find the monitor held: they queue to enter.
    pub(crate) fn notify(&self, header: &AtomicU64, object: K, count: usize, mut notified: impl FnMut(&T)) {
        for waiter in
            self.waiters().iter_mut().filter(|it| !it.is_entering && it.object == object).take(count)
        {
            waiter.is_entering = true;
            header.fetch_or(CONTENDED, Relaxed);
            notified(&waiter.thread);
        }
    }

    /// Lets the collector update the objects, and gives back room that a crowd once needed.
    pub(crate) fn visit(&self, mut visit: impl FnMut(&mut K)) {
        let mut waiters = self.waiters();
        waiters.iter_mut().for_each(|waiter| visit(&mut waiter.object));
        let room = 2 * waiters.len();
        waiters.shrink_to(room);
    }
}
