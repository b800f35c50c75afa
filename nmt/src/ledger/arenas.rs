//! The bytes and number of each tag's arenas.

use crate::Tag;
use crate::base::lock::{Lock, Rank};
use crate::snapshot::Counter;
use crate::store::counters::{Amount, Shared};

static COUNTERS: [Shared; Tag::LIMIT] = [const { Shared::new() }; Tag::LIMIT];

/// Held while chunks come or go, so that a report sees each in both ledgers or in neither.
pub(crate) static GROWTH: Lock<()> = Lock::new(Rank::ArenaGrowth, ());

pub(crate) fn read(tag: Tag) -> Counter {
    COUNTERS[tag.index()].read().finish()
}

#[inline]
pub(crate) fn bytes_of(tag: Tag) -> i64 {
    COUNTERS[tag.index()].published().bytes
}

pub(crate) fn add(tag: Tag, change: Amount) {
    COUNTERS[tag.index()].add(change);
}
