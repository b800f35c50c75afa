//! How much memory the C library's malloc keeps for itself. Only glibc can be told.

#![cfg_attr(not(target_env = "gnu"), allow(unused_variables))]

/// Gives the pages of freed blocks back to the system, which glibc does not do by itself.
pub fn return_free_pages() {
    #[cfg(target_env = "gnu")]
    // SAFETY: it touches only blocks that are free, under the allocator's own locks.
    unsafe {
        libc::malloc_trim(0);
    }
}

/// Each arena but the first takes 64 MB of address space. The lowest limit that has been asked for holds.
pub(crate) fn limit_arenas(count: usize) {
    #[cfg(target_env = "gnu")]
    {
        use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
        /// More than this gain nothing.
        static LOWEST: AtomicUsize = AtomicUsize::new(64);
        let count = LOWEST.fetch_min(count, Relaxed).min(count);
        // SAFETY: it only changes a setting, under the allocator's own lock.
        unsafe { libc::mallopt(libc::M_ARENA_MAX, count as i32) };
    }
}

/// Bounds the free memory at the end of each arena. Blocks of half that size get mappings of their own.
pub(crate) fn limit_free_arena_top(bytes: usize) {
    #[cfg(target_env = "gnu")]
    // SAFETY: it only changes settings, under the allocator's own lock.
    unsafe {
        libc::mallopt(libc::M_TRIM_THRESHOLD, bytes as i32);
        libc::mallopt(libc::M_MMAP_THRESHOLD, bytes as i32 / 2);
    }
}
