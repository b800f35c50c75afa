//! Assertions about what a piece of code allocates, for tests.
//!
//! They are exact while other tests run: only blocks that the calling thread makes are counted, under
//! whatever tag, and such a block is known to be gone whichever thread frees it.
//!
//! ```standalone_crate
//! # #[global_allocator]
//! # static ALLOCATOR: nmt::Tracking<std::alloc::System> = nmt::Tracking::new(std::alloc::System);
//! # fn main() {
//! nmt::testing::assert_no_leaks(|| drop(vec![1, 2, 3]));
//! let text = nmt::testing::assert_allocates_at_most(64, || "ab".repeat(32));
//! # }
//! ```

use crate::Level;
use crate::base::scope;
use crate::ledger::samples::{self, AUDIT, Audit, Sample};
use crate::ledger::threads::{self, ThreadRecord};
use crate::sampling::Samples;
use crate::store::scratch;
use crate::symbols::OwnCode;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

/// What the calling thread allocated during [`measure`]. Resizing a block counts as making a new one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Usage {
    /// All the blocks that were made.
    pub allocated_blocks: u64,
    /// Their bytes.
    pub allocated_bytes: u64,
    /// Those of them that were still live at the end, as what the work returns is.
    pub live_blocks: u64,
    /// Their bytes.
    pub live_bytes: u64,
}

/// Runs `work`, and says what it allocated on this thread.
///
/// # Panics
/// Unless [`Tracking`](crate::Tracking) is the global allocator, at summary or detail level.
#[track_caller]
pub fn measure<R>(work: impl FnOnce() -> R) -> (R, Usage) {
    let (result, usage, _) = audit(work);
    (result, usage)
}

/// Runs `work`, and panics if a block that it made on this thread is still live. The message shows
/// where such blocks were made. What a library makes once, on first use, counts too: use it beforehand.
#[track_caller]
pub fn assert_no_leaks(work: impl FnOnce()) {
    let ((), Usage { live_blocks, live_bytes, .. }, live) = audit(work);
    if live_blocks > 0 {
        let leaks = Samples { live, tracked_bytes: 0 };
        let stacks = scratch::run(|| leaks.profile(&OwnCode::new(None)).exact_stacks());
        panic!("leaked {live_bytes} bytes in {live_blocks} blocks\n{stacks}");
    }
}

/// Runs `work`, and panics if it allocated more than `bytes` in all on this thread, freed or not.
#[track_caller]
pub fn assert_allocates_at_most<R>(bytes: u64, work: impl FnOnce() -> R) -> R {
    let (result, Usage { allocated_blocks, allocated_bytes, .. }) = measure(work);
    assert!(
        allocated_bytes <= bytes,
        "allocated {allocated_bytes} bytes in {allocated_blocks} blocks, and at most {bytes} were allowed"
    );
    result
}

/// Ends the thread's audit when dropped, unless an outer one is under way.
struct Ending {
    thread: &'static ThreadRecord,
    is_nested: bool,
}

impl Drop for Ending {
    fn drop(&mut self) {
        self.thread.is_audited.store(self.is_nested, Relaxed);
    }
}

#[track_caller]
fn audit<R>(work: impl FnOnce() -> R) -> (R, Usage, Vec<Sample>) {
    static AUDITS: AtomicU64 = AtomicU64::new(0);
    let thread = (crate::level() >= Level::Summary).then(threads::current).flatten();
    let thread = thread.expect("nmt::Tracking must be the global allocator, and NMT must not be off");
    let ending = Ending { thread, is_nested: thread.is_audited.swap(true, Relaxed) };
    if !ending.is_nested {
        AUDIT.set(Audit { number: AUDITS.fetch_add(1, Relaxed), blocks: 0, bytes: 0 });
    }
    thread.sampler.interrupt();
    let (before, result, after) = (AUDIT.get(), work(), AUDIT.get());
    drop(ending);
    let is_new = |audit: Audit| audit.number == before.number && audit.blocks >= before.blocks;
    let live = scope::as_tracker(|| samples::read(|sample| sample.audit.is_some_and(is_new)));
    let usage = Usage {
        allocated_blocks: after.blocks - before.blocks,
        allocated_bytes: after.bytes - before.bytes,
        live_blocks: live.len() as u64,
        live_bytes: live.iter().map(|sample| sample.size as u64).sum(),
    };
    (result, usage, live)
}
