//! One worker's list of tasks, and the rules for when helpers are called.

use super::gang::Gang;
use super::pool::Pool;
use crate::bytes::KB;
use std::num::NonZeroUsize;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Working through this many bytes of objects takes some tens of microseconds, beside which a lock is free.
const GRAIN: usize = 32 * KB;
const EAGER_GRAIN: usize = 512;
/// The first helper is called after so many grains, and twice as many helpers after each as many again.
const GRAINS_PER_CALL: usize = 8;
/// A worker looks for idle ones this often in a grain.
const LOOKS_PER_GRAIN: usize = 8;

/// How many threads collect.
#[derive(Clone, Copy)]
pub(crate) struct Staffing {
    /// The most workers, the lead included.
    pub(crate) limit: NonZeroUsize,
    /// For tests: every collection waits for all its helpers, and is cut into tiny tasks.
    pub(crate) eager: bool,
}

impl Default for Staffing {
    fn default() -> Staffing {
        Staffing { limit: NonZeroUsize::MIN, eager: false }
    }
}

/// The workers of one heap.
pub(crate) struct Workers {
    gang: Gang,
    staffing: Staffing,
    most_present: usize,
}

impl Workers {
    pub(crate) fn new(staffing: Staffing) -> Workers {
        Workers { gang: Gang::default(), staffing, most_present: 1 }
    }

    pub(crate) fn limit(&self) -> usize {
        self.staffing.limit.get()
    }

    /// The size in bytes, a power of two, by which work is divided.
    pub(crate) fn grain(&self) -> usize {
        if self.staffing.eager { EAGER_GRAIN } else { GRAIN }
    }

    /// The most workers that have been at work together since the last call.
    pub(crate) fn take_attendance(&mut self) -> usize {
        std::mem::replace(&mut self.most_present, 1)
    }

    /// Shares work that is discovered as it is done. The lead begins busy and each helper idle, and all go on
    /// until [`Worker::goes_on`] returns false.
    pub(crate) fn explore<T: Send>(
        &mut self,
        lead: impl FnOnce(Worker<'_, T>),
        help: impl Fn(Worker<'_, T>) + Sync,
    ) {
        let (pool, grain, helpers, eager) =
            (&Pool::new(), self.grain(), self.limit() - 1, self.staffing.eager);
        let job = || {
            pool.join();
            help(Worker::new(pool, grain, None));
        };
        self.gang.run(&job, |call| {
            if eager {
                let called = call(helpers);
                while pool.present() <= called {
                    std::thread::yield_now();
                }
            }
            let (mut work, mut wanted) = (0, 0);
            let mut report = |bytes| {
                work += bytes;
                if work >= GRAINS_PER_CALL * grain && wanted < helpers {
                    (work, wanted) = (0, (2 * wanted).clamp(1, helpers));
                    call(wanted);
                }
            };
            lead(Worker::new(pool, grain, Some(&mut report)));
        });
        self.most_present = self.most_present.max(pool.present());
    }

    /// Runs `job` on this thread, and on as many others as work on so many bytes is worth.
    pub(crate) fn divide(&mut self, bytes: usize, job: impl Fn() + Sync) {
        let helpers = (bytes / (4 * GRAINS_PER_CALL * self.grain())).min(self.limit() - 1);
        let present = AtomicUsize::new(0);
        let job = || {
            present.fetch_add(1, Relaxed);
            job();
        };
        self.gang.run(&job, |call| {
            call(helpers);
            job();
        });
        self.most_present = self.most_present.max(present.into_inner());
    }
}

/// One thread's part in [`Workers::explore`].
pub(crate) struct Worker<'a, T> {
    /// Taken from the end, so that work goes depth first and the list stays short.
    pub(crate) tasks: Vec<T>,
    pool: &'a Pool<Vec<T>>,
    /// The lead's way to say how much it has done.
    report: Option<&'a mut dyn FnMut(usize)>,
    grain: usize,
    work_since_look: usize,
    is_busy: bool,
    is_alone: bool,
}

impl<'a, T> Worker<'a, T> {
    fn new(pool: &'a Pool<Vec<T>>, grain: usize, report: Option<&'a mut dyn FnMut(usize)>) -> Worker<'a, T> {
        let is_lead = report.is_some();
        Worker {
            tasks: Vec::new(),
            pool,
            report,
            grain,
            work_since_look: 0,
            is_busy: is_lead,
            is_alone: is_lead,
        }
    }

    #[inline(always)]
    pub(crate) fn grain(&self) -> usize {
        self.grain
    }

    /// Whether no other worker is using the heap, so that plain accesses will do. It changes only in this
    /// type's methods that take `&mut self`.
    #[inline(always)]
    pub(crate) fn is_alone(&self) -> bool {
        self.is_alone
    }

    /// Counts work on so many bytes, and returns whether another worker is waiting for some.
    #[inline(always)]
    pub(crate) fn should_share(&mut self, bytes: usize) -> bool {
        self.work_since_look += bytes;
        self.work_since_look >= self.span() && self.look()
    }

    #[inline(never)]
    fn look(&mut self) -> bool {
        let work = std::mem::take(&mut self.work_since_look);
        if let Some(report) = &mut self.report {
            report(work);
        }
        self.is_alone = self.pool.is_alone();
        self.pool.is_hungry()
    }

    /// Gives half of the tasks away, if there are any.
    pub(crate) fn share(&mut self) {
        let half = take_half(&mut self.tasks);
        self.give(half);
    }

    /// Hands tasks to whichever worker is idle first.
    pub(crate) fn give(&mut self, tasks: Vec<T>) {
        if !tasks.is_empty() {
            self.is_alone = false;
            self.pool.give(tasks);
        }
    }

    /// The most bytes of an array's elements that are worked on at a time.
    #[inline(always)]
    pub(crate) fn span(&self) -> usize {
        self.grain / LOOKS_PER_GRAIN
    }

    /// Returns the first `span` bytes of a range. The rest become tasks of doubling sizes, which share well.
    pub(crate) fn set_aside(
        &mut self,
        mut range: Range<usize>,
        span: usize,
        task: fn(Range<usize>) -> T,
    ) -> Range<usize> {
        while range.len() > span {
            let middle = range.start + (range.len() / 2).next_multiple_of(span);
            self.tasks.push(task(middle..range.end));
            range.end = middle;
        }
        range
    }

    /// Says that this busy worker has nothing left to do.
    pub(crate) fn rest(&mut self) {
        (self.is_busy, self.is_alone) = (false, false);
        self.pool.rest();
    }

    /// Returns true at once if the worker is busy. An idle one waits until it is given tasks, or until all are
    /// idle, which gives false.
    pub(crate) fn goes_on(&mut self) -> bool {
        if !self.is_busy
            && let Some(tasks) = self.pool.take()
        {
            (self.tasks, self.is_busy) = (tasks, true);
        }
        self.is_busy
    }
}

/// Takes every other item, beginning with the first. In a depth-first list the oldest items lead to nearly all
/// of the work, so a cut in the middle would be far from even.
pub(crate) fn take_half<T>(items: &mut Vec<T>) -> Vec<T> {
    let mut turns = [true, false].into_iter().cycle();
    items.extract_if(.., |_| turns.next() == Some(true)).collect()
}
