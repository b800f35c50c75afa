//! The ids of objects.

use std::io;

use bytecode::Type;
use gc::Heap;
use gc::raw::{HeapBase, Ref};

use super::hprof::Id;
use crate::runtime::Word;

const WORD: usize = 8;

/// Numbers the words in use, space after space, which leaves ids free for the classes in any heap.
pub(super) struct ObjectIds {
    base: HeapBase,
    /// The address and first id of each space that holds objects, from the lowest up.
    spaces: Vec<(usize, u32)>,
}

impl ObjectIds {
    pub(super) fn new(heap: &Heap, Id(mut next): Id) -> io::Result<ObjectIds> {
        let usage = heap.usage();
        let mut occupied = vec![usage.old, usage.eden, usage.from, usage.to];
        occupied.retain(|space| space.used.0 != 0);
        occupied.sort_by_key(|space| space.address);
        let mut spaces = Vec::new();
        for space in occupied {
            spaces.push((space.address, next));
            // The old space has a word before its first object.
            let end = u32::try_from(next as usize + space.used.0 / WORD + 1);
            next = end.map_err(|_| io::Error::other("the heap is too full for 4-byte ids"))?;
        }
        Ok(ObjectIds { base: heap.base(), spaces })
    }

    #[inline]
    pub(super) fn of(&self, object: Ref) -> Id {
        let address = self.base.address(object).addr();
        let space = self.spaces.iter().rfind(|space| space.0 <= address).filter(|_| !object.is_null());
        space.map(|&(start, first)| Id(first + ((address - start) / WORD) as u32)).unwrap_or_default()
    }

    /// What the dump holds for a field or element with these bits.
    #[inline]
    pub(super) fn value(&self, ty: Type, bits: u64) -> u64 {
        if ty.is_reference() { self.of(Ref::from_slot(bits)).0.into() } else { bits }
    }
}
