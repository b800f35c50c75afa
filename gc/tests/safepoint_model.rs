//! The safepoint protocol, compiled against loom and run through its interleavings.
//!
//! Each thread has a cell that stands for its TLAB and roots. It writes the cell while it is running, and a
//! thread that has stopped the world writes them all. Loom fails a model on any two writes that the protocol
//! does not order, and on any deadlock.

#[path = "../src/heap/safepoint.rs"]
mod safepoint;

mod sync {
    pub(crate) use loom::sync::atomic::{AtomicBool, AtomicU32};
    pub(crate) use loom::sync::{Condvar, Mutex, MutexGuard};

    /// One spin covers both ways of waiting.
    pub(crate) const SPINS: u32 = 1;
}

use loom::cell::Cell;
use safepoint::Safepoint;
use std::rc::Rc;
use std::sync::atomic::Ordering::Relaxed;

struct Thread {
    safepoint: Rc<Safepoint>,
    cells: Rc<[Cell<u32>]>,
    index: usize,
}

impl Thread {
    fn work(&self) {
        self.cells[self.index].set(1);
    }

    fn collect_and_resume(&self) {
        self.cells.iter().for_each(|cell| cell.set(0));
        self.safepoint.resume();
    }
}

fn polls(thread: &Thread) {
    if thread.safepoint.requested().load(Relaxed) {
        thread.safepoint.pause();
    }
}

fn blocks(thread: &Thread) {
    thread.safepoint.leave();
    thread.safepoint.enter();
}

fn stops(thread: &Thread) {
    thread.safepoint.stop();
    thread.collect_and_resume();
}

fn stops_twice(thread: &Thread) {
    stops(thread);
    stops(thread);
}

fn tries_to_stop(thread: &Thread) {
    if thread.safepoint.stop_unless_stopping() {
        thread.collect_and_resume();
    }
}

/// Runs each behaviour on a thread of its own, between attaching and detaching.
fn check(preemptions: usize, behaviours: &'static [fn(&Thread)]) {
    let mut model = loom::model::Builder::new();
    model.preemption_bound = Some(preemptions);
    model.check(move || {
        let safepoint = Rc::new(Safepoint::default());
        let cells: Rc<[_]> = behaviours.iter().map(|_| Cell::new(0)).collect();
        for (index, behaviour) in behaviours.iter().enumerate() {
            let thread = Thread { safepoint: safepoint.clone(), cells: cells.clone(), index };
            loom::thread::spawn(move || {
                thread.safepoint.enter();
                thread.work();
                behaviour(&thread);
                thread.work();
                thread.safepoint.leave();
            });
        }
    });
}

#[test]
fn a_stop_excludes_threads_that_poll_or_block() {
    check(2, &[stops, polls, blocks]);
}

#[test]
fn competing_stops_take_turns() {
    check(2, &[stops, stops, tries_to_stop]);
}

#[test]
fn stops_in_a_row_lose_no_wake_up() {
    check(4, &[stops_twice, polls]);
    check(4, &[stops_twice, blocks]);
    check(4, &[stops_twice, stops]);
}

#[test]
#[should_panic(expected = "Causality violation")]
fn the_model_notices_a_thread_that_works_while_blocked() {
    fn works_while_blocked(thread: &Thread) {
        thread.safepoint.leave();
        thread.work();
        thread.safepoint.enter();
    }
    check(2, &[stops, works_while_blocked]);
}
