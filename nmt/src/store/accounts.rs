//! The published counters of malloc'd memory. What threads have not published yet is in their records.

use super::counters::{Amount, Shared};
use crate::Tag;
use std::sync::atomic::AtomicI64;
use std::sync::atomic::Ordering::Relaxed;

/// Names a counter: one for each tag, and two more.
#[derive(Clone, Copy)]
pub(crate) struct Account(usize);

static PUBLISHED: [Shared; Account::COUNT] = [const { Shared::new() }; _];

/// Counted blocks that have no header: the tracker's own, and those from before the level was set.
static BARE_BLOCKS: AtomicI64 = AtomicI64::new(0);

impl Account {
    pub const COUNT: usize = Tag::LIMIT + 2;
    /// All blocks. Reports take only its peak, and sum their rows for the rest.
    pub const TOTAL: Account = Account(0);
    /// The bytes between a header and the start of an over-aligned allocation.
    pub const PADDING: Account = Account(1);

    #[inline(always)]
    pub fn of(tag: Tag) -> Account {
        Account(tag.index() + 2)
    }

    pub fn all() -> impl Iterator<Item = Account> {
        (0..Account::COUNT).map(Account)
    }

    #[inline(always)]
    pub fn index(self) -> usize {
        self.0
    }

    #[inline(always)]
    pub fn shared(self) -> &'static Shared {
        &PUBLISHED[self.0]
    }
}

/// Counts a change at once, under its tag and in the total.
pub(crate) fn publish(tag: Tag, change: Amount) {
    Account::of(tag).shared().add(change);
    Account::TOTAL.shared().add(change);
}

/// Counts a change in blocks that have no header.
pub(crate) fn publish_bare(tag: Tag, change: Amount) {
    publish(tag, change);
    BARE_BLOCKS.fetch_add(change.count, Relaxed);
}

pub(crate) fn bare_blocks() -> u64 {
    BARE_BLOCKS.load(Relaxed).max(0) as u64
}
