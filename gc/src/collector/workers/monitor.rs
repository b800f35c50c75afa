//! State under a lock, and waiting for it to change.

use super::sync::{AtomicUsize, Condvar, Mutex, MutexGuard, SPINS};
use std::sync::{PoisonError, atomic::Ordering::Relaxed};

/// It has its cache lines to itself, since waiters spin on it.
#[derive(Default)]
#[repr(align(128))]
pub(super) struct Monitor<S> {
    guarded: Mutex<Guarded<S>>,
    /// What a waiter spins on. The lock orders everything else.
    announcements: AtomicUsize,
    announced: Condvar,
}

#[derive(Default)]
struct Guarded<S> {
    state: S,
    sleeping: usize,
}

impl<S> Monitor<S> {
    /// Makes a change that no thread is waiting for.
    pub(super) fn change<R>(&self, change: impl FnOnce(&mut S) -> R) -> R {
        change(&mut self.lock().state)
    }

    /// Makes a change, and has every waiter look again.
    pub(super) fn announce(&self, change: impl FnOnce(&mut S)) {
        let mut guarded = self.lock();
        change(&mut guarded.state);
        let has_sleepers = guarded.sleeping != 0;
        drop(guarded);
        self.announcements.fetch_add(1, Relaxed);
        if has_sleepers {
            self.announced.notify_all();
        }
    }

    /// Tries `attempt` now and after each announcement, until it gives something.
    pub(super) fn wait<R>(&self, mut attempt: impl FnMut(&mut S) -> Option<R>) -> R {
        let (mut guarded, mut spins) = (self.lock(), SPINS);
        loop {
            if let Some(result) = attempt(&mut guarded.state) {
                return result;
            }
            if spins == 0 {
                guarded.sleeping += 1;
                guarded = self.announced.wait(guarded).unwrap_or_else(PoisonError::into_inner);
                guarded.sleeping -= 1;
                continue;
            }
            let seen = self.announcements.load(Relaxed);
            drop(guarded);
            while spins != 0 && self.announcements.load(Relaxed) == seen {
                spins -= 1;
                std::hint::spin_loop();
            }
            guarded = self.lock();
        }
    }

    fn lock(&self) -> MutexGuard<'_, Guarded<S>> {
        self.guarded.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
