//! One thread's allocation buffer, and the policy that sizes it.
//!
//! A buffer is half full, on average, when a collection comes. To waste at most 1% of eden, each is
//! therefore a 50th of what its thread allocates between collections. HotSpot learns that figure only at
//! collections, and starts from the guess that a new thread will fill eden alone. Here a thread starts at
//! the minimum, and what it has allocated so far in this cycle counts as evidence too.

use crate::bytes::{Bytes, KB, MB, WORD, round_down};
use crate::config::TlabConfig;
use crate::memory::SharedEden;
use crate::object::{Header, HeapBase};
use crate::report::{Log, LogLevel, LogTopic};
use std::fmt;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// A filler must be able to cover a whole buffer, and can cover far more than this.
const LARGEST_TLAB: usize = 256 * MB;
/// What each allocation outside a kept buffer adds to the waste limit, so that none is kept for ever.
const WASTE_INCREMENT: usize = 4 * WORD;
/// The weight of the newest cycle in a thread's average share of eden.
const NEWEST_WEIGHT: f64 = 0.35;

/// What TLABs have cost, over all threads and up to the last collection or detachment.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct TlabTotals {
    /// Buffers handed out.
    pub refills: u64,
    /// Their summed sizes.
    pub granted_bytes: u64,
    /// Objects placed outside a buffer, for any reason.
    pub outside_allocations: u64,
    /// Those of them placed outside to spare a buffer, which HotSpot calls slow allocations.
    pub slow_allocations: u64,
    /// Bytes left in buffers that were given up for new ones, or by a thread that detached.
    pub refill_waste: u64,
    /// Bytes left in buffers when collections began.
    pub gc_waste: u64,
}

impl TlabTotals {
    pub(crate) fn combine(self, other: TlabTotals, combine: fn(u64, u64) -> u64) -> TlabTotals {
        TlabTotals {
            refills: combine(self.refills, other.refills),
            granted_bytes: combine(self.granted_bytes, other.granted_bytes),
            outside_allocations: combine(self.outside_allocations, other.outside_allocations),
            slow_allocations: combine(self.slow_allocations, other.slow_allocations),
            refill_waste: combine(self.refill_waste, other.refill_waste),
            gc_waste: combine(self.gc_waste, other.gc_waste),
        }
    }

    pub(crate) fn plus(self, other: TlabTotals) -> TlabTotals {
        self.combine(other, u64::saturating_add)
    }

    fn waste_percent(&self) -> f64 {
        100.0 * (self.gc_waste + self.refill_waste) as f64 / self.granted_bytes.max(1) as f64
    }
}

/// What all threads' buffers share.
pub(crate) struct TlabPolicy {
    config: TlabConfig,
    min_size: usize,
    target_refills: usize,
    /// Bytes handed out in this cycle to threads that have hardly allocated.
    on_trust: AtomicUsize,
}

impl TlabPolicy {
    pub(crate) fn new(config: TlabConfig) -> TlabPolicy {
        TlabPolicy {
            config,
            min_size: config.min_size.0.min(LARGEST_TLAB).next_multiple_of(WORD),
            target_refills: (100 / (2 * config.waste_target_percent as usize)).max(2),
            on_trust: AtomicUsize::new(0),
        }
    }

    pub(crate) fn begin_cycle(&self) {
        self.on_trust.store(0, Relaxed);
    }

    fn clamp(&self, size: usize, eden: usize) -> usize {
        round_down(size.min(eden / 2).clamp(self.min_size, LARGEST_TLAB), WORD)
    }

    fn waste_limit(&self, size: usize) -> usize {
        round_down(size / self.config.refill_waste_fraction as usize, WORD)
    }

    /// Whether a thread that has hardly allocated may have a buffer. Half of the waste target goes to such
    /// threads; the rest of a crowd allocates in the shared eden until it has shown a need.
    fn trusts(&self, size: usize, eden: usize) -> bool {
        let budget = eden / 200 * self.config.waste_target_percent as usize;
        let take = |given: usize| (given <= budget).then_some(given + size);
        !self.config.resize || self.on_trust.fetch_update(Relaxed, Relaxed, take).is_ok()
    }
}

/// Objects lie in `start..top`. `top..zeroed` is zero, except that its first word may hold a filler's header.
#[derive(Default)]
pub(crate) struct Tlab {
    start: usize,
    pub(crate) top: usize,
    pub(crate) zeroed: usize,
    pub(crate) end: usize,
    desired_size: usize,
    waste_limit: usize,
    /// The average share of each cycle's allocation that was this thread's.
    share: Option<f64>,
    /// Bytes allocated outside the current buffer, ever.
    allocated_elsewhere: u64,
    allocated_at_cycle_start: u64,
    allocated_last_cycle: usize,
    /// The counts of the current cycle.
    pub(crate) counts: TlabTotals,
    thread_id: u64,
}

impl Tlab {
    pub(crate) fn new(thread_id: u64, policy: &TlabPolicy, eden: usize) -> Tlab {
        let size = match policy.config.size {
            Some(Bytes(size)) if size != 0 => size,
            _ if policy.config.resize => 0,
            _ => eden / policy.target_refills,
        };
        let mut tlab = Tlab { thread_id, ..Tlab::default() };
        tlab.set_desired_size(size, policy, eden);
        tlab
    }

    /// The thread's exact total, given where its bump pointer is.
    pub(crate) fn allocated_up_to(&self, top: usize) -> u64 {
        self.allocated_elsewhere + (top - self.start) as u64
    }

    pub(crate) fn allocated(&self) -> u64 {
        self.allocated_up_to(self.top)
    }

    pub(crate) fn allocated_this_cycle(&self) -> usize {
        (self.allocated() - self.allocated_at_cycle_start) as usize
    }

    pub(crate) fn count_outside(&mut self, size: usize) {
        self.allocated_elsewhere += size as u64;
        self.counts.outside_allocations += 1;
    }

    /// Replaces the buffer with one that has room for `size` bytes, unless the object is better placed
    /// outside or eden is full.
    ///
    /// # Safety
    /// The calling thread is running and owns this buffer, which is in the heap at `base`.
    pub(crate) unsafe fn refill(
        &mut self,
        size: usize,
        policy: &TlabPolicy,
        eden: &SharedEden,
        base: HeapBase,
    ) -> bool {
        if !policy.config.enabled {
            return false;
        }
        let (capacity, allocated) = (eden.read().capacity(), self.allocated_this_cycle());
        if policy.config.resize {
            self.desired_size =
                self.desired_size.max(policy.clamp(allocated / policy.target_refills, capacity));
        }
        if size > self.desired_size || self.end - self.top > self.waste_limit {
            self.waste_limit += WASTE_INCREMENT;
            self.counts.slow_allocations += 1;
            return false;
        }
        let wanted = self.desired_size + size;
        if allocated + self.allocated_last_cycle < policy.min_size && !policy.trusts(wanted, capacity) {
            return false;
        }
        let Some(buffer) = eden.take(size.max(policy.min_size), wanted) else { return false };
        // SAFETY: the calling thread owns this buffer, and no other can use it while that thread is running.
        self.counts.refill_waste += unsafe { self.retire(base) };
        (self.start, self.top, self.zeroed, self.end) =
            (buffer.start, buffer.start, buffer.start, buffer.end);
        self.waste_limit = policy.waste_limit(self.desired_size);
        self.counts.refills += 1;
        self.counts.granted_bytes += buffer.len() as u64;
        true
    }

    pub(crate) fn log_fill(&self, eden: &SharedEden, log: Log<'_>) {
        log.write(
            LogTopic::Tlab,
            LogLevel::Trace,
            format_args!("TLAB: fill {}", self.statistics(eden.read().used())),
        );
    }

    /// Covers the unused end with a filler, so that eden can be walked. The next object overwrites it.
    ///
    /// # Safety
    /// No other thread is using this buffer, which is in the heap at `base`.
    pub(crate) unsafe fn make_walkable(&self, base: HeapBase) {
        if self.top < self.end {
            // SAFETY: the word is in the buffer, so it is committed, and it holds no object yet.
            unsafe { base.write_header(self.top, Header::filler(self.end - self.top)) };
        }
    }

    /// Gives the buffer up, and returns how much of it was unused.
    ///
    /// # Safety
    /// No other thread is using this buffer, which is in the heap at `base`.
    pub(crate) unsafe fn retire(&mut self, base: HeapBase) -> u64 {
        // SAFETY: no other thread is using this buffer, which is in the heap at `base`.
        unsafe { self.make_walkable(base) };
        let waste = self.end - self.top;
        self.allocated_elsewhere = self.allocated();
        (self.start, self.top, self.zeroed, self.end) = (0, 0, 0, 0);
        waste as u64
    }

    /// Ends a cycle in which all threads together allocated `total` bytes, and returns its counts.
    pub(crate) fn end_cycle(&mut self, total: usize) -> TlabTotals {
        self.allocated_last_cycle = self.allocated_this_cycle();
        self.allocated_at_cycle_start = self.allocated();
        if total != 0 {
            let newest = self.allocated_last_cycle as f64 / total as f64;
            self.share = Some(self.share.map_or(newest, |share| share + NEWEST_WEIGHT * (newest - share)));
        }
        std::mem::take(&mut self.counts)
    }

    /// Picks the size for the cycle after collection `gc_id`.
    pub(crate) fn resize(&mut self, policy: &TlabPolicy, eden: usize, gc_id: u64, log: Log<'_>) {
        let Some(share) = self.share.filter(|_| policy.config.enabled && policy.config.resize) else {
            return;
        };
        let before = self.desired_size / WORD;
        self.set_desired_size((share * eden as f64) as usize / policy.target_refills, policy, eden);
        let line = format_args!(
            "GC({gc_id}) TLAB new size: {} refills {}  alloc: {share:8.6} desired_size: {before} -> {}",
            self.thread(),
            policy.target_refills,
            self.desired_size / WORD
        );
        log.write(LogTopic::Tlab, LogLevel::Trace, line);
    }

    fn set_desired_size(&mut self, size: usize, policy: &TlabPolicy, eden: usize) {
        self.desired_size = policy.clamp(size, eden);
        self.waste_limit = policy.waste_limit(self.desired_size);
    }

    fn thread(&self) -> impl fmt::Display {
        fmt::from_fn(|out| {
            write!(out, "thread: {:#018x} [id: {}]", std::ptr::from_ref(self).addr(), self.thread_id)
        })
    }

    /// HotSpot's line for one thread, in which "refill waste" is the limit and "slow" the refill waste.
    pub(crate) fn statistics(&self, eden_used: usize) -> impl fmt::Display {
        let (counts, share) = (self.counts, self.share.unwrap_or(0.0));
        fmt::from_fn(move |out| {
            write!(out, "{} desired_size: {}KB ", self.thread(), self.desired_size / KB)?;
            write!(out, "slow allocs: {}  refill waste: {}B ", counts.slow_allocations, self.waste_limit)?;
            write!(out, "alloc:{share:8.5} {:8.0}KB ", share * (eden_used / KB) as f64)?;
            write!(out, "refills: {} waste {:4.1}% ", counts.refills, counts.waste_percent())?;
            write!(out, "gc: {}B slow: {}B", counts.gc_waste, counts.refill_waste)
        })
    }
}

/// The counts of one cycle. It displays as HotSpot's line of totals.
#[derive(Default)]
pub(crate) struct CycleTotals {
    /// Threads that took a buffer.
    threads: usize,
    pub(crate) sum: TlabTotals,
    max: TlabTotals,
}

impl CycleTotals {
    pub(crate) fn add_thread(&mut self, counts: TlabTotals) {
        self.threads += usize::from(counts.refills != 0);
        self.sum = self.sum.plus(counts);
        self.max = self.max.combine(counts, u64::max);
    }
}

impl fmt::Display for CycleTotals {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let CycleTotals { threads, sum, max } = self;
        write!(out, "TLAB totals: thrds: {threads}  refills: {} max: {} ", sum.refills, max.refills)?;
        write!(out, "slow allocs: {} max {} ", sum.slow_allocations, max.slow_allocations)?;
        write!(out, "waste: {:4.1}% gc: {}B max: {}B ", sum.waste_percent(), sum.gc_waste, max.gc_waste)?;
        write!(out, "slow: {}B max: {}B", sum.refill_waste, max.refill_waste)
    }
}
