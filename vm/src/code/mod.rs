//! The code cache: translated methods, and the links that calls follow to reach them.

mod memory;
mod translation;

use std::io;
use std::ptr::NonNull;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicPtr};

use gc::Bytes;
use nmt::Tag;
use parking_lot::{Mutex, RwLock, RwLockReadGuard};
use rustc_hash::FxHashMap;

use crate::interpreter::Ip;
use crate::program::{Program, TypeId};
use crate::state::State;
use crate::translate::{Assumptions, translate};
use bytecode::MethodId;
pub(crate) use memory::CodeError;
use memory::CodeMemory;
pub(crate) use translation::{Catch, MapIndex, Origin, Scope, ScopeId, Site, Translation};

/// Where a method's code starts; null until its first call.
#[derive(Default)]
pub(crate) struct Entry(AtomicPtr<u8>);

impl Entry {
    #[inline(always)]
    pub(crate) fn get(&self) -> Option<Ip> {
        NonNull::new(self.0.load(Acquire)).map(Ip::new)
    }
}

/// The targets of one virtual method, by the receiver's type id. Each is filled in on first use with
/// its distance from the table. All arrays share the last.
#[derive(Clone, Copy)]
pub(crate) struct DispatchTable {
    targets: NonNull<AtomicI32>,
    first: u16,
    last_index: u16,
}

// SAFETY: the table is atomics in the code cache, which outlives every thread that runs code.
unsafe impl Send for DispatchTable {}

impl DispatchTable {
    #[inline(always)]
    fn target(&self, receiver: TypeId) -> &AtomicI32 {
        let index = receiver.0.wrapping_sub(self.first.into()).min(self.last_index.into());
        // SAFETY: the table has `last_index + 1` entries.
        unsafe { self.targets.add(index as usize).as_ref() }
    }

    #[inline(always)]
    pub(crate) fn get(&self, receiver: TypeId) -> Option<Ip> {
        let distance = self.target(receiver).load(Acquire);
        (distance != 0).then(|| Ip::new(self.targets.cast()).offset(distance))
    }

    pub(crate) fn set(&self, receiver: TypeId, code: Ip) {
        self.target(receiver).store(code.distance_from(Ip::new(self.targets.cast())), Release);
    }
}

pub(crate) struct CodeCache {
    /// By method number.
    entries: Box<[Entry]>,
    memory: Mutex<CodeMemory>,
    tables: Mutex<FxHashMap<MethodId, DispatchTable>>,
    /// Held while translating, so that each method is translated once and addresses ascend.
    translating: Mutex<()>,
    translations: RwLock<Vec<Translation>>,
    is_traced: AtomicBool,
    /// The entries from before tracing was last switched, which hold again when it is switched back.
    parked_entries: Mutex<Vec<Entry>>,
}

impl CodeCache {
    pub(crate) fn new(program: &Program) -> io::Result<CodeCache> {
        /// Enough for every method to be inlined into heavily, and translated again for tracing.
        const BYTES_PER_INSTRUCTION: usize = 1024;
        let size = Bytes(Bytes::megabytes(16).0 + program.weight * BYTES_PER_INSTRUCTION);
        Ok(CodeCache {
            entries: Tag::CODE.scope(|| (0..program.method_count()).map(|_| Entry::default()).collect()),
            memory: Mutex::new(CodeMemory::reserve(size)?),
            tables: Mutex::default(),
            translating: Mutex::default(),
            translations: RwLock::default(),
            is_traced: AtomicBool::new(false),
            parked_entries: Mutex::default(),
        })
    }

    pub(crate) fn allocate(&self, size: Bytes) -> Result<NonNull<u8>, CodeError> {
        self.memory.lock().allocate(size)
    }

    pub(crate) fn entry(&self, program: &Program, method: MethodId) -> &Entry {
        &self.entries[program.number_of(method).index()]
    }

    pub(crate) fn dispatch_table(
        &self,
        program: &Program,
        method: MethodId,
    ) -> Result<DispatchTable, CodeError> {
        let mut tables = self.tables.lock();
        if let Some(&table) = tables.get(&method) {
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
        tables.insert(method, table);
        Ok(table)
    }

    pub(crate) fn translations(&self) -> Translations<'_> {
        Translations(self.translations.read())
    }

    pub(crate) fn is_traced(&self) -> bool {
        self.is_traced.load(Relaxed)
    }

    /// Makes later calls reach code that does or does not report to the tracer. The world must be stopped.
    pub(crate) fn set_traced(&self, is_traced: bool) {
        if self.is_traced.swap(is_traced, Relaxed) == is_traced {
            return;
        }
        let mut parked = self.parked_entries.lock();
        Tag::CODE.scope(|| parked.resize_with(self.entries.len(), Entry::default));
        for (Entry(entry), Entry(parked)) in self.entries.iter().zip(&mut *parked) {
            *parked.get_mut() = entry.swap(*parked.get_mut(), Relaxed);
        }
        for table in self.tables.lock().values() {
            let receivers =
                (0..=table.last_index).map(|index| TypeId(u32::from(table.first) + u32::from(index)));
            receivers.for_each(|receiver| table.target(receiver).store(0, Relaxed));
        }
    }
}

impl State {
    /// The start of a method's code, which is translated now if need be. Never reaches a safepoint.
    pub(crate) fn code_of(&self, method: MethodId) -> Result<Ip, CodeError> {
        let entry = self.code.entry(&self.program, method);
        if let Some(code) = entry.get() {
            return Ok(code);
        }
        let _translating = self.code.translating.lock();
        if let Some(code) = entry.get() {
            return Ok(code);
        }
        let assumptions = Assumptions {
            epoch: self.initialization.epoch(),
            traced: self.code.is_traced.load(Relaxed),
            may_inline: self.code.memory.lock().is_mostly_free(),
        };
        let code = self.add_translation(method, assumptions)?;
        entry.0.store(code.as_ptr(), Release);
        Ok(code)
    }

    /// Only one thread at a time may do this: it holds `translating`, or has stopped the world.
    pub(crate) fn add_translation(
        &self,
        method: MethodId,
        assumptions: Assumptions,
    ) -> Result<Ip, CodeError> {
        Tag::CODE.scope(|| {
            let translation = translate(self, method, assumptions)?;
            let start = translation.start;
            self.code.translations.write().push(translation);
            Ok(start)
        })
    }
}

/// All translations. Nothing can be translated while this is held.
pub(crate) struct Translations<'c>(RwLockReadGuard<'c, Vec<Translation>>);

impl Translations<'_> {
    pub(crate) fn iter(&self) -> impl Iterator<Item = &Translation> {
        self.0.iter()
    }

    pub(crate) fn containing(&self, ip: Ip) -> &Translation {
        &self.0[self.0.partition_point(|translation| translation.start <= ip) - 1]
    }
}
