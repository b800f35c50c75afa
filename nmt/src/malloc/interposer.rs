//! C's `malloc` and its kin, counted and then passed on to the allocator that the program would have used.
//!
//! These functions have their C names only where [`interpose_malloc!`](crate::interpose_malloc) is used.
//! Each has the contract of its namesake. A block without a trailer is passed on uncounted: one from before
//! the level was set, one that bypassed these functions, or one that [`Tracking`](crate::Tracking) counts.
#![allow(missing_docs, clippy::missing_safety_doc, reason = "the C standard documents these")]

use super::lane::Lane;
use super::trailer::{Record, Trailer};
use super::{lane, trailer};
use crate::base::level::{Caution, Level, Mode};
use crate::base::scope::{beneath_tracker, is_beneath_tracker};
use crate::ledger::pending::Owner;
use crate::ledger::{blocks, limit, samples, threads};
use crate::os::{self, NextMalloc};
use crate::{Tag, stack};
use std::ffi::{c_int, c_void};
use std::ptr;
use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;

/// Counts what C code allocates too, by replacing `malloc` and its kin (Linux with glibc).
///
/// Use it once, in an executable whose global allocator is [`Tracking`](crate::Tracking). C's blocks go to
/// the tag in scope, or else to "C Malloc", and are sampled like any others.
///
/// ```standalone_crate
/// #[global_allocator]
/// static ALLOCATOR: nmt::Tracking<std::alloc::System> = nmt::Tracking::new(std::alloc::System);
/// nmt::interpose_malloc!();
///
/// fn main() {
///     // SAFETY: `malloc` takes any size.
///     std::hint::black_box(nmt::Tag::named("Database").scope(|| unsafe { libc::malloc(1000) }));
///     assert_eq!(nmt::Snapshot::take().tag("Database").unwrap().malloc.bytes, 1000);
/// }
/// ```
#[macro_export]
macro_rules! interpose_malloc {
    () => {
        const _: () = {
            use ::core::ffi::{c_int, c_void};
            $crate::interpose_malloc! {
                malloc = malloc(size: usize) -> *mut u8;
                calloc = calloc(count: usize, size: usize) -> *mut u8;
                realloc = realloc(block: *mut u8, size: usize) -> *mut u8;
                posix_memalign = posix_memalign(block: *mut *mut u8, alignment: usize, size: usize) -> c_int;
                aligned_alloc = memalign(alignment: usize, size: usize) -> *mut u8;
                memalign = memalign(alignment: usize, size: usize) -> *mut u8;
                malloc_usable_size = malloc_usable_size(block: *mut u8) -> usize;
                pthread_getattr_np = pthread_getattr_np(thread: usize, attributes: *mut c_void) -> c_int;
                free = free(block: *mut u8) -> ();
                // These are also given the block's size, which without its trailer would be wrong.
                free_sized = free(block: *mut u8) -> ();
                free_aligned_sized = free(block: *mut u8) -> ();
                sdallocx = free(block: *mut u8) -> ();
            }

            #[used]
            #[unsafe(link_section = ".init_array")]
            static START: extern "C" fn() = $crate::interposer::start;
        };
    };
    ($($name:ident = $target:ident($($parameter:ident: $type:ty),*) -> $result:ty;)+) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($parameter: $type),*) -> $result {
            // SAFETY: C's callers keep the contract of this function, and the target has the same one.
            #[allow(unused_unsafe)]
            unsafe { $crate::interposer::$target($($parameter),*) }
        }
    )+};
}

/// The index of the tag for blocks that are made outside any scope.
static UNSCOPED: AtomicU8 = AtomicU8::new(0);

/// Runs before `main`. Nothing is counted until then.
pub extern "C" fn start() {
    os::keeping_errno(|| {
        if crate::level() != Level::Off {
            // Measuring it opens a file, which is not safe inside a `malloc` that stdio has called.
            threads::measure_main_stack();
            let tag = Tag::named("C Malloc");
            UNSCOPED.store(tag.index() as u8, Relaxed);
            NextMalloc::get().into_iter().for_each(|next| lane::open(next, tag));
        }
    });
}

/// The tag for a new block, unless it is not to be counted.
#[inline(always)]
fn tag_to_charge(next: &NextMalloc) -> Option<Tag> {
    let unscoped = UNSCOPED.load(Relaxed);
    let tag = if Tag::current() == Tag::UNKNOWN { Tag::from_index(unscoped) } else { Tag::current() };
    (unscoped != 0 && next.can_measure && !is_beneath_tracker()).then_some(tag)
}

#[inline(always)]
pub fn malloc(size: usize) -> *mut u8 {
    allocate(size, move |next, size| (next.malloc)(size))
}

#[inline(always)]
pub fn calloc(count: usize, size: usize) -> *mut u8 {
    allocate(count.saturating_mul(size), move |next, size| (next.calloc)(1, size))
}

#[inline(always)]
pub fn memalign(alignment: usize, size: usize) -> *mut u8 {
    let Some(alignment) = alignment.max(size_of::<usize>()).checked_next_power_of_two() else {
        return refuse(libc::EINVAL);
    };
    allocate(size, move |next, size| {
        let mut block = ptr::null_mut();
        match (next.posix_memalign)(&mut block, alignment, size) {
            0 => block,
            error => refuse(error),
        }
    })
}

#[inline(always)]
pub unsafe fn posix_memalign(result: *mut *mut u8, alignment: usize, size: usize) -> c_int {
    if !alignment.is_power_of_two() || alignment < size_of::<usize>() {
        return libc::EINVAL;
    }
    let block = memalign(alignment, size);
    if block.is_null() {
        return libc::ENOMEM;
    }
    // SAFETY: the caller gives a place for the result.
    unsafe { result.write(block) };
    0
}

#[cold]
fn refuse(error: c_int) -> *mut u8 {
    os::set_errno(error);
    ptr::null_mut()
}

/// Counts the block that `make` returns, which must be null or have the bytes that it is asked for.
#[inline(always)]
fn allocate(size: usize, make: impl Fn(&NextMalloc, usize) -> *mut u8) -> *mut u8 {
    match Lane::get().filter(|lane| lane.admits(size)) {
        // SAFETY: the size was just admitted, and the block is made here with room for a trailer.
        Some(lane) => unsafe { lane.adopt(make(lane.next(), size + trailer::size(false)), size) },
        None => allocate_off_lane(size, make),
    }
}

#[inline(never)]
fn allocate_off_lane(size: usize, make: impl Fn(&NextMalloc, usize) -> *mut u8) -> *mut u8 {
    let Some(next) = NextMalloc::get() else { return ptr::null_mut() };
    let Some(tag) = tag_to_charge(next) else { return make(next, size) };
    allocate_any(size, size, tag, |size| make(next, size), next)
}

/// Makes and counts a block, at any level and size. `growth` is how much of the size is new to a MallocLimit.
#[inline(always)]
fn allocate_any(
    size: usize,
    growth: usize,
    tag: Tag,
    make: impl FnOnce(usize) -> *mut u8,
    next: &NextMalloc,
) -> *mut u8 {
    let mode = Mode::get();
    if mode.level() < Level::Summary {
        return make(size);
    }
    if mode.has(Caution::MallocLimit) && growth > 0 && !limit::admits(tag, growth) {
        return refuse(libc::ENOMEM);
    }
    let (size, detail) = (size.max(1), mode.level() == Level::Detail);
    let block = make(size.saturating_add(trailer::size(detail) + 7) & !7);
    if !block.is_null() {
        // SAFETY: the block is new, so it is live and nobody else has it.
        let trailer = unsafe { Trailer::new(block, next.usable_size(block), detail) };
        trailer.write(os::keeping_errno(|| beneath_tracker(|| count(block, size, tag, detail))));
    }
    block
}

#[inline(always)]
fn count(block: *mut u8, size: usize, tag: Tag, detail: bool) -> Record {
    let thread = threads::current();
    let owner = Owner { tag, site: detail.then(|| stack::site_here(tag, thread.map(|it| &it.unwinder))) };
    blocks::add(owner, size, 0, thread);
    Record { owner, size, is_sampled: samples::offer(block, size, tag, thread) }
}

/// The trailer of a block, and what it says, if it has one.
///
/// # Safety
/// `block` must be null or a live block of `next`, which the caller owns.
#[inline(always)]
unsafe fn recorded(next: &NextMalloc, block: *mut u8, level: Level) -> Option<(Trailer, Record)> {
    if block.is_null() || level < Level::Summary || !next.can_measure {
        return None;
    }
    // SAFETY: the block is live and is the caller's, and the allocator can measure it.
    let trailer = unsafe { Trailer::new(block, next.usable_size(block), level == Level::Detail) };
    Some((trailer, trailer.read()?))
}

#[inline(always)]
pub unsafe fn free(block: *mut u8) {
    // SAFETY: the caller gives up a block that is null or live, and every block came from the next allocator.
    unsafe {
        match Lane::get().and_then(|lane| Some((lane, lane.recognise(block)?))) {
            Some((lane, plain)) => lane.free(block, plain),
            None => free_any(block),
        }
    }
}

#[inline(never)]
unsafe fn free_any(block: *mut u8) {
    let Some(next) = NextMalloc::get() else { return };
    // SAFETY: the caller gives up a block that is null or live, and every block came from `next`.
    unsafe {
        if let Some((trailer, record)) = recorded(next, block, Mode::get().level()) {
            trailer.erase();
            os::keeping_errno(|| {
                if record.is_sampled {
                    samples::remove(block);
                }
                blocks::subtract(record.owner, record.size, 0, threads::current_for_free());
            });
        }
        (next.free)(block);
    }
}

#[inline(always)]
pub unsafe fn realloc(block: *mut u8, size: usize) -> *mut u8 {
    if block.is_null() {
        return malloc(size);
    }
    // SAFETY: the caller owns a live block, and every block came from the next allocator.
    unsafe {
        match Lane::get().and_then(|lane| Some((lane, lane.recognise(block)?))) {
            Some((lane, plain)) if lane.admits(size) => lane.resize(block, plain, size),
            _ => resize_any(block, size),
        }
    }
}

#[inline(never)]
unsafe fn resize_any(block: *mut u8, size: usize) -> *mut u8 {
    let Some(next) = NextMalloc::get() else { return ptr::null_mut() };
    // SAFETY: the caller owns a block that is null or live, and every block came from `next`.
    let old = unsafe { recorded(next, block, Mode::get().level()) };
    // SAFETY: the caller gives the block up unless this fails, and it is called at most once.
    let resize = |size| unsafe { (next.realloc)(block, size) };
    // What a size of zero means is for the allocator to say. Most free the block.
    let tag = tag_to_charge(next).filter(|_| size > 0);
    let Some((trailer, record)) = old else {
        return tag.map_or_else(|| resize(size), |tag| allocate_any(size, size, tag, resize, next));
    };
    trailer.erase();
    let sample = if record.is_sampled { samples::remove(block) } else { None };
    let uncount = || blocks::subtract(record.owner, record.size, 0, threads::claimed());
    let resize_and_uncount = |padded| {
        let moved = resize(padded);
        if !moved.is_null() || size == 0 {
            uncount();
        }
        moved
    };
    let moved = match tag {
        Some(_) => {
            allocate_any(size, size.saturating_sub(record.size), record.owner.tag, resize_and_uncount, next)
        }
        None => resize_and_uncount(size),
    };
    if moved.is_null() && size > 0 {
        trailer.write(record);
        sample.into_iter().for_each(|sample| samples::restore(block, sample));
    }
    moved
}

pub unsafe fn malloc_usable_size(block: *mut u8) -> usize {
    let (Some(next), level) = (NextMalloc::get(), Mode::get().level()) else { return 0 };
    // SAFETY: the caller owns a block that is null or live, and every block came from `next`.
    unsafe {
        let usable = (next.malloc_usable_size)(block);
        recorded(next, block, level).map_or(usable, |_| (usable & !7) - trailer::size(level == Level::Detail))
    }
}

/// The C library allocates here while it holds the thread's lock. Counting that block could be the thread's
/// first, which measures its stack by calling this again, and would wait for ever.
pub unsafe fn pthread_getattr_np(thread: usize, attributes: *mut c_void) -> c_int {
    let Some(next) = NextMalloc::get() else { return libc::ENOMEM };
    // SAFETY: the caller names a live thread and gives room for its attributes, as the C library asks.
    beneath_tracker(|| unsafe { (next.pthread_getattr_np)(thread, attributes) })
}
