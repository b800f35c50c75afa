//! Tagged arenas.
//!
//! As in HotSpot, an arena's chunks are allocated under "Arena Chunk", and reports move their
//! capacity from there to the arena's own tag.

use crate::ledger::arenas::{self, GROWTH};
use crate::ledger::limit;
use crate::store::counters::Amount;
use crate::{Level, Tag};
use bumpalo::Bump;
use std::alloc::{Layout, handle_alloc_error};
use std::ptr::NonNull;
use std::{mem, slice, str};

/// A bump allocator whose memory is counted under one tag and freed all at once. It runs no destructors.
///
/// ```
/// let symbols = nmt::Arena::new(nmt::Tag::SYMBOL);
/// let name: &str = symbols.alloc_str("java/lang/Object");
/// assert_eq!(name, "java/lang/Object");
/// ```
#[derive(Debug)]
pub struct Arena {
    bump: Bump,
    /// `None` at level off.
    tag: Option<Tag>,
}

#[allow(clippy::mut_from_ref, reason = "each call returns new memory")]
impl Arena {
    /// An empty arena, which has no chunk until it is first used.
    pub fn new(tag: Tag) -> Arena {
        let arena = Arena { bump: Bump::new(), tag: (crate::level() != Level::Off).then_some(tag) };
        arena.count(Amount { bytes: 0, count: 1 });
        arena
    }

    /// Moves `value` into the arena.
    #[inline]
    pub fn alloc<T>(&self, value: T) -> &mut T {
        let mut place = self.alloc_layout(Layout::new::<T>()).cast::<T>();
        // SAFETY: the memory is new, fits a `T`, and lives as long as the arena.
        unsafe {
            place.write(value);
            place.as_mut()
        }
    }

    /// Copies `text` into the arena.
    #[inline]
    pub fn alloc_str(&self, text: &str) -> &mut str {
        // SAFETY: the bytes were just copied from a `str`, so they are valid UTF-8.
        unsafe { str::from_utf8_unchecked_mut(self.alloc_slice_copy(text.as_bytes())) }
    }

    /// Copies `items` into the arena.
    #[inline]
    pub fn alloc_slice_copy<T: Copy>(&self, items: &[T]) -> &mut [T] {
        let place = self.alloc_layout(Layout::for_value(items)).cast::<T>().as_ptr();
        // SAFETY: the memory is new, fits the items, and lives as long as the arena.
        unsafe {
            place.copy_from_nonoverlapping(items.as_ptr(), items.len());
            slice::from_raw_parts_mut(place, items.len())
        }
    }

    /// Makes a slice of `len` copies of `value`.
    ///
    /// # Panics
    /// If the slice would be larger than `isize::MAX` bytes.
    #[inline]
    pub fn alloc_slice_fill_copy<T: Copy>(&self, len: usize, value: T) -> &mut [T] {
        let place =
            self.alloc_layout(Layout::array::<T>(len).expect("capacity overflow")).cast::<T>().as_ptr();
        // SAFETY: the memory is new, fits `len` values, and lives as long as the arena.
        unsafe {
            (0..len).for_each(|index| place.add(index).write(value));
            slice::from_raw_parts_mut(place, len)
        }
    }

    /// Uninitialised memory that lives as long as the arena, or `None` if the system or a
    /// MallocLimit refuses it.
    #[inline]
    pub fn try_alloc_layout(&self, layout: Layout) -> Option<NonNull<u8>> {
        match self.tag {
            Some(tag) if layout.size() + layout.align() > self.bump.chunk_capacity() => {
                self.grow(tag, layout)
            }
            _ => self.bump.try_alloc_layout(layout).ok(),
        }
    }

    #[inline]
    fn alloc_layout(&self, layout: Layout) -> NonNull<u8> {
        self.try_alloc_layout(layout).unwrap_or_else(|| handle_alloc_error(layout))
    }

    /// Allocates where that may take a new chunk.
    #[cold]
    fn grow(&self, tag: Tag, layout: Layout) -> Option<NonNull<u8>> {
        let _growth = GROWTH.lock();
        let before = self.bump.allocated_bytes();
        let limit = limit::binding(Some(tag));
        self.bump.set_allocation_limit(
            limit.map(|limit| before + limit.bytes.saturating_sub(limit.used()) as usize),
        );
        let memory = Tag::ARENA_CHUNK.scope(|| self.bump.try_alloc_layout(layout).ok());
        if let (None, Some(limit)) = (memory, limit) {
            limit.trip(layout.size());
        }
        self.count(Amount { bytes: (self.bump.allocated_bytes() - before) as i64, count: 0 });
        memory
    }

    fn count(&self, change: Amount) {
        if let Some(tag) = self.tag {
            arenas::add(tag, change);
            limit::forget_headroom(Some(tag));
        }
    }
}

impl Drop for Arena {
    fn drop(&mut self) {
        let _growth = self.tag.map(|_| GROWTH.lock());
        self.count(Amount::block(self.bump.allocated_bytes()).negated());
        drop(mem::take(&mut self.bump));
    }
}
