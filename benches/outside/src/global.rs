//! Gives the benchmark's worker the program's global allocator, called as `Box` and `Vec` call it.

use std::alloc::{self, GlobalAlloc, Layout};

pub struct Global;

// SAFETY: every call goes to the global allocator, which keeps this trait's contract.
unsafe impl GlobalAlloc for Global {
    #[inline(always)]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller promises a size that is not zero.
        unsafe { alloc::alloc(layout) }
    }

    #[inline(always)]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller gives up a block that `alloc` above made with this layout.
        unsafe { alloc::dealloc(block, layout) }
    }
}

macro_rules! with_chosen {
    ($allocator:ident => $body:expr) => {{
        let $allocator = &$crate::allocators::Global;
        $body
    }};
}
pub(crate) use with_chosen;

pub fn start_counting() {}
