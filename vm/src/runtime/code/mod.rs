//! The code cache: what is known of each unit, its translations, and the tables that calls go through.

mod dispatch;
mod entry;
mod memory;
mod translation;

use std::io;
use std::ptr::NonNull;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicI32};

use bytecode::MethodId;
use gc::Bytes;
use nmt::{Arena, Tag};
use parking_lot::{Mutex, RwLock, RwLockReadGuard};
use rustc_hash::FxHashMap;

use super::frame::Ip;
use super::shared::Shared;
use crate::ir::Unit;
use crate::program::Program;
pub(crate) use dispatch::DispatchTable;
pub(crate) use entry::Entry;
pub(crate) use memory::CodeError;
use memory::CodeMemory;
pub(crate) use translation::{Assumptions, Epoch, Form, FrameKind, Map, Maps, Site, Translation};

/// Whose calls a dispatch table serves.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Caller {
    Interpreter,
    Compiler,
}

struct Entries {
    arena: Arena,
    by_unit: FxHashMap<Unit, Shared<Entry>>,
}

// SAFETY: the map points into the arena beside it, at entries whose changing parts are atomics.
unsafe impl Send for Entries {}

pub(crate) struct CodeCache {
    entries: Mutex<Entries>,
    memory: Mutex<CodeMemory>,
    tables: Mutex<FxHashMap<(MethodId, Caller), DispatchTable>>,
    /// Held while making cells, so that each unit gets them once.
    pub translating: Mutex<()>,
    /// Those of cells and those of machine code, each in ascending order of address.
    translations: RwLock<[Vec<Translation>; 2]>,
    is_traced: AtomicBool,
}

impl CodeCache {
    pub(crate) fn new(program: &Program) -> io::Result<CodeCache> {
        /// Enough for every method to be inlined into heavily, and translated again for tracing.
        const BYTES_PER_INSTRUCTION: usize = 1024;
        let size = Bytes::megabytes(16).0 + program.weight() * BYTES_PER_INSTRUCTION;
        let size = Bytes(nmt::budget::address_space_limit().map_or(size, |limit| size.min(limit / 16)));
        Ok(CodeCache {
            entries: Mutex::new(Entries { arena: Arena::new(Tag::CODE), by_unit: FxHashMap::default() }),
            memory: Mutex::new(CodeMemory::reserve(size)?),
            tables: Mutex::default(),
            translating: Mutex::default(),
            translations: RwLock::default(),
            is_traced: AtomicBool::new(false),
        })
    }

    /// Zeroed and aligned to 8 bytes. It is never freed.
    pub(crate) fn allocate(&self, size: Bytes) -> Result<NonNull<u8>, CodeError> {
        self.memory.lock().allocate(size)
    }

    /// What cells and tables use, and what is committed for them.
    pub(crate) fn usage(&self) -> (Bytes, Bytes) {
        self.memory.lock().usage()
    }

    pub(crate) fn is_mostly_free(&self) -> bool {
        self.memory.lock().is_mostly_free()
    }

    pub(super) fn entry(&self, unit: Unit, arity: usize, threshold: u32) -> &Entry {
        let Entries { arena, by_unit } = &mut *self.entries.lock();
        let new = || Shared::new(arena.alloc(Entry::new(unit, arity, threshold)));
        // SAFETY: the arena never moves or frees an entry, and lives as long as this cache.
        unsafe { Tag::CODE.scope(|| *by_unit.entry(unit).or_insert_with(new)).get() }
    }

    pub(crate) fn find(&self, unit: Unit) -> Option<&Entry> {
        // SAFETY: the arena never moves or frees an entry, and lives as long as this cache.
        self.entries.lock().by_unit.get(&unit).map(|entry| unsafe { entry.get() })
    }

    pub(crate) fn dispatch_table(
        &self,
        program: &Program,
        method: MethodId,
        caller: Caller,
    ) -> Result<DispatchTable, CodeError> {
        let mut tables = self.tables.lock();
        if let Some(&table) = tables.get(&(method, caller)) {
            return Ok(table);
        }
        let types = &program.types;
        let receivers =
            types.subtype_range(types.of_class(method.class)).unwrap_or(0..types.class_count() as u32 + 1);
        let targets = self.allocate(Bytes(receivers.len() * size_of::<AtomicI32>()))?.cast();
        let table = DispatchTable {
            targets,
            first: receivers.start as u16,
            last_index: (receivers.len() - 1) as u16,
        };
        Tag::CODE.scope(|| tables.insert((method, caller), table));
        Ok(table)
    }

    /// It lies above all others of its form.
    pub(crate) fn add(&self, translation: Translation) {
        let list = usize::from(translation.kind() != FrameKind::Interpreted);
        Tag::CODE.scope(|| self.translations.write()[list].push(translation));
    }

    pub(crate) fn translations(&self) -> Translations<'_> {
        Translations(self.translations.read())
    }

    pub(crate) fn is_traced(&self) -> bool {
        self.is_traced.load(Relaxed)
    }

    /// Makes later calls reach cells that do or do not announce calls. The world must be stopped.
    pub(crate) fn set_traced(&self, is_traced: bool) {
        if self.is_traced.swap(is_traced, Relaxed) != is_traced {
            // SAFETY: the arena never moves or frees an entry, and lives as long as this cache.
            self.entries.lock().by_unit.values().for_each(|entry| unsafe { entry.get() }.swap_cells());
            let tables = self.tables.lock();
            tables
                .iter()
                .filter(|(key, _)| key.1 == Caller::Interpreter)
                .for_each(|(_, table)| table.clear());
        }
    }
}

/// All translations. None can be added while this is held.
pub(crate) struct Translations<'c>(RwLockReadGuard<'c, [Vec<Translation>; 2]>);

impl Translations<'_> {
    pub(crate) fn iter(&self) -> impl Iterator<Item = &Translation> {
        self.0.iter().flatten()
    }

    pub(crate) fn containing(&self, ip: Ip) -> Option<&Translation> {
        self.0.iter().find_map(|list| {
            list.last().filter(|last| list[0].start <= ip && ip < last.start.offset(last.size as i32))?;
            let nearest = list[..list.partition_point(|translation| translation.start <= ip)].last()?;
            (ip < nearest.start.offset(nearest.size as i32)).then_some(nearest)
        })
    }
}
