//! The monitor protocol, compiled against loom and run through its interleavings.
//!
//! The threads here take the same steps as `monitor/mod.rs`. Loom fails a model on any deadlock, which is
//! how a lost wake-up shows, and on any two accesses to the guarded cell that the protocol does not order.

#[path = "../src/runtime/tables/queue.rs"]
mod queue;

mod sync {
    pub(crate) use loom::sync::atomic::AtomicU64;
    pub(crate) use loom::sync::{Mutex, MutexGuard};
}

use std::rc::Rc;
use std::sync::atomic::Ordering::Relaxed;

use gc::raw::LOCKED;
use loom::cell::Cell;
use loom::sync::{Condvar, Mutex};

const OBJECT: queue::Subject<u8> = queue::Subject { object: 0, hash: 1 };
/// Stands for the identity hash, which another thread may put in the header at any time.
const HASH: u64 = 1 << 8;

struct Monitor {
    header: sync::AtomicU64,
    queue: queue::Queue<u8, usize>,
    guarded: Cell<u32>,
    granted: Vec<(Mutex<bool>, Condvar)>,
}

struct Thread {
    monitor: Rc<Monitor>,
    id: usize,
}

impl Thread {
    fn sleep_until_granted(&self) {
        let (granted, changed) = &self.monitor.granted[self.id];
        let mut granted = granted.lock().unwrap();
        while !std::mem::take(&mut *granted) {
            granted = changed.wait(granted).unwrap();
        }
    }

    fn lock(&self) {
        if !queue::try_enter(&self.monitor.header) {
            self.enter_through_queue();
        }
    }

    fn enter_through_queue(&self) {
        while !self.monitor.queue.enter_or_queue(&self.monitor.header, OBJECT, self.id) {
            self.sleep_until_granted();
        }
    }

    fn unlock(&self) {
        if !queue::try_leave(&self.monitor.header) {
            self.release();
        }
    }

    fn release(&self) {
        if queue::leave(&self.monitor.header) {
            let grant = |&id: &usize| *self.monitor.granted[id].0.lock().unwrap() = true;
            if let Some(id) = self.monitor.queue.wake_one(OBJECT, grant) {
                self.monitor.granted[id].1.notify_one();
            }
        }
    }

    /// Without `sleep`, the time runs out or an interrupt comes at any moment that the model picks.
    fn wait(&self, sleep: bool) -> bool {
        let place = self.monitor.queue.begin_wait(OBJECT, self.id);
        self.release();
        if sleep {
            self.sleep_until_granted();
        }
        let was_notified = self.monitor.queue.end_wait(place);
        *self.monitor.granted[self.id].0.lock().unwrap() = false;
        self.enter_through_queue();
        was_notified
    }

    fn add_and_notify(&self, count: usize) {
        self.monitor.guarded.set(self.monitor.guarded.get() + 1);
        self.monitor.queue.notify(&self.monitor.header, OBJECT, count, |_| ());
    }
}

fn increments(thread: &Thread) {
    thread.lock();
    thread.add_and_notify(0);
    thread.unlock();
}

fn hashes(thread: &Thread) {
    thread.monitor.header.fetch_or(HASH, Relaxed);
    increments(thread);
    assert_ne!(thread.monitor.header.load(Relaxed) & HASH, 0);
}

fn awaits(thread: &Thread) {
    thread.lock();
    while thread.monitor.guarded.get() == 0 {
        assert!(thread.wait(true));
    }
    thread.unlock();
}

fn notifies_all(thread: &Thread) {
    thread.lock();
    thread.add_and_notify(usize::MAX);
    thread.unlock();
}

fn notifies_one(thread: &Thread) {
    thread.lock();
    thread.add_and_notify(1);
    thread.unlock();
}

/// If it took the one notification as its time ran out, it must be told so, and passes it on.
fn gives_up_waiting(thread: &Thread) {
    thread.lock();
    if thread.wait(false) {
        thread.add_and_notify(1);
    }
    thread.unlock();
}

fn check(preemptions: usize, behaviours: &'static [fn(&Thread)]) {
    let mut model = loom::model::Builder::new();
    model.preemption_bound = Some(preemptions);
    model.check(move || {
        let monitor = Rc::new(Monitor {
            header: sync::AtomicU64::new(0),
            queue: queue::Queue::new(),
            guarded: Cell::new(0),
            granted: behaviours.iter().map(|_| Default::default()).collect(),
        });
        let spawn = |(id, behaviour): (usize, &'static fn(&Thread))| {
            let thread = Thread { monitor: monitor.clone(), id };
            loom::thread::spawn(move || behaviour(&thread))
        };
        let threads: Vec<_> = behaviours.iter().enumerate().map(spawn).collect();
        threads.into_iter().for_each(|thread| thread.join().unwrap());
        assert_eq!(monitor.header.load(Relaxed) & LOCKED, 0);
        monitor.queue.visit(|_| panic!("a thread is still queued"));
    });
}

#[test]
fn owners_exclude_each_other_and_everyone_gets_in() {
    check(2, &[increments, increments, increments]);
    check(4, &[increments, hashes]);
}

#[test]
fn a_notification_is_never_lost() {
    check(4, &[awaits, notifies_one]);
    check(2, &[awaits, awaits, notifies_all]);
}

#[test]
fn a_waiter_that_gives_up_takes_no_wake_up_with_it() {
    check(2, &[gives_up_waiting, awaits, notifies_one]);
}

#[test]
#[should_panic(expected = "Causality violation")]
fn the_model_notices_an_access_outside_the_monitor() {
    check(2, &[increments, |thread| thread.monitor.guarded.set(1)]);
}
