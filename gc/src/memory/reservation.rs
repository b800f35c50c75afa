//! The heap's reservation and its side tables, committed together so that a collection never has to ask
//! the system for memory that it cannot do without.

use super::mark_bitmap::MarkBitmap;
use super::remembered::RememberedSet;
use crate::bytes::{MB, round_down};
use crate::object::HeapBase;
use nmt::{Mapping, Tag, page_size};
use std::io;
use std::ops::Range;

/// The usual size of a transparent huge page. Being wrong about it costs only speed.
pub(crate) const HUGE_PAGE: usize = 2 * MB;

pub(crate) struct Memory {
    heap: Region,
    cards: Region,
    remembered_fields: Region,
    marks: Region,
    destinations: Region,
}

impl Memory {
    pub(crate) fn reserve(size: usize) -> io::Result<Memory> {
        Ok(Memory {
            heap: Region::reserve(size, 1, Tag::JAVA_HEAP)?,
            cards: Region::reserve(size, RememberedSet::CARD, Tag::GC)?,
            remembered_fields: Region::reserve(size, RememberedSet::HEAP_PER_BITMAP_BYTE, Tag::GC)?,
            marks: Region::reserve(size, MarkBitmap::HEAP_PER_MARK_BYTE, Tag::GC)?,
            destinations: Region::reserve(size, MarkBitmap::HEAP_PER_DESTINATION_BYTE, Tag::GC)?,
        })
    }

    pub(crate) fn base(&self) -> HeapBase {
        HeapBase::new(self.heap.mapping.as_ptr())
    }

    pub(crate) fn remembered_set(&self) -> RememberedSet {
        RememberedSet::new(self.cards.mapping.as_ptr(), self.remembered_fields.mapping.as_ptr().cast())
    }

    pub(crate) fn mark_bitmap(&self) -> MarkBitmap {
        MarkBitmap::new(self.marks.mapping.as_ptr().cast(), self.destinations.mapping.as_ptr().cast())
    }

    /// Leaves exactly these ranges of the heap committed, with the tables that describe them. They may
    /// overlap. If the system refuses, nothing changes.
    pub(crate) fn commit_exactly(&mut self, wanted: &[Range<usize>]) -> io::Result<()> {
        let before = self.heap.committed.clone();
        let mut regions = [
            &mut self.heap,
            &mut self.cards,
            &mut self.remembered_fields,
            &mut self.marks,
            &mut self.destinations,
        ];
        let outcome = regions.iter_mut().try_for_each(|region| region.commit(wanted));
        for region in regions {
            region.uncommit_all_but(if outcome.is_ok() { wanted } else { &before });
        }
        outcome
    }

    pub(crate) fn advise_huge_pages(&self, range: Range<usize>) {
        if range.len() >= HUGE_PAGE {
            self.heap.mapping.advise_huge_pages(range);
        }
    }
}

/// A mapping with one byte for every `scale` bytes of heap.
struct Region {
    mapping: Mapping,
    scale: usize,
    committed: Vec<Range<usize>>,
}

impl Region {
    fn reserve(heap_size: usize, scale: usize, tag: Tag) -> io::Result<Region> {
        Ok(Region {
            mapping: Mapping::reserve(heap_size.div_ceil(scale), tag)?,
            scale,
            committed: Vec::new(),
        })
    }

    fn pages_for(&self, heap_ranges: &[Range<usize>]) -> Vec<Range<usize>> {
        let pages = heap_ranges.iter().filter(|range| !range.is_empty()).map(|range| {
            round_down(range.start / self.scale, page_size())
                ..range.end.div_ceil(self.scale).next_multiple_of(page_size())
        });
        merge(pages.collect())
    }

    fn commit(&mut self, heap_ranges: &[Range<usize>]) -> io::Result<()> {
        for missing in subtract(&self.pages_for(heap_ranges), &self.committed) {
            self.mapping.commit(missing.clone())?;
            self.committed.push(missing);
            self.committed = merge(std::mem::take(&mut self.committed));
        }
        Ok(())
    }

    fn uncommit_all_but(&mut self, heap_ranges: &[Range<usize>]) {
        for surplus in subtract(&self.committed, &self.pages_for(heap_ranges)) {
            if self.mapping.uncommit(surplus.clone()).is_err() {
                // The pages stay, and whoever commits them next relies on their being zero.
                // SAFETY: the pages are still committed, and no space covers them, so nothing else uses them.
                unsafe { self.mapping.as_ptr().add(surplus.start).write_bytes(0, surplus.len()) };
            } else {
                self.committed = subtract(&self.committed, &[surplus]);
            }
        }
    }
}

/// The same bytes as sorted ranges that do not touch.
fn merge(mut ranges: Vec<Range<usize>>) -> Vec<Range<usize>> {
    ranges.sort_unstable_by_key(|range| range.start);
    ranges.dedup_by(|next, previous| {
        let touches = next.start <= previous.end;
        if touches {
            previous.end = previous.end.max(next.end);
        }
        touches
    });
    ranges
}

/// The parts of `ranges` outside `holes`. Each list is sorted, and its ranges do not touch.
fn subtract(ranges: &[Range<usize>], holes: &[Range<usize>]) -> Vec<Range<usize>> {
    let mut parts = Vec::new();
    for range in ranges {
        let mut start = range.start;
        for hole in holes.iter().filter(|hole| hole.start < range.end && range.start < hole.end) {
            parts.push(start..hole.start);
            start = hole.end;
        }
        parts.push(start..range.end);
    }
    parts.retain(|part| !part.is_empty());
    parts
}
