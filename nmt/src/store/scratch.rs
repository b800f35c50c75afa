//! Working memory for reports that show call stacks.
//!
//! Resolving and printing stacks takes megabytes for a moment. From the program's allocator,
//! that would raise the peaks being reported and stay in its pool afterwards. So the reporting
//! thread allocates from a private mapping, which is not counted and is unmapped when it is done.

use crate::base::level::{Caution, Level, Mode};
use crate::base::lock::{Lock, Rank};
use crate::base::scope::{self, Role};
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

/// Zeroes before each block. Freeing looks there for a header first, and must find none.
const GAP: usize = 8;

/// Held by the one thread whose role is `Scratch`.
static IN_USE: Lock<()> = Lock::new(Rank::Scratch, ());
static BASE: AtomicUsize = AtomicUsize::new(UNMAPPED);
static USED: AtomicUsize = AtomicUsize::new(0);
static LIVE_BLOCKS: AtomicUsize = AtomicUsize::new(0);
/// Smaller blocks are rounded up to a power of two. For each power, this is the address of the last that was
/// freed, which holds that of the one before.
static FREED: [AtomicUsize; LARGE.ilog2() as usize + 1] = [const { AtomicUsize::new(0) }; _];

/// Runs `work` for a report, and returns a copy of its result that is counted under the tracker's tag.
pub(crate) fn run<T: Clone>(work: impl FnOnce() -> T) -> T {
    if is_active() {
        return work();
    }
    scope::as_tracker(|| {
        if Mode::get().level() == Level::Off {
            return work();
        }
        let _in_use = IN_USE.lock();
        if BASE.load(Relaxed) == UNMAPPED
            && let Ok(base) = os::map_scratch(CAPACITY)
        {
            BASE.store(base, Release);
        }
        Mode::set(Caution::Scratch, true);
        let result = T::clone(&scope::with_role(Role::Scratch, Tag::NMT, work));
        Mode::set(Caution::Scratch, false);
        // A block that outlives the work, such as a lazily made global, keeps the mapping alive.
        if LIVE_BLOCKS.load(Acquire) == 0 && BASE.load(Relaxed) != UNMAPPED {
            let base = BASE.swap(UNMAPPED, AcqRel);
            USED.store(0, Relaxed);
            FREED.iter().for_each(|last| last.store(0, Relaxed));
            // SAFETY: this module mapped the range, and every block in it has been freed.
            unsafe { os::unmap(base..base + CAPACITY) };
        }
        result
    })
}

#[inline(always)]
pub(crate) fn is_active() -> bool {
    scope::role() == Role::Scratch
}

/// Whether this thread's allocations really come from the mapping, which could not be made otherwise.
pub(crate) fn is_serving() -> bool {
    is_active() && BASE.load(Relaxed) != UNMAPPED
}

#[inline(always)]
pub(crate) fn contains(block: *mut u8) -> bool {
    block.addr().wrapping_sub(BASE.load(Acquire)) < CAPACITY
}

/// A zeroed block, if this thread is working on a report and there is room.
#[inline]
pub(crate) fn allocate(layout: Layout) -> Option<*mut u8> {
    let base = is_serving().then(|| BASE.load(Relaxed))?;
    let mut size = layout.size();
    if size < LARGE {
        size = rounded(size);
        let freed = &FREED[size.ilog2() as usize];
        let block = ptr::with_exposed_provenance_mut::<u8>(freed.load(Relaxed));
        if !block.is_null() && block.addr().is_multiple_of(layout.align()) {
            // SAFETY: it is a freed block of this size, and only this thread uses the lists.
            unsafe {
                freed.store(block.cast::<usize>().read(), Relaxed);
                block.write_bytes(0, size);
            }
            LIVE_BLOCKS.fetch_add(1, Relaxed);
            return Some(block);
        }
    }
    let start = (base + USED.load(Relaxed) + GAP).checked_next_multiple_of(layout.align().max(GAP))?;
    let used = (start - base).checked_add(size).filter(|used| *used <= CAPACITY)?;
    USED.store(used, Relaxed);
    LIVE_BLOCKS.fetch_add(1, Relaxed);
    Some(ptr::with_exposed_provenance_mut(start))
}

fn rounded(size: usize) -> usize {
    size.max(size_of::<usize>()).next_power_of_two()
}

/// # Safety
/// `block` must be a live block of `size` bytes from [`allocate`].
pub(crate) unsafe fn free(block: *mut u8, size: usize) {
    let page = os::page_size();
    let pages = block.addr().next_multiple_of(page)..(block.addr() + size) / page * page;
    if size >= LARGE && !pages.is_empty() {
        // SAFETY: these pages lie wholly in the freed block.
        unsafe { os::drop_pages(pages) };
    } else if size < LARGE && is_active() {
        let before = FREED[rounded(size).ilog2() as usize].swap(block.expose_provenance(), Relaxed);
        // SAFETY: the block is given up, and has the room and alignment of a word.
        unsafe { block.cast::<usize>().write(before) };
    }
    LIVE_BLOCKS.fetch_sub(1, Release);
}
