//! The live blocks that were sampled, each with its whole call stack.
//!
//! A sample goes when its block is freed, so their memory follows the live heap however long the
//! program runs. The block's guard says that it is here; other blocks never look.

use super::threads::{self, ThreadRecord};
use crate::base::level::{self, Level};
use crate::base::lock::{Lock, Rank};
use crate::base::scope::{self, Role};
use crate::{Error, GuestFrame, Tag, stack};
use std::cell::Cell;
use std::collections::BTreeMap;
use std::sync::atomic::Ordering::Relaxed;

#[derive(Clone)]
pub(crate) struct Sample {
    pub size: usize,
    /// How many blocks like it this one stands for.
    pub weight: f64,
    pub tag: Tag,
    pub guest: GuestFrame,
    /// Return addresses, innermost first.
    pub frames: Box<[usize]>,
    /// The audit that it was made under, as that stood just before.
    pub audit: Option<Audit>,
}

/// By the address of the block.
static LIVE: Lock<BTreeMap<usize, Sample>> = Lock::new(Rank::Samples, BTreeMap::new());

/// Samples a block for about every `bytes` that are allocated from now on, or none if `bytes` is zero.
///
/// A sample has its block's whole call stack and lasts until the block is freed; see
/// [`Profile`](crate::Profile). The variable `NMT_SAMPLE` and the command `sample=` do the same.
///
/// # Errors
/// Below summary level, and without the `detail` feature, which captures call stacks.
pub fn set_sample_interval(bytes: u64) -> Result<(), Error> {
    if bytes > 0 && !cfg!(feature = "detail") {
        return Err(Error::new("sampling needs the `detail` feature of the nmt crate"));
    }
    if bytes > 0 && crate::level() < Level::Summary {
        return Err(Error::new("sampling needs native memory tracking at summary or detail level"));
    }
    level::store_sample_interval(bytes);
    threads::claimed().into_iter().for_each(|thread| thread.sampler.interrupt());
    Ok(())
}

/// A count of all that one thread allocates for a while. Meanwhile each of its blocks is sampled.
#[derive(Clone, Copy)]
pub(crate) struct Audit {
    /// Tells it from every other audit in the process.
    pub number: u64,
    pub blocks: u64,
    pub bytes: u64,
}

thread_local! {
    /// Read only if the thread's record says that it is audited, which the preload's never are.
    pub(crate) static AUDIT: Cell<Audit> = const { Cell::new(Audit { number: 0, blocks: 0, bytes: 0 }) };
}

/// Offers a new block to the calling thread's sampler, and returns whether it was taken.
#[inline(always)]
pub(crate) fn offer(block: *mut u8, size: usize, tag: Tag, thread: Option<&ThreadRecord>) -> bool {
    thread.is_some_and(|thread| !thread.sampler.skips(size) && consider(block, size, tag, thread))
}

#[cold]
#[inline(never)]
fn consider(block: *mut u8, size: usize, tag: Tag, thread: &ThreadRecord) -> bool {
    let is_audited = thread.is_audited.load(Relaxed);
    // The tracker's own blocks are never taken, but use up their marks like any other.
    let weight = if is_audited { Some(1.0) } else { thread.sampler.draw(size) };
    let Some(weight) = weight.filter(|_| scope::role() < Role::Tracker) else { return false };
    let audit = is_audited.then(|| {
        let audit = AUDIT.get();
        AUDIT.replace(Audit { blocks: audit.blocks + 1, bytes: audit.bytes + size as u64, ..audit })
    });
    scope::as_tracker(|| {
        threads::measure_main_stack();
        let frames = stack::whole_stack(&thread.unwinder);
        LIVE.lock()
            .insert(block.addr(), Sample { size, weight, tag, guest: GuestFrame::current(), frames, audit });
    });
    true
}

/// Removes the sample of a block. This must come before the block is freed, as another may then get its
/// address.
#[cold]
#[inline(never)]
pub(crate) fn remove(block: *mut u8) -> Option<Sample> {
    scope::as_tracker(|| LIVE.lock().remove(&block.addr()))
}

/// Puts back the sample of a block that could not be resized after all.
pub(crate) fn restore(block: *mut u8, sample: Sample) {
    scope::as_tracker(|| LIVE.lock().insert(block.addr(), sample));
}

/// Copies of the samples that are `wanted`. The caller's role must be `Tracker` or above.
pub(crate) fn read(wanted: impl Fn(&Sample) -> bool) -> Vec<Sample> {
    LIVE.lock().values().filter(|sample| wanted(sample)).cloned().collect()
}
