//! The intern table, and the literals that code loads. All of it counts under Symbol.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{Acquire, Relaxed};

use gc::raw::Ref;
use hashbrown::HashTable;
use nmt::{Arena, Tag};
use parking_lot::Mutex;

use crate::runtime::roots::Visit;
use crate::runtime::shared::Shared;

/// The operand of one `string` instruction.
pub(crate) struct Literal {
    /// As a string holds it: Latin-1, or UTF-16 if it is wide.
    pub(in crate::runtime) bytes: Shared<[u8]>,
    pub(in crate::runtime) is_wide: bool,
    /// The bits of the interned string; null until the instruction first runs.
    pub string: AtomicU32,
}

pub(in crate::runtime) struct Literals {
    pub(in crate::runtime) arena: Arena,
    pub(in crate::runtime) resolved: Vec<Shared<Literal>>,
}

// SAFETY: the list points into the arena beside it, at atomics and at text that never changes.
unsafe impl Send for Literals {}

pub(in crate::runtime) struct Interned {
    pub(in crate::runtime) hash: u32,
    pub(in crate::runtime) string: Ref,
}

pub(crate) struct Strings {
    pub(in crate::runtime) literals: Mutex<Literals>,
    pub(in crate::runtime) interned: Mutex<HashTable<Interned>>,
}

/// The table takes bits from both ends of a hash.
pub(in crate::runtime) fn spread(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

impl Strings {
    pub(crate) fn new() -> Strings {
        let literals = Literals { arena: Arena::new(Tag::SYMBOL), resolved: Vec::new() };
        Strings { literals: Mutex::new(literals), interned: Mutex::default() }
    }

    pub(crate) fn add_literal(&self, text: &[u16]) -> Shared<Literal> {
        let arena = &self.literals.lock().arena;
        let is_wide = text.iter().any(|&unit| unit > 0xff);
        let bytes: Vec<u8> = match is_wide {
            true => text.iter().flat_map(|unit| unit.to_le_bytes()).collect(),
            false => text.iter().map(|&unit| unit as u8).collect(),
        };
        let bytes = Shared::new(arena.alloc_slice_copy(&bytes));
        Shared::new(arena.alloc(Literal { bytes, is_wide, string: AtomicU32::new(0) }))
    }

    pub(crate) fn visit_literals(&self, visit: Visit) {
        for literal in &self.literals.lock().resolved {
            // SAFETY: the arena is alive.
            let slot = unsafe { &literal.get().string };
            let mut string = Ref::from_bits(slot.load(Relaxed));
            visit(&mut string);
            slot.store(string.to_bits(), Relaxed);
        }
    }

    pub(crate) fn sweep(&self, visit: Visit) {
        let mut table = self.interned.lock();
        table.retain(|entry| {
            visit(&mut entry.string);
            !entry.string.is_null()
        });
        if table.len() < table.capacity() / 8 {
            Tag::SYMBOL.scope(|| table.shrink_to_fit(|entry| spread(entry.hash)));
        }
    }
}

impl Literal {
    #[inline(always)]
    pub(crate) fn resolved(&self) -> Option<Ref> {
        Some(Ref::from_bits(self.string.load(Acquire))).filter(|string| !string.is_null())
    }
}
