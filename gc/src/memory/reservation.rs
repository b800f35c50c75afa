//! The heap's reservation and its side tables, committed together so that a collection never has to ask
//! the system for memory that it cannot do without.

use super::mark_bitmap::MarkBitmap;
use super::remembered::RememberedSet;
use super::share::{Share, heap_beside};
use crate::bytes::{MB, round_down};
use crate::object::HeapBase;
use nmt::budget::{self, AddressSpace, Budget};
use nmt::{Mapping, Tag, page_size};
use std::io;
use std::ops::Range;
use std::sync::Arc;

/// The usual size of a transparent huge page. Being wrong about it costs only speed.
pub(crate) const HUGE_PAGE: usize = 2 * MB;

pub(crate) struct Memory {
    heap: Region,
    cards: Region,
    remembered_fields: Region,
    marks: Region,
    destinations: Region,
    share: Option<Share>,
    data_limit: Option<AddressSpace>,
    /// Whether the last refusal was the budget's, and not the system's.
    pub(crate) was_over_budget: bool,
    /// The committed ranges of the heap that have been made resident, with their parts of the tables.
    touched: Vec<Range<usize>>,
}

impl Memory {
    pub(crate) fn reserve(size: usize, budget: Option<Arc<Budget>>) -> io::Result<Memory> {
        Ok(Memory {
            heap: Region::reserve(size, 1, Tag::JAVA_HEAP)?,
            cards: Region::reserve(size, RememberedSet::CARD, Tag::GC)?,
            remembered_fields: Region::reserve(size, RememberedSet::HEAP_PER_BITMAP_BYTE, Tag::GC)?,
            marks: Region::reserve(size, MarkBitmap::HEAP_PER_MARK_BYTE, Tag::GC)?,
            destinations: Region::reserve(size, MarkBitmap::HEAP_PER_DESTINATION_BYTE, Tag::GC)?,
            share: budget.map(Share::new),
            data_limit: AddressSpace::of_data(),
            was_over_budget: false,
            touched: Vec::new(),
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

    fn regions(&mut self) -> [&mut Region; 5] {
        [
            &mut self.heap,
            &mut self.cards,
            &mut self.remembered_fields,
            &mut self.marks,
            &mut self.destinations,
        ]
    }

    /// Leaves exactly these ranges of the heap committed, with the tables that describe them. They may
    /// overlap. If the system or the budget refuses, nothing changes.
    pub(crate) fn commit_exactly(&mut self, wanted: &[Range<usize>]) -> io::Result<()> {
        let before = self.heap.committed.clone();
        let more = total(&self.heap.pages_for(wanted)).saturating_sub(total(&before));
        // The tables take less than a sixteenth.
        if more > 0 && self.data_limit.as_ref().is_some_and(|space| !space.can_map(more + more / 16)) {
            self.was_over_budget = false;
            return Err(io::ErrorKind::OutOfMemory.into());
        }
        if !self.ask_budget(more) {
            self.settle(true);
            if !self.ask_budget(more) {
                self.was_over_budget = true;
                return Err(io::ErrorKind::QuotaExceeded.into());
            }
        }
        let mut regions = self.regions();
        let outcome = regions.iter_mut().try_for_each(|region| region.commit(wanted));
        for region in regions {
            region.uncommit_all_but(if outcome.is_ok() { wanted } else { &before });
        }
        self.was_over_budget &= outcome.is_ok();
        if let Some(share) = &mut self.share {
            self.touched = subtract(&self.touched, &subtract(&before, &self.heap.committed));
            share.set_untouched(total(&self.heap.committed) - total(&self.touched));
        }
        outcome
    }

    pub(crate) fn budget(&self) -> Option<&Arc<Budget>> {
        self.share.as_ref().map(|share| &share.budget)
    }

    fn ask_budget(&mut self, more: usize) -> bool {
        self.share.as_mut().is_none_or(|share| share.ask(more))
    }

    /// The most that the budget would let the heap commit now. The figure is too low unless it leaves
    /// little beyond `wanted` more bytes, since an exact one has to be [settled](Memory::settle).
    pub(crate) fn room(&mut self, wanted: usize, trims_malloc: bool) -> Option<usize> {
        let budget = self.budget()?.clone();
        let mut spare = budget.spare();
        if spare < (wanted + budget.limit() / 4) as isize && self.settle(trims_malloc) {
            spare = budget.spare();
        }
        Some(heap_beside(total(&self.heap.committed), spare))
    }

    /// Makes the budget's figure exact: touches all that is committed, and has malloc return its free pages.
    /// Says whether there was anything to do.
    pub(crate) fn settle(&mut self, trims_malloc: bool) -> bool {
        let untouched = subtract(&self.heap.committed, &self.touched);
        if trims_malloc {
            budget::return_free_pages();
        }
        if !untouched.is_empty() {
            self.regions().into_iter().for_each(|region| region.touch(&untouched));
            self.touched = self.heap.committed.clone();
            self.share.iter_mut().for_each(|share| share.set_untouched(0));
        }
        trims_malloc || !untouched.is_empty()
    }

    /// Takes these parts of the heap out of the resident set, and all of the tables that says nothing. They stay
    /// committed, and so promised.
    ///
    /// # Safety
    /// The world is stopped between two collections, and the ranges are committed and hold no objects.
    pub(crate) unsafe fn release_idle_pages(&mut self, free: &[Range<usize>]) {
        // SAFETY: nothing reads free space or a destination before writing it, and no mark is set.
        unsafe {
            self.heap.discard(free);
            self.marks.discard(&self.marks.committed);
            self.destinations.discard(&self.destinations.committed);
        }
        let fields = &self.remembered_fields;
        for start in fields.committed.iter().flat_map(|pages| pages.clone().step_by(page_size())) {
            // SAFETY: the page is committed, no thread is writing it, and it reads the same afterwards.
            unsafe {
                let page = std::slice::from_raw_parts(fields.mapping.as_ptr().add(start), page_size());
                if page.iter().fold(0, |any, byte| any | byte) == 0 {
                    fields.discard(std::slice::from_ref(&(start..start + page_size())));
                }
            }
        }
        self.touched.clear();
        self.share.iter_mut().for_each(|share| share.set_untouched(total(&self.heap.committed)));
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

    /// The ranges are committed.
    fn touch(&self, heap_ranges: &[Range<usize>]) {
        let start = self.mapping.as_ptr().expose_provenance();
        for pages in self.pages_for(heap_ranges) {
            // SAFETY: a region is committed wherever the heap is.
            unsafe { budget::touch(start + pages.start..start + pages.end) };
        }
    }

    /// # Safety
    /// Nobody needs what is at these offsets of the mapping.
    unsafe fn discard(&self, offsets: &[Range<usize>]) {
        let start = self.mapping.as_ptr().expose_provenance();
        // SAFETY: the caller's word.
        offsets.iter().for_each(|range| unsafe { budget::discard(start + range.start..start + range.end) });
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

fn total(ranges: &[Range<usize>]) -> usize {
    ranges.iter().map(Range::len).sum()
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
