//! Survives touching a mapped file that was cut short, or writing to one that is only for reading.
//!
//! The system reports either as a signal. Rust code touches such memory inside [`guarded`], which the handler makes
//! return early. Compiled code registers each such instruction; the handler skips it and sets a flag of the thread,
//! which the code tests next. Any other fault goes to the handler that was there before.

use bytecode::CoreClass;

use super::throw::Throw;

#[cfg(all(target_arch = "x86_64", target_os = "linux"))]
mod handler;

/// Elsewhere such a fault ends the process.
#[cfg(not(all(target_arch = "x86_64", target_os = "linux")))]
mod handler {
    pub(crate) fn start_handling() {}

    pub(super) unsafe fn attempt<R>(work: impl FnOnce() -> R) -> Option<R> {
        Some(work())
    }
}

pub(crate) use handler::*;

/// Runs `work`, and abandons it if it touches memory that is not there.
///
/// # Safety
/// `work` does not panic, and holds nothing that must be dropped while it touches native memory.
#[inline(always)]
pub(crate) unsafe fn guarded<R>(work: impl FnOnce() -> R) -> Result<R, Throw> {
    // SAFETY: the caller makes the same promise.
    unsafe { handler::attempt(work) }.ok_or_else(|| {
        Throw::new(CoreClass::InternalError, "a fault occurred in an unsafe memory access operation")
    })
}
