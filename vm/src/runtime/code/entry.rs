//! Where a unit's code is, and how near it is to being compiled.

use std::num::NonZeroU32;
use std::ptr::NonNull;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU8, AtomicU16, AtomicU32};

use crate::ir::{Span, Unit};
use crate::runtime::frame::Ip;

pub(crate) struct Entry {
    pub unit: Unit,
    pub arity: u16,
    /// Null until it is first interpreted.
    cells: AtomicPtr<u8>,
    /// The cells from before tracing was last switched, which hold again when it is switched back.
    parked_cells: AtomicPtr<u8>,
    /// An offset in the compiler's code cache, or 0.
    pub machine_code: AtomicU32,
    machine_size: AtomicU32,
    /// The interpreted runs that are left until the interpreter looks for machine code.
    /// Threads change it without locking, so it is only a hint.
    countdown: AtomicU32,
    is_requested: AtomicBool,
    /// How often the interpreter has looked in vain since the compiler last asked.
    looks: AtomicU16,
    /// The runs that are left for its draft.
    draft_runs: AtomicU8,
    /// How often its machine code has been left by a way that was thought to be cold.
    surprises: AtomicU32,
}

impl Entry {
    /// Runs between two looks at a unit that is being compiled.
    const PATIENCE: u32 = 1000;
    /// A draft serves for this part of the runs that come before a compilation.
    const DRAFT_SHARE: u32 = 30;
    const SURPRISE_LIMIT: u32 = 50;

    pub(super) fn new(unit: Unit, arity: usize, threshold: u32) -> Entry {
        let draft_runs = u8::try_from(threshold / Entry::DRAFT_SHARE).unwrap_or(u8::MAX);
        Entry {
            unit,
            arity: arity as u16,
            cells: AtomicPtr::default(),
            parked_cells: AtomicPtr::default(),
            machine_code: AtomicU32::new(0),
            machine_size: AtomicU32::new(0),
            countdown: AtomicU32::new(threshold),
            is_requested: AtomicBool::new(false),
            looks: AtomicU16::new(0),
            draft_runs: AtomicU8::new(if unit.span == Span::Whole { draft_runs } else { 0 }),
            surprises: AtomicU32::new(0),
        }
    }

    #[inline(always)]
    pub(crate) fn cells(&self) -> Option<Ip> {
        NonNull::new(self.cells.load(Acquire)).map(Ip::new)
    }

    pub(crate) fn set_cells(&self, start: Ip) {
        self.cells.store(start.as_ptr(), Release);
    }

    pub(crate) fn wants_draft(&self) -> bool {
        self.draft_runs.load(Relaxed) > 0
    }

    /// False once the draft has served its time.
    #[inline(always)]
    pub(crate) fn count_draft_run(&self) -> bool {
        let left = self.draft_runs.load(Relaxed);
        if left > 0 {
            self.draft_runs.store(left - 1, Relaxed);
        }
        left > 0
    }

    /// Forgets these cells, unless others have replaced them already.
    pub(crate) fn drop_draft(&self, start: Ip) {
        _ = self.cells.compare_exchange(start.as_ptr(), std::ptr::null_mut(), Relaxed, Relaxed);
    }

    pub(super) fn swap_cells(&self) {
        self.parked_cells.store(self.cells.swap(self.parked_cells.load(Relaxed), Relaxed), Relaxed);
    }

    pub(crate) fn compiled(&self) -> Option<NonZeroU32> {
        NonZeroU32::new(self.machine_code.load(Acquire))
    }

    pub(crate) fn machine_size(&self) -> usize {
        self.machine_size.load(Relaxed) as usize
    }

    /// Counts interpreted runs. False once it is time to look for machine code.
    #[inline(always)]
    pub(crate) fn count_down(&self, runs: u32) -> bool {
        let left = self.countdown.load(Relaxed);
        if left > 0 {
            self.countdown.store(left.saturating_sub(runs), Relaxed);
        }
        left > 0
    }

    /// Puts the next look off, and gives whether it falls to the caller to ask for a compilation.
    pub(crate) fn claim_request(&self) -> bool {
        self.countdown.store(Entry::PATIENCE, Relaxed);
        self.looks.fetch_add(1, Relaxed);
        !self.is_requested.swap(true, Relaxed)
    }

    pub(crate) fn take_looks(&self) -> u16 {
        self.looks.swap(0, Relaxed)
    }

    /// Takes a request back. The next look makes it again.
    pub(crate) fn withdraw_request(&self) {
        self.is_requested.store(false, Relaxed);
    }

    /// Takes a request back. It is made again after many more runs.
    pub(crate) fn postpone(&self) {
        self.countdown.store(if self.compiled().is_some() { 0 } else { 1000 * Entry::PATIENCE }, Relaxed);
        self.withdraw_request();
    }

    pub(crate) fn install(&self, code: u32, size: u32) {
        self.machine_size.store(size, Relaxed);
        self.machine_code.store(code, Release);
        self.countdown.store(0, Relaxed);
    }

    /// After enough of them, a loop is interpreted for a while and then compiled with what that has shown.
    pub(crate) fn note_surprise(&self) {
        if self.surprises.fetch_add(1, Relaxed) % Entry::SURPRISE_LIMIT == Entry::SURPRISE_LIMIT - 1 {
            self.machine_code.store(0, Relaxed);
            self.countdown.store(Entry::PATIENCE, Relaxed);
            self.withdraw_request();
        }
    }
}
