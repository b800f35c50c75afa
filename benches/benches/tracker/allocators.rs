//! The allocators under test, and a global one that forwards to the one that `TRACKER_WORKER` names.

use std::alloc::{GlobalAlloc, Layout, System};
use std::ffi::{CStr, c_char};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU8, AtomicUsize};
use tracking_allocator::{AllocationGroupId, AllocationRegistry, AllocationTracker};

pub static NMT: nmt::Tracking<System> = nmt::Tracking::new(System);
pub static CAP: cap::Cap<System> = cap::Cap::new(System, usize::MAX);
pub static STATS_ALLOC: stats_alloc::StatsAlloc<System> = stats_alloc::StatsAlloc::system();
pub static TRACKING_ALLOCATOR: tracking_allocator::Allocator<System> =
    tracking_allocator::Allocator::system();

/// Evaluates `$body` with `$allocator` bound to the chosen allocator, as its own type.
macro_rules! with_chosen {
    ($allocator:ident => $body:expr) => {{
        use $crate::allocators::*;
        match chosen() {
            0 => {
                let $allocator = &std::alloc::System;
                $body
            }
            1 => {
                let $allocator = &NMT;
                $body
            }
            peer => out_of_line(move || match peer {
                2 => {
                    let $allocator = &CAP;
                    $body
                }
                3 => {
                    let $allocator = &STATS_ALLOC;
                    $body
                }
                4 => {
                    let $allocator = &TRACKING_ALLOCATOR;
                    $body
                }
                _ => {
                    let $allocator = &dhat::Alloc;
                    $body
                }
            }),
        }
    }};
}
pub(crate) use with_chosen;

/// Keeps the peers' register spills out of the baseline's path, where they would flatter every ratio.
#[inline(never)]
pub fn out_of_line<R>(work: impl FnOnce() -> R) -> R {
    work()
}

const NAMES: [&CStr; 6] = [c"system", c"nmt", c"cap", c"stats_alloc", c"tracking-allocator", c"dhat"];
static CHOSEN: AtomicU8 = AtomicU8::new(0);

#[inline(always)]
pub fn chosen() -> u8 {
    CHOSEN.load(Relaxed)
}

/// Chooses before `main`, as the runtime allocates before that.
#[used]
#[cfg_attr(target_os = "linux", unsafe(link_section = ".init_array"))]
#[cfg_attr(target_os = "macos", unsafe(link_section = "__DATA,__mod_init_func"))]
static CHOOSE: extern "C" fn() = {
    unsafe extern "C" {
        fn getenv(name: *const c_char) -> *const c_char;
    }
    extern "C" fn choose() {
        // SAFETY: a value is a C string, and no other thread exists yet.
        let name = unsafe { getenv(c"TRACKER_WORKER".as_ptr()).as_ref().map(|name| CStr::from_ptr(name)) };
        CHOSEN.store(NAMES.iter().position(|known| Some(*known) == name).unwrap_or(0) as u8, Relaxed);
    }
    choose
};

/// Starts the peers that count nothing until told to.
pub fn start_counting() {
    match NAMES[usize::from(chosen())].to_bytes() {
        b"tracking-allocator" => {
            AllocationRegistry::set_global_tracker(LiveBytes(AtomicUsize::new(0))).expect("the only tracker");
            AllocationRegistry::enable_tracking();
        }
        b"dhat" => std::mem::forget(dhat::Profiler::builder().testing().trim_backtraces(Some(4)).build()),
        _ => {}
    }
}

/// The least that a user of tracking-allocator must write to learn anything.
struct LiveBytes(AtomicUsize);

impl AllocationTracker for LiveBytes {
    fn allocated(&self, _: usize, size: usize, _: usize, _: AllocationGroupId) {
        self.0.fetch_add(size, Relaxed);
    }

    fn deallocated(&self, _: usize, size: usize, _: usize, _: AllocationGroupId, _: AllocationGroupId) {
        self.0.fetch_sub(size, Relaxed);
    }
}

struct Chosen;

#[global_allocator]
static ALLOCATOR: Chosen = Chosen;

// SAFETY: every call goes to one allocator, which is chosen before the first.
unsafe impl GlobalAlloc for Chosen {
    #[inline(always)]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller promises a size that is not zero, which is all that any of them asks.
        unsafe { with_chosen!(allocator => allocator.alloc(layout)) }
    }

    #[inline(always)]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller gives up a block of this layout, which the same allocator made.
        unsafe { with_chosen!(allocator => allocator.dealloc(block, layout)) }
    }

    #[inline(always)]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller owns a block of this layout, which the same allocator made.
        unsafe { with_chosen!(allocator => allocator.realloc(block, layout, size)) }
    }
}
