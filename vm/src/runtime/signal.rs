//! The one place where a guest thread sleeps, and all that can wake it.

use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};

/// Numbered as the built-in `thread_state` gives them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Status {
    Running = 1,
    Blocked,
    Waiting,
    TimedWaiting,
    Ended,
}

#[derive(Default)]
pub(crate) struct Flags {
    /// A monitor that the thread was queued for has been released.
    pub granted: bool,
    pub permit: bool,
    pub interrupted: bool,
    /// What the thread awaits with [`Waiters`](super::record::Waiters) may have come about.
    pub nudged: bool,
    pub halted: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Deadline(pub(super) Option<Instant>);

impl Deadline {
    pub(crate) const NEVER: Deadline = Deadline(None);

    /// A negative time never passes.
    pub(crate) fn after_nanos(nanos: i64) -> Deadline {
        Deadline(
            nanos.try_into().ok().and_then(|nanos| Instant::now().checked_add(Duration::from_nanos(nanos))),
        )
    }

    pub(crate) fn status(self) -> Status {
        if self.0.is_some() { Status::TimedWaiting } else { Status::Waiting }
    }
}

#[derive(Default)]
pub(crate) struct Signal {
    flags: Mutex<Flags>,
    changed: Condvar,
}

impl Signal {
    pub(crate) fn with<R>(&self, work: impl FnOnce(&mut Flags) -> R) -> R {
        work(&mut self.flags.lock())
    }

    /// Makes a sleeping platform thread look at its flags again.
    pub(super) fn rouse(&self) {
        self.changed.notify_one();
    }

    /// Whether `take` succeeded before the deadline and the program's end.
    pub(super) fn wait(&self, deadline: Deadline, mut take: impl FnMut(&mut Flags) -> bool) -> bool {
        let mut flags = self.flags.lock();
        while !take(&mut flags) {
            match deadline.0 {
                _ if flags.halted => return false,
                None => self.changed.wait(&mut flags),
                Some(end) if self.changed.wait_until(&mut flags, end).timed_out() => return false,
                Some(_) => {}
            }
        }
        true
    }
}
