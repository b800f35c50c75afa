//! How many frames make a site.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

pub(super) const MAX_DEPTH: usize = 64;
const DEFAULT: usize = 4;
static DEPTH: AtomicUsize = AtomicUsize::new(DEFAULT);

/// Sets how many frames tell sites apart and are shown, from 1 to 64; the default is the variable
/// `NMT_DEPTH`, or else 4. Call it early,
/// because sites that already exist keep the frames that they have.
pub fn set_stack_depth(frames: usize) {
    DEPTH.store(frames.clamp(1, MAX_DEPTH), Relaxed);
}

#[inline(always)]
pub(crate) fn depth() -> usize {
    DEPTH.load(Relaxed)
}

/// Sets the depth unless the program has chosen one.
pub(crate) fn set_default_depth(frames: usize) {
    _ = DEPTH.compare_exchange(DEFAULT, frames.clamp(1, MAX_DEPTH), Relaxed, Relaxed);
}
