//! The ledger of virtual memory.
//!
//! [`Mapping`](crate::Mapping) keeps it up to date by itself. These functions are for memory that
//! is mapped some other way, such as by a C library. They take addresses, and only keep the books.
//!
//! ```
//! use nmt::{Tag, virtual_memory};
//!
//! # let start = 0x7000_0000;
//! virtual_memory::record_reserve(start..start + (1 << 20), Tag::named("Database"));
//! virtual_memory::record_commit(start..start + 4096);
//! virtual_memory::record_release(start..start + (1 << 20));
//! ```

use crate::base::level::{Level, Mode};
use crate::base::scope;
use crate::ledger::regions::{REGIONS, Regions};
use crate::ledger::threads;
use crate::stack::sites::SiteId;
use crate::{Tag, stack};
use std::ops::Range;

/// Records a reservation. Whatever was recorded at these addresses is released first, as by `mmap`.
pub fn record_reserve(addresses: Range<usize>, tag: Tag) {
    reserve(addresses, tag, false);
}

/// Records a commit. Bytes that are already committed count once, and bytes outside every
/// reservation are ignored.
pub fn record_commit(addresses: Range<usize>) {
    let site = caller();
    update(|regions| regions.commit(addresses, site));
}

/// Records an uncommit, which may cover holes and several reservations.
pub fn record_uncommit(addresses: Range<usize>) {
    update(|regions| regions.uncommit(addresses));
}

/// Records a release, which may cover part of a reservation or several of them.
pub fn record_release(addresses: Range<usize>) {
    update(|regions| regions.release(addresses));
}

/// Moves what is reserved and committed at these addresses to another tag.
pub fn record_tag(addresses: Range<usize>, tag: Tag) {
    update(|regions| regions.retag(addresses, tag));
}

pub(crate) fn reserve(addresses: Range<usize>, tag: Tag, committed: bool) {
    let site = caller();
    update(|regions| {
        regions.reserve(addresses.clone(), tag, site);
        if committed {
            regions.commit(addresses, site);
        }
    });
}

pub(crate) fn split(at: usize) {
    update(|regions| regions.split(at));
}

/// The caller's stack. A reservation keeps its own tag, which can change, so the site's is unused.
fn caller() -> Option<SiteId> {
    (crate::level() == Level::Detail)
        .then(|| stack::site_here(Tag::UNKNOWN, threads::current().map(|it| &it.unwinder)))
}

fn update(change: impl FnOnce(&mut Regions)) {
    if Mode::get().level() != Level::Off {
        scope::as_tracker(|| change(&mut REGIONS.lock()));
    }
}
