//! The crate's system calls: the process's limit on memory, and its processor time.
//! Mappings are made by `nmt`, which counts them.

use std::time::Duration;

/// Physical memory, or the cgroup's limit if that is lower.
pub(crate) fn usable_memory() -> usize {
    // SAFETY: `sysconf` has no preconditions.
    let pages = unsafe { libc::sysconf(libc::_SC_PHYS_PAGES) };
    let physical = usize::try_from(pages).map_or(1 << 30, |pages| pages * nmt::page_size());
    nmt::budget::cgroup_limit().unwrap_or(physical)
}

/// The process's time so far in user mode and in the kernel.
pub(crate) fn processor_times() -> [Duration; 2] {
    // SAFETY: zeroes are a valid `rusage`, and the pointer is to a live one.
    let usage = unsafe {
        let mut usage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_SELF, &mut usage);
        usage
    };
    [usage.ru_utime, usage.ru_stime].map(|time| Duration::new(time.tv_sec as u64, time.tv_usec as u32 * 1000))
}
