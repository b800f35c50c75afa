//! Stopping every thread that uses the heap.
//!
//! An attached thread is *running*, and may touch the heap, or it is not. A thread that wants the world
//! stopped takes a ticket, and has its turn once no thread is running. Threads that paused for one stop
//! count as running the moment it ends, so each gets to its next poll before another stop can begin, and a
//! stream of stops starves nobody. Threads that are blocked elsewhere cost a stop nothing.

use super::sync::{AtomicBool, AtomicU32, Condvar, Mutex, MutexGuard, SPINS};
use std::sync::{PoisonError, atomic::Ordering::Relaxed};

#[derive(Default)]
#[repr(align(128))]
pub(crate) struct Safepoint {
    /// A hint that some ticket is waiting or being served. The lock orders everything else.
    requested: AtomicBool,
    /// Changes whenever a waiter may be able to go on.
    signals: AtomicU32,
    threads: Mutex<Threads>,
    stopper_may_start: Condvar,
    stop_ended: Condvar,
}

#[derive(Default)]
struct Threads {
    running: usize,
    paused: usize,
    sleeping: usize,
    tickets_taken: u64,
    tickets_served: u64,
}

impl Threads {
    fn stop_is_wanted(&self) -> bool {
        self.tickets_taken != self.tickets_served
    }
}

type Guard<'a> = MutexGuard<'a, Threads>;

impl Safepoint {
    /// The flag that running threads poll.
    #[inline(always)]
    pub(crate) fn requested(&self) -> &AtomicBool {
        &self.requested
    }

    /// Makes the calling thread running, after any stop that is under way.
    pub(crate) fn enter(&self) {
        let mut threads = self.lock();
        if threads.stop_is_wanted() {
            self.wait_out_stop(threads);
        } else {
            threads.running += 1;
        }
    }

    /// Makes the calling thread no longer running.
    pub(crate) fn leave(&self) {
        self.stop_running(&mut self.lock());
    }

    /// Lets a stop happen, if one is wanted.
    pub(crate) fn pause(&self) {
        let mut threads = self.lock();
        if threads.stop_is_wanted() {
            self.stop_running(&mut threads);
            self.wait_out_stop(threads);
        }
    }

    /// Returns when no thread is running. The caller was, and must call [`Safepoint::resume`].
    pub(crate) fn stop(&self) {
        self.take_turn(self.lock());
    }

    /// Like [`Safepoint::stop`], but if another thread is ahead, pauses for it and returns false.
    pub(crate) fn stop_unless_stopping(&self) -> bool {
        let mut threads = self.lock();
        let first = !threads.stop_is_wanted();
        if first {
            self.take_turn(threads);
        } else {
            self.stop_running(&mut threads);
            self.wait_out_stop(threads);
        }
        first
    }

    /// Ends the caller's stop, and makes it running again.
    pub(crate) fn resume(&self) {
        let mut threads = self.lock();
        threads.running = std::mem::take(&mut threads.paused) + 1;
        threads.tickets_served += 1;
        self.requested.store(threads.stop_is_wanted(), Relaxed);
        self.signal(&threads, &self.stop_ended);
    }

    fn take_turn<'a>(&'a self, mut threads: Guard<'a>) {
        let ticket = threads.tickets_taken;
        threads.tickets_taken += 1;
        self.requested.store(true, Relaxed);
        self.stop_running(&mut threads);
        self.wait(threads, &self.stopper_may_start, |threads| {
            threads.tickets_served == ticket && threads.running == 0
        });
    }

    fn wait_out_stop<'a>(&'a self, mut threads: Guard<'a>) {
        threads.paused += 1;
        let served = threads.tickets_served;
        self.wait(threads, &self.stop_ended, |threads| threads.tickets_served != served);
    }

    fn stop_running(&self, threads: &mut Threads) {
        threads.running -= 1;
        if threads.running == 0 && threads.stop_is_wanted() {
            self.signal(threads, &self.stopper_may_start);
        }
    }

    fn signal(&self, threads: &Threads, change: &Condvar) {
        self.signals.fetch_add(1, Relaxed);
        if threads.sleeping != 0 {
            change.notify_all();
        }
    }

    fn wait<'a>(&'a self, mut threads: Guard<'a>, change: &Condvar, done: impl Fn(&Threads) -> bool) {
        // In a crowd, spinning would only keep the processor from a thread that is being waited for.
        let mut spins = if threads.running + threads.paused <= 4 { SPINS } else { 0 };
        while !done(&threads) {
            if spins > 0 {
                let seen = self.signals.load(Relaxed);
                drop(threads);
                while spins > 0 && self.signals.load(Relaxed) == seen {
                    spins -= 1;
                    std::hint::spin_loop();
                }
                threads = self.lock();
            } else {
                threads.sleeping += 1;
                threads = change.wait(threads).unwrap_or_else(PoisonError::into_inner);
                threads.sleeping -= 1;
            }
        }
    }

    fn lock(&self) -> Guard<'_> {
        self.threads.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
