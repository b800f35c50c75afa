//! The board under a lock, with the OS threads that wait on it: the carriers, and one timekeeper.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use nmt::Tag;
use parking_lot::{Condvar, Mutex, MutexGuard};

use super::board::{Board, StackId, Turn, TurnEnding};

/// How often the timekeeper looks for long turns, while there are any turns.
const LOOK_INTERVAL: Duration = Duration::from_millis(10);
/// One idle carrier stays awake for about as long as waking it would take.
const LINGER: Duration = Duration::from_micros(8);
/// As the JDK's `maxPoolSize`.
const MOST_CARRIERS: usize = 256;
/// How many timers fire for one hold of the lock.
const TIMER_BATCH: usize = 256;

/// When a timer is due, and a number that no other timer has.
pub(crate) type TimerKey = (Instant, u64);

/// What the timekeeper has to do next.
pub(crate) enum Chore<T> {
    Wake(Vec<T>),
    /// These have held up another tenant of their stack for long enough.
    Interrupt(Vec<T>),
    /// It must report a failure with [`Scheduler::carrier_failed`].
    StartCarrier,
}

struct Shared<T, S> {
    board: Board<T, S>,
    timers: BTreeMap<TimerKey, T>,
    parallelism: usize,
    /// Carriers that the system has held since the look before last. Others stand in for them.
    stalled: usize,
    carriers: usize,
    idle: usize,
    /// A carrier is on its way to the board. It calls the next, so a burst costs its maker one system call.
    is_carrier_called: bool,
    next_look: Option<Instant>,
    is_closed: bool,
}

impl<T: Clone, S> Shared<T, S> {
    fn has_work_for_another(&self) -> bool {
        self.board.has_ready() && self.board.turns < self.parallelism + self.stalled
    }

    fn lacks_carrier(&self) -> bool {
        self.has_work_for_another()
            && !self.is_carrier_called
            && self.carriers < (self.parallelism + self.stalled).min(MOST_CARRIERS.max(self.parallelism))
    }
}

pub(crate) struct Scheduler<T, S> {
    shared: Mutex<Shared<T, S>>,
    carrier_wanted: Condvar,
    timekeeper_wanted: Condvar,
}

impl<T: Clone, S> Scheduler<T, S> {
    /// Counts one carrier, which the caller starts.
    pub(crate) fn new(parallelism: usize, first_stack: S) -> Self {
        let mut board = Board::new();
        board.add_stack(first_stack);
        let shared = Shared {
            board,
            timers: BTreeMap::new(),
            parallelism,
            stalled: 0,
            carriers: 1,
            idle: 0,
            is_carrier_called: true,
            next_look: None,
            is_closed: false,
        };
        Scheduler {
            shared: Mutex::new(shared),
            carrier_wanted: Condvar::new(),
            timekeeper_wanted: Condvar::new(),
        }
    }

    /// A thread that has not had a turn has no stack.
    pub(crate) fn make_ready(&self, thread: T, stack: Option<StackId>) {
        let mut shared = self.shared.lock();
        shared.board.make_ready(thread, stack);
        self.call_carrier(shared);
    }

    fn call_carrier(&self, mut shared: MutexGuard<'_, Shared<T, S>>) {
        if shared.idle > 0 && !shared.is_carrier_called && shared.has_work_for_another() {
            shared.is_carrier_called = true;
            drop(shared);
            self.carrier_wanted.notify_one();
        } else if shared.lacks_carrier() {
            self.timekeeper_wanted.notify_one();
        }
    }

    /// Ends the carrier's last turn, if it had one, and begins its next without waiting.
    pub(crate) fn next_turn(
        &self,
        last: Option<(Turn<T, S>, TurnEnding)>,
        new_stack: impl FnMut(usize) -> Option<S>,
    ) -> Option<Turn<T, S>> {
        let mut shared = self.shared.lock();
        match last {
            Some((turn, ending)) => shared.board.end_turn(turn, ending),
            None => shared.is_carrier_called = false,
        }
        if shared.is_closed || !shared.has_work_for_another() {
            return None;
        }
        let turn = shared.board.begin_turn(new_stack)?;
        if shared.next_look.is_none() {
            shared.next_look = Some(Instant::now() + LOOK_INTERVAL);
            self.timekeeper_wanted.notify_one();
        }
        self.call_carrier(shared);
        Some(turn)
    }

    /// For an idle carrier. False once the scheduler is closed.
    pub(crate) fn wait_for_work(&self) -> bool {
        let mut shared = self.shared.lock();
        if !shared.is_carrier_called && !shared.has_work_for_another() {
            shared.is_carrier_called = true;
            MutexGuard::unlocked(&mut shared, || {
                let end = Instant::now() + LINGER;
                while Instant::now() < end {
                    std::hint::spin_loop();
                }
            });
            shared.is_carrier_called = false;
        }
        if !shared.is_closed && !shared.has_work_for_another() {
            shared.idle += 1;
            self.carrier_wanted.wait(&mut shared);
            shared.idle -= 1;
        }
        !shared.is_closed
    }

    /// This and the next are kept out of the frames that a pause copies.
    #[inline(never)]
    pub(crate) fn add_timer(&self, key: TimerKey, thread: &T) {
        let mut shared = self.shared.lock();
        let is_first = shared.timers.first_key_value().is_none_or(|(first, _)| key < *first);
        Tag::THREAD.scope(|| shared.timers.insert(key, thread.clone()));
        if is_first && shared.next_look.is_none_or(|look| key.0 < look) {
            self.timekeeper_wanted.notify_one();
        }
    }

    #[inline(never)]
    pub(crate) fn cancel_timer(&self, key: TimerKey) {
        self.shared.lock().timers.remove(&key);
    }

    /// For the timekeeper. `is_stalled` tells a thread that waits for the system. `None` once closed.
    pub(crate) fn next_chore(&self, is_stalled: impl Fn(&T) -> bool) -> Option<Chore<T>> {
        loop {
            let (mut shared, now) = (self.shared.lock(), Instant::now());
            if shared.is_closed {
                return None;
            }
            if shared.idle == 0 && shared.lacks_carrier() {
                shared.carriers += 1;
                shared.is_carrier_called = true;
                return Some(Chore::StartCarrier);
            }
            if shared.next_look.is_some_and(|look| look <= now) {
                let (mut stalled, mut hogs) = (0, Vec::new());
                shared.board.look_for_long_turns(|thread, holds_up_another| {
                    stalled += usize::from(is_stalled(thread));
                    hogs.extend((holds_up_another && !is_stalled(thread)).then(|| thread.clone()));
                });
                shared.stalled = stalled;
                shared.next_look = (shared.board.turns > 0).then_some(now + LOOK_INTERVAL);
                self.call_carrier(shared);
                return Some(Chore::Interrupt(hogs));
            }
            let due = || Some(shared.timers.first_entry().filter(|first| first.key().0 <= now)?.remove());
            let due: Vec<T> = std::iter::from_fn(due).take(TIMER_BATCH).collect();
            if !due.is_empty() {
                return Some(Chore::Wake(due));
            }
            match shared.timers.keys().next().map(|key| key.0).into_iter().chain(shared.next_look).min() {
                Some(next) => _ = self.timekeeper_wanted.wait_until(&mut shared, next),
                None => self.timekeeper_wanted.wait(&mut shared),
            }
        }
    }

    /// It still counts, so that the system is not asked again and again.
    pub(crate) fn carrier_failed(&self) {
        let mut shared = self.shared.lock();
        shared.is_carrier_called = false;
        self.call_carrier(shared);
    }

    /// Lets the carriers and the timekeeper end. Threads that have paused never go on.
    pub(crate) fn close(&self) {
        self.shared.lock().is_closed = true;
        self.carrier_wanted.notify_all();
        self.timekeeper_wanted.notify_all();
    }
}
