//! The four spaces and where they lie in the reservation.
//!
//! ```text
//! 0                                                              max size
//! | old →        (uncommitted)        | eden → | survivor | survivor |
//! ```
//!
//! Eden grows by moving its start down. Every young object lies above that start and every old one below,
//! so one comparison tells them apart. A full collection leaves the young spaces empty and lays them out
//! afresh, which is how the old space can come to fill the whole reservation.

use super::reservation::{HUGE_PAGE, Memory};
use crate::bytes::WORD;
use std::io;
use std::ops::Range;

/// Objects lie in `start..top`, and `start..end` is committed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Space {
    pub(crate) start: usize,
    pub(crate) top: usize,
    pub(crate) end: usize,
}

impl Space {
    pub(crate) fn empty(start: usize, capacity: usize) -> Space {
        Space { start, top: start, end: start + capacity }
    }

    /// The heap's first word holds no object, since its reference is null.
    pub(crate) fn objects(&self) -> Range<usize> {
        self.start.max(WORD)..self.top
    }

    pub(crate) fn used(&self) -> usize {
        self.objects().len()
    }

    pub(crate) fn committed(&self) -> Range<usize> {
        self.start..self.end
    }

    pub(crate) fn capacity(&self) -> usize {
        self.end - self.start
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Geometry {
    pub(crate) old: Space,
    pub(crate) eden: Space,
    /// The survivor space that holds objects between collections.
    pub(crate) from: Space,
    pub(crate) to: Space,
}

impl Geometry {
    /// The spaces in address order.
    pub(crate) fn all(&self) -> [Space; 4] {
        let Geometry { old, eden, from, to } = *self;
        if from.start < to.start { [old, eden, from, to] } else { [old, eden, to, from] }
    }

    pub(crate) fn used(&self) -> usize {
        self.all().iter().map(Space::used).sum()
    }

    pub(crate) fn committed(&self) -> usize {
        self.all().iter().map(Space::capacity).sum()
    }

    /// The address space set aside for each survivor space.
    pub(crate) fn survivor_reservation(&self) -> usize {
        self.from.start.abs_diff(self.to.start)
    }

    /// How far the old space can grow before the young spaces have to move.
    pub(crate) fn old_room(&self) -> usize {
        self.eden.start - self.old.top
    }
}

/// A geometry with the memory behind it.
pub(crate) struct Spaces {
    pub(crate) geometry: Geometry,
    pub(crate) memory: Memory,
    /// Whether the system has refused memory during or since the last full collection.
    pub(crate) was_refused: bool,
}

impl Spaces {
    pub(crate) fn new(mut memory: Memory, geometry: Geometry) -> io::Result<Spaces> {
        memory.commit_exactly(&geometry.all().map(|space| space.committed()))?;
        // A small program should pay only for the small pages that it touches.
        for space in geometry.all() {
            memory.advise_huge_pages(space.start + HUGE_PAGE..space.end);
        }
        Ok(Spaces { geometry, memory, was_refused: false })
    }

    /// Moves to another geometry, or stays as it is if the system refuses the memory.
    pub(crate) fn reshape(&mut self, geometry: Geometry) -> io::Result<()> {
        let wanted = geometry.all().map(|space| space.committed());
        self.memory.commit_exactly(&wanted).inspect_err(|_| self.was_refused = true)?;
        for (wanted, before) in wanted.into_iter().zip(self.geometry.all()) {
            if wanted != before.committed() {
                self.memory.advise_huge_pages(wanted);
            }
        }
        self.geometry = geometry;
        Ok(())
    }

    /// Commits the old space up to `end` at least. The pages that this adds are zero.
    pub(crate) fn grow_old_to(&mut self, end: usize) -> bool {
        let mut grown = self.geometry;
        if end <= grown.old.end {
            return true;
        }
        let generous = end.max(grown.old.end + grown.old.end / 16).next_multiple_of(HUGE_PAGE);
        end <= grown.eden.start
            && [generous.min(grown.eden.start), end.next_multiple_of(nmt::page_size())].into_iter().any(
                |end| {
                    grown.old.end = end;
                    self.reshape(grown).is_ok()
                },
            )
    }

    /// Takes `size` bytes from the old space.
    pub(crate) fn claim_old(&mut self, size: usize) -> Option<Claim> {
        let Space { top: start, end: fresh_from, .. } = self.geometry.old;
        self.grow_old_to(start + size).then(|| {
            self.geometry.old.top += size;
            Claim { start, dirty: start..fresh_from.min(start + size) }
        })
    }
}

/// Room for one object.
pub(crate) struct Claim {
    pub(crate) start: usize,
    /// The part that is not known to be zero.
    pub(crate) dirty: Range<usize>,
}
