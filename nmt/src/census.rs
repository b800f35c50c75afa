//! Reading the ledgers into a [`Snapshot`].
//!
//! A [`Census`] holds the figures with sites as numbers, which is all that a baseline keeps.
//! Symbols are looked up afterwards, so that doing so cannot change the figures.

use crate::base::scope;
use crate::ledger::regions::{Committed, REGIONS, Reservation};
use crate::ledger::{arenas, blocks, threads};
use crate::malloc::guard::WORD;
use crate::snapshot::{
    CallStack, CommittedRange, Counter, MallocSite, MappingSite, Region, Snapshot, TagUsage,
};
use crate::stack::sites::{self, SiteId};
use crate::store::accounts::{self, Account};
use crate::store::scratch;
use crate::symbols::Symbols;
use crate::{Level, Tag, os, stack};
use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

static INSTANCE_CLASSES: AtomicU64 = AtomicU64::new(0);
static ARRAY_CLASSES: AtomicU64 = AtomicU64::new(0);
/// The most that stacks have had resident in any census.
static STACK_PEAK: AtomicU64 = AtomicU64::new(0);

/// Sets the numbers that reports print under "Class", for a runtime that loads classes.
pub fn set_class_counts(instance: usize, array: usize) {
    INSTANCE_CLASSES.store(instance as u64, Relaxed);
    ARRAY_CLASSES.store(array as u64, Relaxed);
}

impl Snapshot {
    /// The figures now, with regions and sites at detail level. Below summary level it is empty.
    ///
    /// At detail level this reads the program's debug information, which takes far longer than
    /// [`Snapshot::take_summary`].
    pub fn take() -> Snapshot {
        let census = Census::take(true);
        match census.summary.level {
            Level::Detail => scratch::run(|| census.resolve(&Census::symbols([&census]))),
            _ => census.summary,
        }
    }

    /// The figures now, without regions and sites: what to call from a metrics endpoint.
    pub fn take_summary() -> Snapshot {
        Census::take(false).summary
    }
}

#[derive(Clone, Default)]
pub(crate) struct Census {
    /// Its level is `Detail` if the other two fields are filled in.
    pub summary: Snapshot,
    sites: Vec<(SiteId, Counter)>,
    reservations: Vec<Reservation>,
}

impl Census {
    pub fn take(with_detail: bool) -> Census {
        let level = crate::level();
        if level < Level::Summary {
            return Census { summary: Snapshot { level, ..Snapshot::default() }, ..Census::default() };
        }
        threads::current();
        match level {
            Level::Detail => scratch::run(|| Census::read(level, with_detail)),
            _ => scope::as_tracker(|| Census::read(level, false)),
        }
    }

    fn read(level: Level, with_detail: bool) -> Census {
        // The malloc ledger is read into arrays first, before this function has allocated anything.
        let (mut mallocs, mut arenas) = ([Counter::default(); Tag::LIMIT], [Counter::default(); Tag::LIMIT]);
        let growth = arenas::GROWTH.lock();
        for tag in Tag::all() {
            (mallocs[tag.index()], arenas[tag.index()]) = (blocks::read(Account::of(tag)), arenas::read(tag));
        }
        let (malloc_peak, padding) =
            (blocks::read(Account::TOTAL).peak, blocks::read(Account::PADDING).bytes);
        let bare_blocks = accounts::bare_blocks();
        let sites = if with_detail { read_sites(&mut mallocs) } else { Vec::new() };
        drop(growth);

        let blocks: u64 = mallocs.iter().map(|malloc| malloc.count).sum();
        let guards = if level == Level::Detail { 2 * WORD } else { WORD } as u64;
        let chunks = &mut mallocs[Tag::ARENA_CHUNK.index()];
        chunks.bytes = chunks.bytes.saturating_sub(arenas.iter().map(|arena| arena.bytes).sum());

        let regions = REGIONS.lock();
        let row = |tag: Tag| TagUsage {
            name: tag.name().to_owned(),
            malloc: mallocs[tag.index()],
            arena: arenas[tag.index()],
            mmap: regions.total(tag),
        };
        let mut tags: Vec<TagUsage> = Tag::all().map(row).collect();
        let mut reservations = regions.reservations(|tag| with_detail || tag == Tag::THREAD_STACK);
        drop(regions);

        let threads = add_native_stacks(&mut reservations);
        let stacks = &mut tags[Tag::THREAD_STACK.index()].mmap;
        (stacks.reserved, stacks.committed) = (0, 0);
        for stack in reservations.iter_mut().filter(|reservation| reservation.tag == Tag::THREAD_STACK) {
            let resident = os::resident_ranges(stack.addresses.clone());
            stack.committed =
                resident.into_iter().map(|addresses| Committed { addresses, site: None }).collect();
            stacks.reserved += stack.addresses.len() as u64;
            stacks.committed += stack.committed_bytes();
        }
        stacks.peak = STACK_PEAK.fetch_max(stacks.committed, Relaxed).max(stacks.committed);
        tags.retain(TagUsage::is_used);

        let summary = Snapshot {
            level: if with_detail { Level::Detail } else { Level::Summary },
            tags,
            overhead: blocks.saturating_sub(bare_blocks) * guards + padding,
            malloc_peak,
            threads,
            instance_classes: INSTANCE_CLASSES.load(Relaxed),
            array_classes: ARRAY_CLASSES.load(Relaxed),
            ..Snapshot::default()
        };
        Census { summary, sites, reservations: if with_detail { reservations } else { Vec::new() } }
    }

    /// Looks up every address in these censuses.
    pub fn symbols<'a>(censuses: impl IntoIterator<Item = &'a Census>) -> Symbols {
        let sites = censuses.into_iter().flat_map(|census| {
            let reserving = census.reservations.iter().map(|reservation| reservation.site);
            let committing = census.reservations.iter().flat_map(|it| &it.committed).map(|range| range.site);
            census.sites.iter().map(|(site, _)| *site).chain(reserving.chain(committing).flatten())
        });
        Symbols::of(sites.flat_map(SiteId::frames))
    }

    pub fn resolve(&self, symbols: &Symbols) -> Snapshot {
        let stack = |site: Option<SiteId>| site.map(|site| call_stack(site, symbols)).unwrap_or_default();
        let range = |range: &Committed| CommittedRange {
            start: range.addresses.start as u64,
            end: range.addresses.end as u64,
            stack: stack(range.site),
        };
        let region = |reservation: &Reservation| Region {
            start: reservation.addresses.start as u64,
            end: reservation.addresses.end as u64,
            tag: reservation.tag.name().to_owned(),
            stack: stack(reservation.site),
            committed: reservation.committed.iter().map(range).collect(),
        };
        let mut regions: Vec<Region> = self.reservations.iter().map(region).collect();
        regions.sort_by_key(|region| Reverse(region.start));

        // Stacks that differ only in frames that are not shown are one site.
        let mallocs = self.sites.iter().map(|(site, malloc)| ((site.tag(), stack(Some(*site))), *malloc));
        let mut malloc_sites: Vec<MallocSite> = merge(mallocs, add_counter)
            .map(|((tag, stack), malloc)| MallocSite { tag: tag.name().to_owned(), stack, malloc })
            .collect();
        malloc_sites.sort_by_key(|site| Reverse(site.malloc.bytes));

        let sizes =
            |it: &Reservation| ((it.tag, stack(it.site)), (it.addresses.len() as u64, it.committed_bytes()));
        let add_sizes =
            |sum: &mut (u64, u64), (reserved, committed)| *sum = (sum.0 + reserved, sum.1 + committed);
        let mut mapping_sites: Vec<MappingSite> = merge(self.reservations.iter().map(sizes), add_sizes)
            .map(|((tag, stack), (reserved, committed))| MappingSite {
                tag: tag.name().to_owned(),
                stack,
                reserved,
                committed,
            })
            .collect();
        mapping_sites.sort_by_key(|site| Reverse(site.reserved));

        Snapshot { regions, malloc_sites, mapping_sites, modules: symbols.modules(), ..self.summary.clone() }
    }
}

/// Reads the live sites and makes each tag their sum, so that the two agree even while threads race.
fn read_sites(tags: &mut [Counter; Tag::LIMIT]) -> Vec<(SiteId, Counter)> {
    let counters = blocks::read_sites();
    let live: Vec<_> = sites::all().zip(counters).filter(|(_, counter)| counter.bytes > 0).collect();
    tags.iter_mut().for_each(|tag| (tag.bytes, tag.count) = (0, 0));
    live.iter().for_each(|(site, counter)| {
        add_counter(&mut tags[site.tag().index()], Counter { peak: Default::default(), ..*counter })
    });
    live
}

/// Adds `other` to `sum`, whose peak becomes the highest that it is known to have been.
fn add_counter(sum: &mut Counter, other: Counter) {
    sum.bytes += other.bytes;
    sum.count += other.count;
    let now = crate::snapshot::Peak { bytes: sum.bytes, count: sum.count };
    for peak in [other.peak, now] {
        if peak.bytes > sum.peak.bytes {
            sum.peak = peak;
        }
    }
}

/// Combines the values of equal keys, keeping the order in which keys first appear.
fn merge<K: Eq + std::hash::Hash, V: Default>(
    rows: impl Iterator<Item = (K, V)>,
    add: impl Fn(&mut V, V),
) -> impl Iterator<Item = (K, V)> {
    let mut sums = HashMap::new();
    for (position, (key, value)) in rows.enumerate() {
        add(&mut sums.entry(key).or_insert_with(|| (position, V::default())).1, value);
    }
    let mut sums: Vec<_> = sums.into_iter().collect();
    sums.sort_by_key(|(_, (position, _))| *position);
    sums.into_iter().map(|(key, (_, sum))| (key, sum))
}

/// Adds each live thread's stack, and returns the number of threads.
pub(crate) fn add_native_stacks(reservations: &mut Vec<Reservation>) -> u64 {
    let mut threads = 0;
    for (addresses, site) in threads::stacks() {
        threads += 1;
        if !addresses.is_empty() {
            reservations.push(Reservation { addresses, tag: Tag::THREAD_STACK, site, committed: Vec::new() });
        }
    }
    threads
}

fn call_stack(site: SiteId, symbols: &Symbols) -> CallStack {
    let (guest, guest_context) = site.guest().label();
    CallStack { guest, guest_context, frames: symbols.frames(&site.frames(), stack::depth()) }
}
