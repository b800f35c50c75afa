//! Making strings, the intern table, and the literals that code loads. All of it counts under Symbol.

use std::hash::Hasher;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use gc::raw::Ref;
use hashbrown::HashTable;
use nmt::{Arena, Tag};
use parking_lot::Mutex;
use rustc_hash::FxHasher;

use crate::exception::Throw;
use crate::interpreter::steps::Shared;
use crate::object::{Data, Object, Text};
use crate::state::Visit;
use crate::thread::Thread;
use bytecode::{CoreClass, Type};

/// The operand of one `string` instruction.
pub(crate) struct Literal {
    text: Shared<[u16]>,
    /// The bits of the interned string; null until the instruction first runs.
    string: AtomicU32,
}

struct Literals {
    arena: Arena,
    resolved: Vec<Shared<Literal>>,
}

// SAFETY: the list points into the arena beside it, at atomics and at text that never changes.
unsafe impl Send for Literals {}

struct Interned {
    hash: u32,
    string: Ref,
}

pub(crate) struct Strings {
    literals: Mutex<Literals>,
    interned: Mutex<HashTable<Interned>>,
}

/// The table takes bits from both ends of a hash.
fn spread(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

impl Strings {
    pub(crate) fn new() -> Strings {
        let literals = Literals { arena: Arena::new(Tag::SYMBOL), resolved: Vec::new() };
        Strings { literals: Mutex::new(literals), interned: Mutex::default() }
    }

    pub(crate) fn add_literal(&self, text: &[u16]) -> Shared<Literal> {
        let arena = &self.literals.lock().arena;
        Shared::new(
            arena.alloc(Literal {
                text: Shared::new(arena.alloc_slice_copy(text)),
                string: AtomicU32::new(0),
            }),
        )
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

    pub(crate) fn resolve(&self, thread: &mut Thread) -> Result<(), Throw> {
        // SAFETY: the text is in the same arena as this literal.
        let fresh = thread.new_string_of(unsafe { self.text.get() }.iter().copied())?;
        // SAFETY: it has just been allocated.
        let string = unsafe { thread.object(fresh) }.map_or(fresh, |fresh| thread.intern(fresh).reference());
        if self.string.compare_exchange(0, string.to_bits(), Release, Relaxed).is_ok() {
            Tag::SYMBOL.scope(|| thread.state().strings.literals.lock().resolved.push(Shared::new(self)));
        }
        Ok(())
    }
}

impl Thread<'_> {
    pub(crate) fn intern<'t>(&'t self, string: Object<'t>) -> Object<'t> {
        let text = string.text().unwrap_or_default();
        let mut hasher = FxHasher::default();
        text.units().for_each(|unit| hasher.write_u16(unit));
        let hash = hasher.finish() as u32;
        // SAFETY: the collector keeps the table current.
        let object_of = |entry: &Interned| unsafe { self.object(entry.string) };
        let has_same_text = |other: Text| other.len() == text.len() && other.units().eq(text.units());
        let matches = |entry: &Interned| {
            entry.hash == hash && object_of(entry).and_then(Object::text).is_some_and(has_same_text)
        };
        let mut table = self.state().strings.interned.lock();
        if let Some(known) = table.find(spread(hash), matches).and_then(object_of) {
            return known;
        }
        let mut insert = || {
            table.insert_unique(spread(hash), Interned { hash, string: string.reference() }, |it| {
                spread(it.hash)
            });
        };
        Tag::SYMBOL.scope(&mut insert);
        string
    }

    pub(crate) fn new_string(&mut self, text: &str) -> Result<Ref, Throw> {
        match text.is_ascii() {
            true => self.build_string(text.len(), false, |_, data| data.write(text.as_bytes())),
            false => self.new_string_of(text.encode_utf16()),
        }
    }

    pub(crate) fn new_string_of(&mut self, units: impl Iterator<Item = u16> + Clone) -> Result<Ref, Throw> {
        let is_wide = units.clone().any(|unit| unit > 0xff);
        let width = 1 + usize::from(is_wide);
        self.build_string(units.clone().count() * width, is_wide, |_, data| {
            let bytes = units.flat_map(|unit| unit.to_le_bytes().into_iter().take(width));
            data.cells().iter().zip(bytes).for_each(|(cell, byte)| cell.store(byte, Relaxed));
        })
    }

    /// A string of `size` bytes, which `fill` writes.
    pub(crate) fn build_string(
        &mut self,
        size: usize,
        is_wide: bool,
        fill: impl FnOnce(&Self, Data),
    ) -> Result<Ref, Throw> {
        let program = &self.state().program;
        let bytes = self.new_data(Type::BYTE, size, fill)?;
        // SAFETY: both are current where they are used, and a string has these fields.
        unsafe {
            let (string, bytes) =
                self.keeping(bytes, |thread| thread.allocate(program.core_type(CoreClass::String), None));
            let string = string?;
            self.store_reference(string, program.layout.core.string_value, bytes);
            self.object(string)
                .inspect(|it| it.store::<i8>(program.layout.core.string_coder, is_wide.into()));
            Ok(string)
        }
    }
}
