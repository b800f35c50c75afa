//! Blocks that were allocated before the level was set.
//!
//! They have no header, so that level off never has to tell them apart. The other levels find them
//! in a table, which gains no keys once the level is set and is then read without its lock.

use crate::Tag;
use crate::base::level::{Level, Mode};
use crate::base::lock::{self, Rank};
use crate::ledger::blocks;
use crate::ledger::pending::Owner;
use crate::stack::sites;
use crate::store::counters::Amount;
use crate::store::table::{Table, Writer};
use std::alloc::{GlobalAlloc, Layout};
use std::ptr;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

/// From a block's address to its [`Record`].
static BLOCKS: Table = Table::new(Rank::EarlyBlocks);

/// Has a mark for each of these blocks, found by the low bits of its address. Most other blocks
/// hit no mark, and so need no look in the table.
static FILTER: [AtomicBool; 8192] = [const { AtomicBool::new(false) }; _];

static MALLOCS: AtomicU64 = AtomicU64::new(0);
static REALLOCS: AtomicU64 = AtomicU64::new(0);
static FREES: AtomicU64 = AtomicU64::new(0);

/// A block's size and tag, as `size << 8 | tag`, or zero once it is freed.
#[derive(Clone, Copy)]
struct Record(u64);

impl Record {
    fn live(bits: u64) -> Option<Record> {
        (bits != 0).then_some(Record(bits))
    }

    fn tag(self) -> Tag {
        Tag::from_index(self.0 as u8)
    }

    fn amount(self) -> Amount {
        Amount::block((self.0 >> 8) as usize)
    }

    fn owner(self, level: Level) -> Owner {
        let marker = allocated_before_tracking as *const ();
        Owner { tag: self.tag(), site: (level == Level::Detail).then(|| sites::marked(marker, self.tag())) }
    }
}

/// The table's lock, if the level is still unknown. The level cannot be set while it is held.
fn lock_if_unknown() -> Option<Writer<'static>> {
    let unknown = || Mode::get().level() == Level::Unknown;
    unknown().then(|| BLOCKS.lock()).filter(|_| unknown())
}

/// A new block, or null; `None` if the level has been set meanwhile.
pub(super) fn allocate(inner: &impl GlobalAlloc, layout: Layout, zeroed: bool, tag: Tag) -> Option<*mut u8> {
    lock::protect_from_fork();
    // SAFETY: the size is not zero, which `GlobalAlloc` demands of whoever asked for this layout.
    let block = unsafe { if zeroed { inner.alloc_zeroed(layout) } else { inner.alloc(layout) } };
    if block.is_null() {
        return Some(block);
    }
    let recorded = allocated_before_tracking(block, layout.size(), tag);
    if recorded != Some(true) {
        // SAFETY: `inner` has just made the block with this layout, and it is not handed to anyone.
        unsafe { inner.dealloc(block, layout) };
    }
    recorded.map(|recorded| if recorded { block } else { ptr::null_mut() })
}

/// Records a block. Reports show this function as the site of all such blocks.
#[inline(never)]
fn allocated_before_tracking(block: *mut u8, size: usize, tag: Tag) -> Option<bool> {
    let mut table = lock_if_unknown()?;
    MALLOCS.fetch_add(1, Relaxed);
    FILTER[filter_index(block.addr())].store(true, Relaxed);
    Some(table.insert(block.addr() as u64, (size.max(1) as u64) << 8 | tag.index() as u64).is_some())
}

#[inline(always)]
fn find(block: *mut u8) -> Option<Record> {
    Record::live(BLOCKS.view().get(block.addr() as u64)?.value.load(Relaxed))
}

/// False for most blocks that are not among these, at the cost of one load.
#[inline(always)]
pub(super) fn may_contain(block: *mut u8) -> bool {
    FILTER[filter_index(block.addr())].load(Relaxed)
}

#[inline(always)]
fn filter_index(address: usize) -> usize {
    address / 8 % FILTER.len()
}

pub(super) fn contains(block: *mut u8) -> bool {
    find(block).is_some()
}

/// Returns the tag of `block`, if it is one of these.
pub(super) fn note_resize(block: *mut u8) -> Option<Tag> {
    let record = find(block)?;
    REALLOCS.fetch_add(1, Relaxed);
    Some(record.tag())
}

/// Stops counting `block` and returns true, if it is one of these.
pub(super) fn forget(block: *mut u8) -> bool {
    let _table = lock_if_unknown();
    let entry = BLOCKS.view().get(block.addr() as u64);
    let Some(record) = entry.and_then(|entry| Record::live(entry.value.swap(0, Relaxed))) else {
        return false;
    };
    FREES.fetch_add(1, Relaxed);
    let level = Mode::get().level();
    if level > Level::Off {
        blocks::publish_bare(record.owner(level), record.amount().negated());
    }
    true
}

/// Counts the live blocks, then calls `publish_level` before any more can be made.
pub(crate) fn finish(level: Level, publish_level: impl FnOnce()) {
    let _table = BLOCKS.lock();
    if level > Level::Off {
        live_records().for_each(|record| blocks::publish_bare(record.owner(level), record.amount()));
        // Addresses that were freed meanwhile are about to be reused, and need no lookup.
        FILTER.iter().for_each(|mark| mark.store(false, Relaxed));
        for (address, _) in BLOCKS.view().iter().filter(|(_, bits)| Record::live(*bits).is_some()) {
            FILTER[filter_index(address as usize)].store(true, Relaxed);
        }
    }
    publish_level();
}

fn live_records() -> impl Iterator<Item = Record> {
    BLOCKS.view().iter().filter_map(|(_, bits)| Record::live(bits))
}

/// The figures of the `Preinit state:` block.
#[cfg_attr(feature = "json", derive(serde::Serialize))]
pub(crate) struct Statistics {
    pub entries: usize,
    pub bytes: i64,
    pub primary: usize,
    pub empties: usize,
    pub longest_chain: usize,
    pub mallocs: u64,
    pub reallocs: u64,
    pub frees: u64,
}

pub(crate) fn statistics() -> Statistics {
    let chains = BLOCKS.view().chain_lengths(|bits| Record::live(bits).is_some());
    let primary = chains.iter().filter(|length| **length > 0).count();
    // A resize went through both an allocation and a free.
    let reallocs = REALLOCS.load(Relaxed);
    Statistics {
        entries: chains.iter().sum(),
        bytes: live_records().map(|record| record.amount().bytes).sum(),
        primary,
        empties: chains.len() - primary,
        longest_chain: chains.iter().copied().max().unwrap_or(0),
        mallocs: MALLOCS.load(Relaxed),
        reallocs,
        frees: FREES.load(Relaxed).saturating_sub(reallocs),
    }
}
