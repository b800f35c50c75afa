//! Reservations and their committed ranges, as a data structure.
//!
//! Both are sets of disjoint ranges. Every operation first cuts the ranges at its two ends, and
//! then deals only in whole ranges.

use crate::Tag;
use crate::base::lock::{Lock, Rank};
use crate::snapshot::Mapped;
use crate::stack::sites::SiteId;
use std::collections::BTreeMap;
use std::ops::Range;

pub(crate) static REGIONS: Lock<Regions> = Lock::new(Rank::Regions, Regions::new());

#[derive(Clone, Debug)]
pub(crate) struct Reservation {
    pub addresses: Range<usize>,
    pub tag: Tag,
    pub site: Option<SiteId>,
    pub committed: Vec<Committed>,
}

#[derive(Clone, Debug)]
pub(crate) struct Committed {
    pub addresses: Range<usize>,
    pub site: Option<SiteId>,
}

/// Disjoint ranges, each with a value, by their start.
struct Ranges<T>(BTreeMap<usize, (usize, T)>);

impl<T: Copy> Ranges<T> {
    /// Makes `at` the boundary of two ranges, if it lies inside one.
    fn cut(&mut self, at: usize) {
        if let Some((_, (end, value))) = self.0.range_mut(..at).next_back()
            && *end > at
        {
            let tail = (std::mem::replace(end, at), *value);
            self.0.insert(at, tail);
        }
    }

    /// The parts of the ranges that lie within `bounds`, ascending.
    fn within(&self, bounds: Range<usize>) -> impl Iterator<Item = (Range<usize>, T)> {
        let straddling = self.0.range(..bounds.start).next_back();
        let inside = self.0.range(bounds.start..bounds.end.max(bounds.start));
        let clip = move |(start, (end, value)): (&usize, &(usize, T))| {
            (*start.max(&bounds.start)..*end.min(&bounds.end), *value)
        };
        straddling.into_iter().chain(inside).map(clip).filter(|(range, _)| !range.is_empty())
    }

    fn remove(&mut self, bounds: Range<usize>) {
        if !bounds.is_empty() {
            self.cut(bounds.start);
            self.cut(bounds.end);
            self.0.extract_if(bounds, |_, _| true).for_each(drop);
        }
    }

    fn bytes_within(&self, bounds: Range<usize>) -> u64 {
        self.within(bounds).map(|(range, _)| range.len() as u64).sum()
    }
}

impl<T: Copy + PartialEq> Ranges<T> {
    /// Adds a range where there is none, joining it to neighbours that touch it and have its value.
    fn insert_merged(&mut self, Range { mut start, mut end }: Range<usize>, value: T) {
        if let Some((before, _)) =
            self.0.range(..start).next_back().filter(|(_, entry)| **entry == (start, value))
        {
            start = *before;
        }
        if let Some((after, _)) = self.0.get(&end).copied().filter(|(_, other)| *other == value) {
            self.0.remove(&end);
            end = after;
        }
        self.0.insert(start, (end, value));
    }
}

/// All reservations, with each tag's totals. Committed ranges lie within reservations, though one
/// may run on from a reservation into its neighbour.
pub(crate) struct Regions {
    reserved: Ranges<(Tag, Option<SiteId>)>,
    committed: Ranges<Option<SiteId>>,
    totals: [Mapped; Tag::LIMIT],
}

impl Regions {
    const fn new() -> Regions {
        let totals = [Mapped { reserved: 0, committed: 0, peak: 0 }; Tag::LIMIT];
        Regions { reserved: Ranges(BTreeMap::new()), committed: Ranges(BTreeMap::new()), totals }
    }

    pub fn reserve(&mut self, addresses: Range<usize>, tag: Tag, site: Option<SiteId>) {
        if !addresses.is_empty() {
            self.release(addresses.clone());
            self.totals[tag.index()].reserved += addresses.len() as u64;
            self.reserved.0.insert(addresses.start, (addresses.end, (tag, site)));
        }
    }

    pub fn commit(&mut self, addresses: Range<usize>, site: Option<SiteId>) {
        self.uncommit(addresses.clone());
        for (part, (tag, _)) in self.reserved.within(addresses) {
            add_committed(&mut self.totals[tag.index()], part.len() as u64);
            self.committed.insert_merged(part, site);
        }
    }

    pub fn uncommit(&mut self, addresses: Range<usize>) {
        for (part, (tag, _)) in self.reserved.within(addresses.clone()) {
            self.totals[tag.index()].committed -= self.committed.bytes_within(part);
        }
        self.committed.remove(addresses);
    }

    pub fn release(&mut self, addresses: Range<usize>) {
        self.uncommit(addresses.clone());
        for (part, (tag, _)) in self.reserved.within(addresses.clone()) {
            self.totals[tag.index()].reserved -= part.len() as u64;
        }
        self.reserved.remove(addresses);
    }

    pub fn split(&mut self, at: usize) {
        self.reserved.cut(at);
    }

    pub fn retag(&mut self, addresses: Range<usize>, new_tag: Tag) {
        if addresses.is_empty() {
            return;
        }
        self.split(addresses.start);
        self.split(addresses.end);
        for (start, (end, (tag, _))) in self.reserved.0.range_mut(addresses) {
            let (reserved, committed) = ((*end - start) as u64, self.committed.bytes_within(*start..*end));
            self.totals[tag.index()].reserved -= reserved;
            self.totals[tag.index()].committed -= committed;
            *tag = new_tag;
            self.totals[tag.index()].reserved += reserved;
            add_committed(&mut self.totals[tag.index()], committed);
        }
    }

    pub fn total(&self, tag: Tag) -> Mapped {
        self.totals[tag.index()]
    }

    /// The reservations that are `wanted`, ascending.
    pub fn reservations(&self, wanted: impl Fn(Tag) -> bool) -> Vec<Reservation> {
        let describe = |(addresses, (tag, site)): (Range<usize>, _)| {
            let committed = self.committed.within(addresses.clone());
            let committed = committed.map(|(addresses, site)| Committed { addresses, site }).collect();
            Reservation { addresses, tag, site, committed }
        };
        self.reserved.within(0..usize::MAX).filter(|(_, (tag, _))| wanted(*tag)).map(describe).collect()
    }
}

fn add_committed(total: &mut Mapped, bytes: u64) {
    total.committed += bytes;
    total.peak = total.peak.max(total.committed);
}

impl Reservation {
    pub fn committed_bytes(&self) -> u64 {
        self.committed.iter().map(|range| range.addresses.len() as u64).sum()
    }
}
