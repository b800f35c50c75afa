//! The pieces in which workers slide the heap, and the objects that lie across two or more.

use crate::memory::Space;
use crate::object::{Objects, ShapeId};
use std::ops::Range;

/// A region is this many grains: small enough to stay in the cache between being updated and being moved.
const GRAINS: usize = 4;

pub(super) fn region_size(grain: usize) -> usize {
    GRAINS * grain
}

/// A live object that lies in more than one region. Its header may have been overwritten by the time that a
/// later region is updated, so marking notes what the header said.
pub(super) struct Straddler {
    pub(super) start: usize,
    pub(super) end: usize,
    pub(super) shape: ShapeId,
    /// Empty unless it is an array of references.
    pub(super) elements: Range<usize>,
}

impl Straddler {
    /// # Safety
    /// The world is stopped, and an object that is not forwarded is at `start`.
    pub(super) unsafe fn of(objects: Objects<'_>, start: usize) -> Straddler {
        // SAFETY: the object has an ordinary header, which no marker writes.
        unsafe {
            let (layout, size) = objects.describe(start);
            let elements =
                if layout.holds_reference_elements { layout.elements(objects.base, start) } else { 0..0 };
            Straddler { start, end: start + size, shape: objects.base.read_header(start).shape(), elements }
        }
    }
}

/// The used parts of the spaces, cut at each multiple of the region size and numbered in address order.
pub(super) struct Regions {
    size: usize,
    spaces: [Range<usize>; 4],
    straddlers: Vec<Straddler>,
}

impl Regions {
    pub(super) fn new(spaces: [Space; 4], grain: usize, mut straddlers: Vec<Straddler>) -> Regions {
        straddlers.sort_unstable_by_key(|straddler| straddler.start);
        Regions { size: region_size(grain), spaces: spaces.map(|space| space.objects()), straddlers }
    }

    pub(super) fn count(&self) -> usize {
        self.count_below(usize::MAX)
    }

    /// The number of regions that start below `place`.
    pub(super) fn count_below(&self, place: usize) -> usize {
        self.spaces.iter().map(|space| self.cells(space.start..space.end.min(place)).len()).sum()
    }

    pub(super) fn get(&self, mut number: usize) -> Range<usize> {
        for space in &self.spaces {
            let mut cells = self.cells(space.clone());
            let count = cells.len();
            if let Some(cell) = cells.nth(number) {
                return space.start.max(cell * self.size)..space.end.min((cell + 1) * self.size);
            }
            number -= count;
        }
        unreachable!("a region's number is below their count")
    }

    /// The object that has words on both sides of a region's edge.
    pub(super) fn straddler_at(&self, edge: usize) -> Option<&Straddler> {
        let before = self.straddlers.partition_point(|straddler| straddler.start < edge);
        self.straddlers[..before].last().filter(|straddler| straddler.end > edge)
    }

    /// The multiples of the region size that a range touches.
    fn cells(&self, range: Range<usize>) -> Range<usize> {
        if range.is_empty() { 0..0 } else { range.start / self.size..range.end.div_ceil(self.size) }
    }
}
