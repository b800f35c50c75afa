//! The allocator wrapper.
//!
//! An ordinary block at summary level has a path of its own, which is inlined and leaves all that is
//! rare to tail calls, so that it saves almost no registers. Behind it stand a path for ordinary blocks
//! at detail level or under a MallocLimit, and one that takes any block.

use super::guard::{Guarded, Shape, WORD};
use super::{preinit, start};
use crate::base::level::{Caution, Level, Mode};
use crate::base::scope::beneath_tracker;
use crate::ledger::pending::Owner;
use crate::ledger::threads::{self, ThreadRecord};
use crate::ledger::{blocks, limit, samples};
use crate::store::counters::BATCH;
use crate::store::scratch;
use crate::{Tag, stack};
use std::alloc::{GlobalAlloc, Layout};
use std::hint::cold_path;
use std::ptr;

/// Wraps an allocator and counts each block under the [`Tag`] in scope.
///
/// A block keeps its tag when it is resized, and is credited back to it whichever thread frees it.
#[derive(Debug)]
pub struct Tracking<A> {
    inner: A,
    deferred: bool,
}

impl<A> Tracking<A> {
    /// Takes the level from the variable `NMT`: `off`, `summary` (if unset) or `detail`.
    pub const fn new(inner: A) -> Tracking<A> {
        Tracking { inner, deferred: false }
    }

    /// Leaves the level unknown until [`set_level`](crate::set_level), for a program that reads it
    /// from its own options. Allocation takes a lock until then, so set it early, if only to `Off`.
    ///
    /// ```standalone_crate
    /// #[global_allocator]
    /// static ALLOCATOR: nmt::Tracking<std::alloc::System> = nmt::Tracking::deferred(std::alloc::System);
    ///
    /// fn main() -> Result<(), nmt::Error> {
    ///     let option = String::from("summary");
    ///     assert_eq!(nmt::level(), nmt::Level::Unknown);
    ///     nmt::set_level(option.parse()?)
    /// }
    /// ```
    pub const fn deferred(inner: A) -> Tracking<A> {
        Tracking { inner, deferred: true }
    }
}

// SAFETY: every block comes from `inner`, with room and alignment for the caller's layout, and goes
// back with the layout that it was allocated with. The level never changes once it is set, and
// blocks from before then are recognised by `preinit`.
unsafe impl<A: GlobalAlloc> GlobalAlloc for Tracking<A> {
    #[inline(always)]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        self.dispatch::<false>(layout)
    }

    #[inline(always)]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        self.dispatch::<true>(layout)
    }

    #[inline(always)]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller gives up a live block of this layout. The level has not changed since the block
        // was made, or else `preinit` knows it, so each path finds the header that it expects, or none.
        unsafe {
            let level = Mode::get().level();
            if level == Level::Summary {
                self.free_summary(block, layout);
            } else if level == Level::Off {
                self.inner.dealloc(block, layout);
            } else {
                self.free_detail(block, layout);
            }
        }
    }

    #[inline(always)]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        // SAFETY: the caller owns a live block of this layout. At level off it came straight from `inner`.
        unsafe {
            match Mode::get() {
                Mode::OFF => self.inner.realloc(block, layout, new_size),
                _ => self.resize(block, layout, new_size),
            }
        }
    }
}

/// The thread's record, if it has one and `layout` needs no padding and no shared counter.
#[inline(always)]
fn ordinary(layout: Layout) -> Option<&'static ThreadRecord> {
    if (1..BATCH).contains(&layout.size()) && layout.align() <= WORD { threads::claimed() } else { None }
}

impl<A: GlobalAlloc> Tracking<A> {
    #[inline(always)]
    fn dispatch<const ZEROED: bool>(&self, layout: Layout) -> *mut u8 {
        let mode = Mode::get();
        if mode == Mode::SUMMARY {
            self.allocate_summary::<ZEROED>(layout)
        } else if mode == Mode::OFF {
            self.allocate_inner(layout, ZEROED)
        } else {
            self.allocate_carefully::<ZEROED>(layout)
        }
    }

    #[inline(always)]
    fn allocate_inner(&self, layout: Layout, zeroed: bool) -> *mut u8 {
        // SAFETY: the size is not zero: `GlobalAlloc` demands that of our caller, and guards only add to it.
        beneath_tracker(|| unsafe {
            if zeroed { self.inner.alloc_zeroed(layout) } else { self.inner.alloc(layout) }
        })
    }

    #[inline(always)]
    fn allocate_summary<const ZEROED: bool>(&self, layout: Layout) -> *mut u8 {
        let Some(thread) = ordinary(layout).filter(|thread| thread.sampler.skips(layout.size())) else {
            cold_path();
            return self.allocate_any(layout, ZEROED, Tag::current());
        };
        let shape = Shape { size: layout.size(), offset: WORD, detail: false };
        // SAFETY: an ordinary size cannot overflow, and the allocation is made for this shape.
        unsafe {
            let allocation = self.allocate_inner(shape.allocation().unwrap_unchecked(), ZEROED);
            if allocation.is_null() {
                cold_path();
                return allocation;
            }
            let (block, tag) = (allocation.add(WORD), Tag::current());
            Guarded::new(block, shape).seal(Owner { tag, site: None }, false);
            if thread.ledger.add_small(tag, shape.size) { settle(block, thread, tag) } else { block }
        }
    }

    #[inline(never)]
    fn allocate_carefully<const ZEROED: bool>(&self, layout: Layout) -> *mut u8 {
        let (mode, tag) = (Mode::get(), Tag::current());
        let Some(thread) = ordinary(layout).filter(|_| !scratch::is_active()) else {
            return self.allocate_any(layout, ZEROED, tag);
        };
        if mode.has(Caution::MallocLimit) && !limit::admits(tag, layout.size()) {
            return ptr::null_mut();
        }
        // A thread has a record only at these two levels.
        let shape = |detail| Shape { size: layout.size(), offset: WORD, detail };
        match mode.level() {
            Level::Detail => self.allocate(shape(true), ZEROED, tag, Some(thread)),
            _ => self.allocate(shape(false), ZEROED, tag, Some(thread)),
        }
    }

    #[inline(never)]
    fn allocate_any(&self, layout: Layout, zeroed: bool, tag: Tag) -> *mut u8 {
        if let Some(block) = scratch::allocate(layout) {
            return block;
        }
        if Mode::get().level() == Level::Unknown {
            if !self.deferred {
                start::set_from_environment();
            } else if let Some(block) =
                beneath_tracker(|| preinit::allocate(&self.inner, layout, zeroed, tag))
            {
                return block;
            }
        }
        let mode = Mode::get();
        if mode.level() == Level::Off {
            return self.allocate_inner(layout, zeroed);
        }
        let shape = Shape::new(layout, mode.level() == Level::Detail);
        if mode.has(Caution::MallocLimit) && !limit::admits(tag, shape.size) {
            return ptr::null_mut();
        }
        self.allocate(shape, zeroed, tag, threads::current())
    }

    #[inline(always)]
    fn allocate(&self, shape: Shape, zeroed: bool, tag: Tag, thread: Option<&ThreadRecord>) -> *mut u8 {
        let Some(layout) = shape.allocation() else { return ptr::null_mut() };
        let allocation = self.allocate_inner(layout, zeroed);
        if allocation.is_null() {
            return allocation;
        }
        let owner = Owner {
            tag,
            site: if shape.detail {
                Some(stack::site_here(tag, thread.map(|it| &it.unwinder)))
            } else {
                None
            },
        };
        // SAFETY: the allocation was made for this shape.
        unsafe { adopt(allocation, shape, owner, thread) }
    }

    #[inline(always)]
    unsafe fn free_summary(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller gives up a live block of this layout. Unless it is from before the level was
        // set, the word before it can be read; if that is its intact header, it was made with this shape.
        unsafe {
            let Some(thread) = ordinary(layout).filter(|_| !(self.deferred && preinit::may_contain(block)))
            else {
                cold_path();
                return self.free_any(block, layout);
            };
            let shape = Shape { size: layout.size(), offset: WORD, detail: false };
            let Some(Owner { tag, .. }) = Guarded::new(block, shape).unseal_plain() else {
                cold_path();
                return self.free_any(block, layout);
            };
            let (allocation, layout) = (block.sub(WORD), shape.allocation().unwrap_unchecked());
            if thread.ledger.subtract_small(tag, shape.size) {
                return self.settle_and_free(allocation, layout, thread, tag);
            }
            self.inner.dealloc(allocation, layout);
        }
    }

    #[cold]
    #[inline(never)]
    unsafe fn settle_and_free(&self, allocation: *mut u8, layout: Layout, thread: &ThreadRecord, tag: Tag) {
        thread.ledger.settle(tag);
        // SAFETY: the caller gives up an allocation that `inner` made with this layout.
        unsafe { self.inner.dealloc(allocation, layout) }
    }

    #[inline(never)]
    unsafe fn free_detail(&self, block: *mut u8, layout: Layout) {
        let unguarded = || scratch::contains(block) || (self.deferred && preinit::may_contain(block));
        // SAFETY: the caller gives up a live block of this layout. `free` gets it only once it is known to
        // have the guards of detail level; `free_any` takes any kind.
        unsafe {
            match ordinary(layout) {
                Some(thread) if Mode::get().level() == Level::Detail && !unguarded() => {
                    self.free(block, Shape { size: layout.size(), offset: WORD, detail: true }, Some(thread));
                }
                _ => self.free_any(block, layout),
            }
        }
    }

    #[inline(never)]
    unsafe fn free_any(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller gives up the block, and each kind goes back where it came from.
        unsafe {
            if scratch::contains(block) {
                scratch::free(block, layout.size());
            } else if (self.deferred && preinit::forget(block)) || Mode::get().level() == Level::Off {
                self.inner.dealloc(block, layout);
            } else {
                self.free(
                    block,
                    Shape::new(layout, Mode::get().level() == Level::Detail),
                    threads::current(),
                );
            }
        }
    }

    #[inline(always)]
    unsafe fn free(&self, block: *mut u8, shape: Shape, thread: Option<&ThreadRecord>) {
        // SAFETY: the caller gives up a block that `allocate` made with this shape.
        unsafe {
            let (owner, is_sampled) = Guarded::new(block, shape).unseal();
            if is_sampled {
                samples::remove(block);
            }
            blocks::subtract(owner, shape.size, shape.padding(), thread);
            self.inner.dealloc(block.sub(shape.offset), shape.allocation().unwrap_unchecked());
        }
    }

    #[inline(never)]
    unsafe fn resize(&self, block: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        let Ok(new_layout) = Layout::from_size_align(new_size, layout.align()) else {
            return ptr::null_mut();
        };
        let mode = Mode::get();
        if mode.level() <= Level::Off
            || scratch::contains(block)
            || (self.deferred && preinit::contains(block))
        {
            // SAFETY: the caller owns a live block of this layout, and the test above shows that it has no
            // header.
            return unsafe { self.resize_unguarded(block, layout, new_layout) };
        }
        let detail = mode.level() == Level::Detail;
        let (shape, new_shape) = (Shape::new(layout, detail), Shape::new(new_layout, detail));
        // SAFETY: the caller owns a block that `allocate` made with this shape. If it cannot be
        // resized, it is sealed again as it was.
        unsafe {
            let guarded = Guarded::new(block, shape);
            let (owner, is_sampled) = guarded.unseal();
            let sample = if is_sampled { samples::remove(block) } else { None };
            let admitted = !mode.has(Caution::MallocLimit)
                || new_size <= shape.size
                || limit::admits(owner.tag, new_size - shape.size);
            let allocation = match new_shape.allocation() {
                Some(wanted) if admitted => beneath_tracker(|| {
                    self.inner.realloc(
                        block.sub(shape.offset),
                        shape.allocation().unwrap_unchecked(),
                        wanted.size(),
                    )
                }),
                _ => ptr::null_mut(),
            };
            if allocation.is_null() {
                guarded.seal(owner, is_sampled);
                sample.into_iter().for_each(|sample| samples::restore(block, sample));
                return allocation;
            }
            let thread = threads::current();
            blocks::subtract(owner, shape.size, shape.padding(), thread);
            let site =
                if detail { Some(stack::site_here(owner.tag, thread.map(|it| &it.unwinder))) } else { None };
            adopt(allocation, new_shape, Owner { site, ..owner }, thread)
        }
    }

    /// Resizes a block that has no header, by moving it to one of whatever kind is made now.
    #[cold]
    unsafe fn resize_unguarded(&self, block: *mut u8, layout: Layout, new_layout: Layout) -> *mut u8 {
        let moved =
            self.allocate_any(new_layout, false, preinit::note_resize(block).unwrap_or_else(Tag::current));
        if !moved.is_null() {
            // SAFETY: the two blocks are distinct, and the caller gives up the old one.
            unsafe {
                moved.copy_from_nonoverlapping(block, layout.size().min(new_layout.size()));
                self.free_any(block, layout);
            }
        }
        moved
    }
}

/// Publishes a thread's changes, and passes `block` through so that the call can be its caller's last.
#[cold]
#[inline(never)]
fn settle(block: *mut u8, thread: &ThreadRecord, tag: Tag) -> *mut u8 {
    thread.ledger.settle(tag);
    block
}

/// Seals, counts and perhaps samples a new allocation, and returns the block in it.
///
/// # Safety
/// `allocation` must be live and have the layout `shape.allocation()`.
#[inline(always)]
unsafe fn adopt(allocation: *mut u8, shape: Shape, owner: Owner, thread: Option<&ThreadRecord>) -> *mut u8 {
    // SAFETY: the allocation has this shape, so the block and its guards all lie within it.
    let block = unsafe {
        let block = allocation.add(shape.offset);
        Guarded::new(block, shape).seal(owner, samples::offer(block, shape.size, owner.tag, thread));
        block
    };
    blocks::add(owner, shape.size, shape.padding(), thread);
    block
}
