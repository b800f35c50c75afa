//! Where copies go: the two spaces that take them, and the buffer that a worker has in each.

use crate::memory::{Space, Spaces};
use crate::object::{Header, HeapBase};
use std::ops::Range;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Target {
    Survivor,
    Old,
}

/// Copies in `scan..top` have yet to be scanned, and `top..end` is free.
#[derive(Default)]
pub(super) struct Buffer {
    scan: usize,
    pub(super) top: usize,
    end: usize,
}

impl Buffer {
    pub(super) fn new(room: Range<usize>) -> Buffer {
        Buffer { scan: room.start, top: room.start, end: room.end }
    }

    #[inline(always)]
    pub(super) fn fits(&self, size: usize) -> bool {
        self.top + size <= self.end
    }

    pub(super) fn unscanned(&self) -> Range<usize> {
        self.scan..self.top
    }

    #[inline(always)]
    pub(super) fn take_unscanned(&mut self) -> Option<Range<usize>> {
        (self.scan < self.top).then(|| self.take_unscanned_below(self.top))
    }

    #[inline(always)]
    pub(super) fn take_unscanned_below(&mut self, end: usize) -> Range<usize> {
        std::mem::replace(&mut self.scan, end)..end
    }
}

/// The spaces, as the workers share them under a lock.
pub(super) struct Room<'a> {
    spaces: &'a mut Spaces,
    base: HeapBase,
    /// The old space has refused an object, and so nothing more is handed out.
    pub(super) is_exhausted: bool,
}

impl<'a> Room<'a> {
    pub(super) fn new(spaces: &'a mut Spaces) -> Room<'a> {
        Room { base: spaces.memory.base(), spaces, is_exhausted: false }
    }

    /// Whether the free part of the buffer can be given back without waste.
    pub(super) fn ends_with(&mut self, target: Target, buffer: &Buffer) -> bool {
        self.space(target).top == buffer.end
    }

    /// Takes `wanted` bytes, or all that is committed if that is `least` or more.
    pub(super) fn take(&mut self, target: Target, least: usize, wanted: usize) -> Option<Range<usize>> {
        let start = self.space(target).top;
        if target == Target::Old {
            self.is_exhausted = self.is_exhausted || !self.spaces.grow_old_to(start + least);
        }
        let is_open = !self.is_exhausted;
        let space = self.space(target);
        (is_open && start + least <= space.end).then(|| {
            space.top = space.end.min(start + wanted.max(least));
            start..space.top
        })
    }

    /// Gives the free part of a buffer back to its space, or else covers it with a filler.
    ///
    /// # Safety
    /// The buffer is empty, or its room came from [`Room::take`] with this target.
    pub(super) unsafe fn give_back(&mut self, target: Target, buffer: Buffer) {
        if buffer.top == buffer.end {
        } else if self.ends_with(target, &buffer) {
            self.space(target).top = buffer.top;
        } else {
            // SAFETY: the free part is committed, holds at least a word, and belongs to the caller alone.
            unsafe { self.base.write_header(buffer.top, Header::filler(buffer.end - buffer.top)) };
        }
    }

    fn space(&mut self, target: Target) -> &mut Space {
        match target {
            Target::Survivor => &mut self.spaces.geometry.to,
            Target::Old => &mut self.spaces.geometry.old,
        }
    }
}
