//! The monitor protocol: two bits in the object's header, and a queue for those who must wait.
//!
//! `LOCKED` says that some thread owns the monitor. `CONTENDED` says that its release must look in the
//! queue. A release clears both and wakes one thread, which sets both when it tries again; so the
//! others in the queue are never forgotten, and at most one thread is being woken at a time.
//! Nothing here sleeps, which lets a model checker drive it.

use std::collections::BTreeMap;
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

/// An object, with a hash that stays the same when it moves.
#[derive(Clone, Copy)]
pub(crate) struct Subject<K> {
    pub object: K,
    pub hash: u32,
}

/// Where a thread is in a queue. Those of one monitor lie side by side, oldest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Place {
    hash: u32,
    /// False while it waits to be notified.
    is_entering: bool,
    ticket: u64,
}

struct Waiters<K, T> {
    queued: BTreeMap<Place, (K, T)>,
    tickets: u64,
}

impl<K: PartialEq, T> Waiters<K, T> {
    fn add(&mut self, Subject { object, hash }: Subject<K>, is_entering: bool, thread: T) -> Place {
        self.tickets += 1;
        let place = Place { hash, is_entering, ticket: self.tickets };
        self.queued.insert(place, (object, thread));
        place
    }

    fn take_oldest(&mut self, subject: &Subject<K>, is_entering: bool) -> Option<(Place, (K, T))> {
        let place = |ticket| Place { hash: subject.hash, is_entering, ticket };
        let mut candidates = self.queued.range(place(0)..=place(u64::MAX));
        let (&oldest, _) = candidates.find(|(_, (object, _))| *object == subject.object)?;
        self.queued.remove_entry(&oldest)
    }
}

/// The threads `T` that are queued on some objects `K`.
pub(crate) struct Queue<K, T>(Mutex<Waiters<K, T>>);

impl<K: PartialEq, T> Queue<K, T> {
    pub(crate) fn new() -> Self {
        Queue(Mutex::new(Waiters { queued: BTreeMap::new(), tickets: 0 }))
    }

    fn waiters(&self) -> MutexGuard<'_, Waiters<K, T>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Takes the monitor, or else queues the thread, which must sleep until woken and call this again.
    pub(crate) fn enter_or_queue(&self, header: &AtomicU64, subject: Subject<K>, thread: T) -> bool {
        let mut waiters = self.waiters();
        let is_entered = header.fetch_or(LOCKED | CONTENDED, Acquire) & LOCKED == 0;
        if !is_entered {
            waiters.add(subject, true, thread);
        }
        is_entered
    }

    /// `grant` runs under the queue's lock, so a thread that has left the queue has its grant. The caller
    /// rouses that thread afterwards: any sooner, and it would only wake to wait for this lock.
    pub(crate) fn wake_one(&self, subject: Subject<K>, grant: impl FnOnce(&T)) -> Option<T> {
        let mut waiters = self.waiters();
        let (_, (_, thread)) = waiters.take_oldest(&subject, true)?;
        Some(thread).inspect(grant)
    }

    /// For the owner, before it leaves the monitor to wait.
    pub(crate) fn begin_wait(&self, subject: Subject<K>, thread: T) -> Place {
        self.waiters().add(subject, false, thread)
    }

    /// Takes a waiting thread out if it is still queued, and gives whether it was notified. Either way it
    /// must go on with [`Queue::enter_or_queue`].
    pub(crate) fn end_wait(&self, place: Place) -> bool {
        let queued = &mut self.waiters().queued;
        queued.remove(&Place { is_entering: true, ..place });
        queued.remove(&place).is_none()
    }

    /// For the owner. The notified are not woken now, only to find the monitor held: they queue to enter.
    pub(crate) fn notify(
        &self,
        header: &AtomicU64,
        subject: Subject<K>,
        count: usize,
        mut notified: impl FnMut(&T),
    ) {
        let mut waiters = self.waiters();
        for _ in 0..count {
            let Some((place, waiter)) = waiters.take_oldest(&subject, false) else { break };
            header.fetch_or(CONTENDED, Relaxed);
            notified(&waiter.1);
            waiters.queued.insert(Place { is_entering: true, ..place }, waiter);
        }
    }

    /// Lets the collector update the objects.
    pub(crate) fn visit(&self, mut visit: impl FnMut(&mut K)) {
        let queued = &mut self.waiters().queued;
        queued.values_mut().for_each(|(object, _)| visit(object));
        // An empty map keeps its last node.
        if queued.is_empty() {
            queued.clear();
        }
    }
}
