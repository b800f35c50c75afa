//! The allocator wrapper.
//!
//! An ordinary block at summary level has a path of its own, which is inlined and leaves all that
//! is rare to tail calls, so that it saves almost no registers. `allocate` and `free` do the rest,
//! in one copy for an ordinary block at detail level and one for everything else.

pub(crate) mod guard;
pub(crate) mod ledger;
pub(crate) mod limit;
pub(crate) mod own;
pub(crate) mod preinit;
pub(crate) mod scratch;

use crate::counters::{Amount, BATCH};
use crate::level::{self, Level, Mode};
use crate::thread::{self, Slot};
use crate::{Tag, sites};
use guard::{Guarded, Owner, Shape, WORD};
use ledger::Account;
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
        // SAFETY: the caller's promises are passed on.
        unsafe {
            let mode = Mode::get();
            if mode == Mode::SUMMARY {
                self.free_summary(block, layout);
            } else if mode == Mode::OFF {
                self.inner.dealloc(block, layout);
            } else {
                self.free_detail(block, layout);
            }
        }
    }

    #[inline(always)]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        // SAFETY: the caller's promises are passed on.
        unsafe {
            match Mode::get() {
                Mode::OFF => self.inner.realloc(block, layout, new_size),
                _ => self.resize(block, layout, new_size),
            }
        }
    }
}

/// The thread's slot, if it has one and `layout` needs no padding and no shared counter.
#[inline(always)]
fn ordinary(layout: Layout) -> Option<&'static Slot> {
    if (1..BATCH).contains(&layout.size()) && layout.align() <= WORD { thread::claimed_slot() } else { None }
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
            self.allocate_detail::<ZEROED>(layout)
        }
    }

    #[inline(always)]
    fn allocate_inner(&self, layout: Layout, zeroed: bool) -> *mut u8 {
        // SAFETY: the layout is the one that `GlobalAlloc`'s caller vouched for, or a larger one.
        unsafe { if zeroed { self.inner.alloc_zeroed(layout) } else { self.inner.alloc(layout) } }
    }

    #[inline(always)]
    fn allocate_summary<const ZEROED: bool>(&self, layout: Layout) -> *mut u8 {
        let Some(slot) = ordinary(layout) else {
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
            Guarded::new(block, shape).seal(Owner { tag, site: None });
            if slot.ledger.add_small(tag, shape.size) { settle(block, slot, tag) } else { block }
        }
    }

    #[inline(never)]
    fn allocate_detail<const ZEROED: bool>(&self, layout: Layout) -> *mut u8 {
        match ordinary(layout) {
            Some(slot) if Mode::get() == Mode::DETAIL && !scratch::is_active() => {
                let shape = Shape { size: layout.size(), offset: WORD, detail: true };
                self.allocate(shape, ZEROED, Tag::current(), Some(slot))
            }
            _ => self.allocate_any(layout, ZEROED, Tag::current()),
        }
    }

    #[inline(never)]
    fn allocate_any(&self, layout: Layout, zeroed: bool, tag: Tag) -> *mut u8 {
        if Mode::get().level() == Level::Unknown {
            if !self.deferred {
                level::set_from_environment();
            } else if let Some(block) = preinit::allocate(&self.inner, layout, zeroed, tag) {
                return block;
            }
        }
        let mode = Mode::get();
        if mode.level() == Level::Off {
            return self.allocate_inner(layout, zeroed);
        }
        if let Some(block) = scratch::allocate(layout) {
            return block;
        }
        let shape = Shape::new(layout, mode.level() == Level::Detail);
        if mode.is_limited() && !limit::admits(tag, shape.size) {
            return ptr::null_mut();
        }
        self.allocate(shape, zeroed, tag, thread::slot())
    }

    #[inline(always)]
    fn allocate(&self, shape: Shape, zeroed: bool, tag: Tag, slot: Option<&Slot>) -> *mut u8 {
        let Some(layout) = shape.allocation() else { return ptr::null_mut() };
        let allocation = self.allocate_inner(layout, zeroed);
        if allocation.is_null() {
            return allocation;
        }
        let owner = Owner { tag, site: if shape.detail { Some(sites::here(tag, slot)) } else { None } };
        // SAFETY: the allocation was made for this shape.
        unsafe { adopt(allocation, shape, owner, slot) }
    }

    #[inline(always)]
    unsafe fn free_summary(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller gives up a block that was made with this shape.
        unsafe {
            let Some(slot) = ordinary(layout).filter(|_| !(self.deferred && preinit::may_contain(block)))
            else {
                cold_path();
                return self.free_any(block, layout);
            };
            let shape = Shape { size: layout.size(), offset: WORD, detail: false };
            let tag = Guarded::new(block, shape).unseal().tag;
            let (allocation, layout) = (block.sub(WORD), shape.allocation().unwrap_unchecked());
            if slot.ledger.subtract_small(tag, shape.size) {
                return self.settle_and_free(allocation, layout, slot, tag);
            }
            self.inner.dealloc(allocation, layout);
        }
    }

    #[cold]
    #[inline(never)]
    unsafe fn settle_and_free(&self, allocation: *mut u8, layout: Layout, slot: &Slot, tag: Tag) {
        slot.ledger.settle(tag);
        // SAFETY: the caller's promises are passed on.
        unsafe { self.inner.dealloc(allocation, layout) }
    }

    #[inline(never)]
    unsafe fn free_detail(&self, block: *mut u8, layout: Layout) {
        let unguarded = || scratch::contains(block) || (self.deferred && preinit::may_contain(block));
        // SAFETY: the caller's promises are passed on.
        unsafe {
            match ordinary(layout) {
                Some(slot) if Mode::get() == Mode::DETAIL && !unguarded() => {
                    self.free(block, Shape { size: layout.size(), offset: WORD, detail: true }, Some(slot));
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
                self.free(block, Shape::new(layout, Mode::get().level() == Level::Detail), thread::slot());
            }
        }
    }

    #[inline(always)]
    unsafe fn free(&self, block: *mut u8, shape: Shape, slot: Option<&Slot>) {
        // SAFETY: the caller gives up a block that `allocate` made with this shape.
        unsafe {
            uncount(Guarded::new(block, shape).unseal(), shape, slot);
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
            // SAFETY: the caller's promises are passed on.
            return unsafe { self.resize_unguarded(block, layout, new_layout) };
        }
        let detail = mode.level() == Level::Detail;
        let (shape, new_shape) = (Shape::new(layout, detail), Shape::new(new_layout, detail));
        // SAFETY: the caller owns a block that `allocate` made with this shape. If it cannot be
        // resized, it is sealed again as it was.
        unsafe {
            let guarded = Guarded::new(block, shape);
            let owner = guarded.unseal();
            let admitted = !mode.is_limited()
                || new_size <= shape.size
                || limit::admits(owner.tag, new_size - shape.size);
            let allocation = match new_shape.allocation() {
                Some(wanted) if admitted => self.inner.realloc(
                    block.sub(shape.offset),
                    shape.allocation().unwrap_unchecked(),
                    wanted.size(),
                ),
                _ => ptr::null_mut(),
            };
            if allocation.is_null() {
                guarded.seal(owner);
                return allocation;
            }
            let slot = thread::slot();
            uncount(owner, shape, slot);
            let site = if detail { Some(sites::here(owner.tag, slot)) } else { None };
            adopt(allocation, new_shape, Owner { site, ..owner }, slot)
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
fn settle(block: *mut u8, slot: &Slot, tag: Tag) -> *mut u8 {
    slot.ledger.settle(tag);
    block
}

/// Seals and counts a new allocation, and returns the block in it.
///
/// # Safety
/// `allocation` must be live and have the layout `shape.allocation()`.
#[inline(always)]
unsafe fn adopt(allocation: *mut u8, shape: Shape, owner: Owner, slot: Option<&Slot>) -> *mut u8 {
    // SAFETY: the block lies at this offset, as the caller promised.
    let block = unsafe {
        let block = allocation.add(shape.offset);
        Guarded::new(block, shape).seal(owner);
        block
    };
    match slot {
        Some(slot) => slot.ledger.add(owner, shape.size),
        None => ledger::publish(owner, Amount::block(shape.size)),
    }
    match (shape.padding(), slot) {
        (0, _) => {}
        (padding, Some(slot)) => slot.ledger.add_to(Account::PADDING, padding),
        (padding, None) => Account::PADDING.shared().add(Amount::block(padding)),
    }
    block
}

#[inline(always)]
fn uncount(owner: Owner, shape: Shape, slot: Option<&Slot>) {
    match slot {
        Some(slot) => slot.ledger.subtract(owner, shape.size),
        None => ledger::publish(owner, Amount::block(shape.size).negated()),
    }
    match (shape.padding(), slot) {
        (0, _) => {}
        (padding, Some(slot)) => slot.ledger.subtract_from(Account::PADDING, padding),
        (padding, None) => Account::PADDING.shared().add(Amount::block(padding).negated()),
    }
}
