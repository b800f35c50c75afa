//! Working memory for detail reports.
//!
//! Resolving and printing stacks takes megabytes for a moment. From the program's allocator,
//! that would raise the peaks being reported and stay in its pool afterwards. So the reporting
//! thread allocates from a private mapping, which is not counted and is unmapped when it is done.

use crate::level::{Level, Mode};
use crate::lock::Lock;
use crate::thread::{self, Role};
use crate::{Tag, os};
use std::alloc::Layout;
use std::ptr;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};

const CAPACITY: usize = 1 << 30;
/// A base that puts the whole range at the top of the address space, where no block is.
const UNMAPPED: usize = CAPACITY.wrapping_neg();
/// From this size on, a freed block's pages are given back at once.
const LARGE: usize = 64 << 10;

/// Held by the one thread whose role is `Scratch`.
pub(crate) static IN_USE: Lock<()> = Lock::new(());
static BASE: AtomicUsize = AtomicUsize::new(UNMAPPED);
static USED: AtomicUsize = AtomicUsize::new(0);
static LIVE_BLOCKS: AtomicUsize = AtomicUsize::new(0);

/// Runs `work` for a report, and returns a copy of its result that is counted under the tracker's tag.
pub(crate) fn run<T: Clone>(work: impl FnOnce() -> T) -> T {
    if is_active() {
        return work();
    }
    thread::as_tracker(|| {
        if Mode::get().level() != Level::Detail {
            return work();
        }
        let _in_use = IN_USE.lock();
        if BASE.load(Relaxed) == UNMAPPED
            && let Ok(base) = os::map_scratch(CAPACITY)
        {
            BASE.store(base, Release);
        }
        let result = T::clone(&thread::with_role(Role::Scratch, Tag::NMT, work));
        // A block that outlives the work, such as a lazily made global, keeps the mapping alive.
        if LIVE_BLOCKS.load(Acquire) == 0 && BASE.load(Relaxed) != UNMAPPED {
            let base = BASE.swap(UNMAPPED, AcqRel);
            USED.store(0, Relaxed);
            // SAFETY: no block in the mapping is live.
            unsafe { os::unmap(base..base + CAPACITY) };
        }
        result
    })
}

#[inline(always)]
pub(super) fn is_active() -> bool {
    thread::role() == Role::Scratch
}

#[inline(always)]
pub(super) fn contains(block: *mut u8) -> bool {
    block.addr().wrapping_sub(BASE.load(Acquire)) < CAPACITY
}

/// A zeroed block, if this thread is working on a report and there is room.
#[inline]
pub(super) fn allocate(layout: Layout) -> Option<*mut u8> {
    let base = Some(BASE.load(Relaxed)).filter(|base| is_active() && *base != UNMAPPED)?;
    let start = (base + USED.load(Relaxed)).checked_next_multiple_of(layout.align())?;
    let used = (start - base).checked_add(layout.size().max(1)).filter(|used| *used <= CAPACITY)?;
    USED.store(used, Relaxed);
    LIVE_BLOCKS.fetch_add(1, Relaxed);
    Some(ptr::with_exposed_provenance_mut(start))
}

/// # Safety
/// `block` must be a live block of `size` bytes from [`allocate`].
pub(super) unsafe fn free(block: *mut u8, size: usize) {
    let page = os::page_size();
    let pages = block.addr().next_multiple_of(page)..(block.addr() + size) / page * page;
    if size >= LARGE && !pages.is_empty() {
        // SAFETY: these pages lie wholly in the freed block.
        unsafe { os::drop_pages(pages) };
    }
    LIVE_BLOCKS.fetch_sub(1, Release);
}
