//! Four bits for each word of the heap.

use std::io;

use gc::Heap;
use gc::raw::Ref;
use nmt::{Mapping, Tag};

const WORD: usize = 8;

/// A mapping of its own, so that only the pages that get used are memory, and all go back to the system.
pub(super) struct Marks(Mapping);

impl Marks {
    pub(super) const MAX: u8 = 15;

    /// All 0. The world is stopped, and stays so while they are used.
    pub(super) fn new(heap: &Heap) -> io::Result<Marks> {
        let (usage, base) = (heap.usage(), heap.base().address(Ref::NULL).addr());
        let ends =
            [usage.old, usage.eden, usage.from, usage.to].map(|space| space.address + space.committed.0);
        let words = (ends.into_iter().max().unwrap_or(base) - base) / WORD;
        let mapping = Mapping::reserve(words / 2 + 1, Tag::SERVICEABILITY)?;
        mapping.commit(0..mapping.len())?;
        Ok(Marks(mapping))
    }

    #[inline]
    fn place(&mut self, object: Ref) -> (&mut u8, u32) {
        // SAFETY: the whole mapping is committed, and nothing else refers to it.
        let bytes = unsafe { std::slice::from_raw_parts_mut(self.0.as_ptr(), self.0.len()) };
        (&mut bytes[object.to_bits() as usize / 2], object.to_bits() % 2 * 4)
    }

    #[inline]
    pub(super) fn prefetch(&self, object: Ref) {
        gc::compiled::prefetch(self.0.as_ptr().wrapping_add(object.to_bits() as usize / 2));
    }

    #[inline]
    pub(super) fn get(&mut self, object: Ref) -> u8 {
        let (byte, shift) = self.place(object);
        *byte >> shift & Marks::MAX
    }

    #[inline]
    pub(super) fn set(&mut self, object: Ref, mark: u8) {
        let (byte, shift) = self.place(object);
        *byte = *byte & !(Marks::MAX << shift) | mark << shift;
    }
}
