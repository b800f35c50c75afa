//! The part of a thread's stacks that the budget has granted.

use std::ops::Range;

use super::budget::Leave;

/// How far each stack can grow before it first asks.
pub(in crate::runtime) const FIRST_STEP: usize = 8 << 10;
pub(in crate::runtime) const LARGEST_STEP: usize = 64 << 10;
/// What stays set aside for each thread: its first steps, and the kernel's stack and tables for it.
pub(in crate::runtime) const THREAD_SHARE: usize = 2 * FIRST_STEP + (32 << 10);
/// What the start of a virtual thread sets aside for its first pause, so that it is the start that is refused.
pub(in crate::runtime) const FIRST_PAUSE: usize = 1 << 10;

/// Under a budget, a thread's limits start near the bases of its stacks and move outwards as calls reach them.
/// The pages between are resident once a limit has moved.
pub(crate) struct StackRation {
    /// From the first limit to the last. The interpreter's stack grows upwards.
    pub(in crate::runtime) guest: Range<usize>,
    /// From the last limit to the first. The native stack grows downwards.
    pub(in crate::runtime) native: Range<usize>,
    /// What the budget counts for these stacks.
    pub(in crate::runtime) counted: usize,
    pub(in crate::runtime) _first_pages: Leave,
    pub(in crate::runtime) slow_allocations: u32,
}
