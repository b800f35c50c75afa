//! Memory for the tracker's own tables. It comes straight from the system allocator, so getting it
//! never recurses, and is counted under Native Memory Tracking at a site of its own. It is never freed.

use super::accounts;
use super::counters::{Amount, Shared};
use crate::Tag;
use crate::base::scope;
use std::alloc::{GlobalAlloc, Layout, System};
use std::ptr::NonNull;

/// All that this module has handed out.
pub(crate) static ALLOCATED: Shared = Shared::new();

/// # Safety
/// All zero bytes must be a valid value of the type.
pub(crate) unsafe trait Zeroable {}

// SAFETY: every pattern of bits is a valid integer.
unsafe impl Zeroable for usize {}
// SAFETY: every pattern of bits is a valid integer.
unsafe impl Zeroable for u64 {}

pub(crate) fn zeroed<T: Zeroable>(len: usize) -> Option<&'static mut [T]> {
    let memory = tracker_tables(Layout::array::<T>(len).ok()?)?;
    // SAFETY: the memory is new, never freed, fits `len` values and is zero, which is valid for `T`.
    Some(unsafe { std::slice::from_raw_parts_mut(memory.cast().as_ptr(), len) })
}

pub(crate) fn keep<T>(value: T) -> Option<&'static mut T> {
    let mut memory = tracker_tables(Layout::new::<T>())?.cast::<T>();
    // SAFETY: the memory is new, never freed, and fits a `T`.
    unsafe {
        memory.write(value);
        Some(memory.as_mut())
    }
}

/// Reports show this function as the site of all that it allocates.
#[inline(never)]
pub(crate) fn tracker_tables(layout: Layout) -> Option<NonNull<u8>> {
    if layout.size() == 0 {
        return Some(layout.dangling_ptr());
    }
    // SAFETY: the allocator asks only that the size is not zero, which was just checked.
    let memory = NonNull::new(scope::beneath_tracker(|| unsafe { System.alloc_zeroed(layout) }))?;
    accounts::publish_bare(Tag::NMT, Amount::block(layout.size()));
    ALLOCATED.add(Amount::block(layout.size()));
    Some(memory)
}
