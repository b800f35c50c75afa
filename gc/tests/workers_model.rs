//! How the workers of a collection are called, share work and agree that it is over, compiled against loom and
//! run through its interleavings.
//!
//! Cells stand for the heap. Loom fails a model on any two writes that the protocols do not order, and on any
//! deadlock.

#[path = "../src/collector/workers/gang.rs"]
mod gang;
#[path = "../src/collector/workers/monitor.rs"]
mod monitor;
#[path = "../src/collector/workers/pool.rs"]
mod pool;
#[path = "../src/collector/workers/turns.rs"]
mod turns;

mod sync {
    pub(crate) use loom::sync::atomic::AtomicUsize;
    pub(crate) use loom::sync::{Arc, Condvar, Mutex, MutexGuard};
    pub(crate) use loom::thread::JoinHandle;

    /// One spin covers both ways of waiting.
    pub(crate) const SPINS: u32 = 1;

    /// The system has room for two helpers.
    pub(crate) fn start_thread(
        number: usize,
        body: impl FnOnce() + Send + 'static,
    ) -> Result<JoinHandle<()>, ()> {
        if number < 2 { Ok(loom::thread::spawn(body)) } else { Err(()) }
    }
}

use gang::Gang;
use loom::cell::Cell;
use pool::Pool;
use std::rc::Rc;
use std::sync::atomic::Ordering::Relaxed;
use sync::AtomicUsize;
use turns::Turns;

fn check(preemptions: usize, model: impl Fn() + Send + Sync + 'static) {
    let mut builder = loom::model::Builder::new();
    builder.preemption_bound = Some(preemptions);
    builder.check(model);
}

/// Task `n` writes object `n`, tries to claim an object that every task refers to, and leads to task `n + 1`.
struct Graph {
    pool: Pool<usize>,
    objects: [Cell<u32>; 3],
    header: AtomicUsize,
    /// Whoever claims the header writes this.
    copy: Cell<u32>,
    trusts_solitude_blindly: bool,
}

impl Graph {
    fn work(&self, mut task: usize) {
        while task < self.objects.len() {
            self.objects[task].set(self.objects[task].get() + 1);
            let gives = task + 1 < self.objects.len() && self.pool.is_hungry();
            if gives {
                self.pool.give(task + 1);
            }
            let has_claimed = if self.trusts_solitude_blindly || self.pool.is_alone() {
                // SAFETY: it is loom's task to fail the model if another thread could be writing.
                let is_first = unsafe { self.header.unsync_load() } == 0;
                self.header.store(1, Relaxed);
                is_first
            } else {
                self.header.compare_exchange(0, 1, Relaxed, Relaxed).is_ok()
            };
            if has_claimed {
                self.copy.set(self.copy.get() + 1);
            }
            task = if gives { usize::MAX } else { task + 1 };
        }
        self.pool.rest();
    }

    /// Whoever sees the end must also see that everything has been done once.
    fn help(&self) {
        while let Some(task) = self.pool.take() {
            self.work(task);
        }
        assert!(self.objects.iter().chain([&self.copy]).all(|cell| cell.get() == 1));
    }
}

fn explore(helpers: usize, trusts_solitude_blindly: bool) {
    let (objects, header, copy) = Default::default();
    let graph = Rc::new(Graph { pool: Pool::new(), objects, header, copy, trusts_solitude_blindly });
    for _ in 0..helpers {
        let graph = graph.clone();
        loom::thread::spawn(move || {
            graph.pool.join();
            graph.help();
        });
    }
    graph.work(0);
    graph.help();
}

#[test]
fn work_is_done_once_and_ends_only_when_all_of_it_is() {
    check(3, || explore(1, false));
    check(1, || explore(2, false));
}

#[test]
#[should_panic(expected = "Causality violation")]
fn the_model_notices_a_worker_that_claims_plainly_in_company() {
    check(3, || explore(1, true));
}

#[test]
fn a_piece_waits_for_the_earlier_ones_that_it_overwrites() {
    check(2, || {
        let shared = Rc::new((Turns::default(), <[Cell<u32>; 3]>::default()));
        let slide = move || {
            let (turns, regions) = &*shared;
            turns.take_part(regions.len(), |piece| {
                regions[piece].set(1);
                turns.wait_for_all_below(piece);
                assert!(piece == 0 || regions[piece - 1].replace(2) == 1);
            });
        };
        loom::thread::spawn(slide.clone());
        slide();
    });
}

/// Loom's threads all run on one thread of the system's.
struct Unshared(Cell<bool>);

// SAFETY: no two accesses really overlap, and loom reports any that could.
unsafe impl Sync for Unshared {}

fn run_jobs(jobs: usize, wanted: usize) {
    let mut gang = Gang::default();
    for _ in 0..jobs {
        let is_open = &Unshared(Cell::new(true));
        gang.run(&|| assert!({ is_open }.0.get()), |call| assert_eq!(call(wanted), wanted.min(2)));
        is_open.0.set(false);
    }
}

#[test]
fn no_helper_is_in_a_job_that_has_ended() {
    check(3, || run_jobs(2, 1));
    check(1, || run_jobs(1, 3));
}
