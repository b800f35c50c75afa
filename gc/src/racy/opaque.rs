//! Wide loads and stores that the compiler cannot see into.

use libc::{c_int, c_void};
use std::sync::atomic::{AtomicU8, AtomicU32};

// The compiler knows these two by name, and would treat a direct call as plain accesses. It cannot know
// what a volatile read of a function pointer gives.
static MEMMOVE: unsafe extern "C" fn(*mut c_void, *const c_void, usize) -> *mut c_void = libc::memmove;
static MEMSET: unsafe extern "C" fn(*mut c_void, c_int, usize) -> *mut c_void = libc::memset;

/// Copies `count` bytes. The two ranges may overlap.
///
/// # Safety
/// `from` can be read and `to` written for that many bytes, and other threads access them only atomically.
#[inline(always)]
pub(super) unsafe fn copy(from: *const u8, to: *mut u8, count: usize) {
    // SAFETY: a static can always be read, and `memmove` stays inside the two valid ranges.
    unsafe { (&raw const MEMMOVE).read_volatile()(to.cast(), from.cast(), count) };
}

#[inline(always)]
pub(super) fn fill(bytes: &[AtomicU8], value: u8) {
    let start = bytes.as_ptr().cast_mut().cast();
    // SAFETY: a static can always be read, and `memset` stays inside the slice, whose atomics may be written
    // through a shared reference.
    unsafe { (&raw const MEMSET).read_volatile()(start, value.into(), bytes.len()) };
}

/// Eight bytes at any alignment, with the first as the lowest.
#[inline(always)]
pub(super) fn load_word(bytes: &[AtomicU8; 8]) -> u64 {
    let word: u64;
    #[cfg(target_arch = "x86_64")]
    // SAFETY: the instruction reads the array's eight bytes, and needs no alignment.
    unsafe {
        std::arch::asm!("mov {}, [{}]", lateout(reg) word, in(reg) bytes, options(nostack, preserves_flags, readonly));
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: the instruction reads the array's eight bytes, and needs no alignment.
    unsafe {
        std::arch::asm!("ldr {}, [{}]", lateout(reg) word, in(reg) bytes, options(nostack, preserves_flags, readonly));
    }
    #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
    {
        word =
            u64::from_ne_bytes(bytes.each_ref().map(|byte| byte.load(std::sync::atomic::Ordering::Relaxed)));
    }
    u64::from_le(word)
}

/// Copies eight references, tearing none. All are read before any is written, so the two may overlap.
#[inline(always)]
pub(super) fn copy_block(from: &[AtomicU32; 8], to: &[AtomicU32; 8]) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: the instructions stay inside the two arrays of 32 bytes, whose atomics may be written through
    // a shared reference. The processor splits a vector move only at multiples of four bytes.
    unsafe {
        std::arch::asm!(
            "movups {low}, [{from}]",
            "movups {high}, [{from} + 16]",
            "movups [{to}], {low}",
            "movups [{to} + 16], {high}",
            from = in(reg) from,
            to = in(reg) to,
            low = out(xmm_reg) _,
            high = out(xmm_reg) _,
            options(nostack, preserves_flags),
        );
    }
    #[cfg(not(target_arch = "x86_64"))]
    {
        use std::sync::atomic::Ordering::Relaxed;
        for (bits, to) in from.each_ref().map(|from| from.load(Relaxed)).into_iter().zip(to) {
            to.store(bits, Relaxed);
        }
    }
}
