//! What all threads of a runtime share, and how the collector finds its references there.

use std::io;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use bytecode::{ClassId, FieldId, MethodId};
use gc::Shape;
use gc::raw::{Embedder, Ref};
use nmt::Tag;
use nmt::budget::AddressSpace;
use parking_lot::Mutex;

use super::code::{CodeCache, Entry, Epoch};
use super::frame::Word;
use super::options::Options;
use super::os::Files;
use super::registry::Threads;
use super::roots::Visit;
use super::tables::budget::Budget;
use super::tables::buffers::Buffers;
use super::tables::cleared::Cleared;
use super::tables::extensions::Extensions;
use super::tables::initialization::Initialization;
use super::tables::monitors::Monitors;
use super::tables::origins::Origins;
use super::tables::strings::Strings;
use crate::ir::{Knowledge, Profiles, Span, Unit};
use crate::program::Program;

/// No thread holds a lock in here across a safepoint, so a collection can take any of them.
pub(crate) struct State {
    pub program: Program,
    pub options: Options,
    pub budget: Option<Arc<Budget>>,
    /// Only under `ulimit -v`.
    pub address_space: Option<AddressSpace>,
    pub started: Instant,
    pub code: CodeCache,
    pub initialization: Initialization,
    /// One slot for each static field.
    pub statics: Box<[AtomicU64]>,
    pub strings: Strings,
    pub threads: Threads,
    pub monitors: Monitors,
    pub buffers: Buffers,
    pub files: Files,
    pub extensions: Extensions,
    pub cleared: Cleared,
    pub origins: Origins,
    /// `OutOfMemoryError`s made in advance, since a full heap has no room for one. The first is never given
    /// away: it is thrown again and again, without a backtrace, when all else fails.
    pub spare_errors: Mutex<Vec<Ref>>,
    pub profiles: Profiles,
}

impl State {
    pub(crate) fn new(program: Program, options: Options, budget: Option<Arc<Budget>>) -> io::Result<State> {
        let static_count = program.layout.static_is_reference.len();
        Ok(State {
            address_space: AddressSpace::limited(),
            started: Instant::now(),
            code: CodeCache::new(&program)?,
            initialization: Tag::CLASS.scope(|| Initialization::new(&program)),
            statics: Tag::CLASS.scope(|| (0..static_count).map(|_| AtomicU64::new(0)).collect()),
            strings: Strings::new(),
            threads: Threads::default(),
            monitors: Monitors::new(),
            buffers: Buffers::default(),
            files: Files::default(),
            extensions: Default::default(),
            cleared: Cleared::default(),
            origins: Origins::default(),
            spare_errors: Mutex::default(),
            profiles: Profiles::default(),
            program,
            options,
            budget,
        })
    }

    /// Whether memory has to be asked for.
    #[inline]
    pub(crate) fn is_limited(&self) -> bool {
        self.budget.is_some() || self.address_space.is_some()
    }

    /// The entry of a unit that takes this many arguments.
    pub(crate) fn entry(&self, unit: Unit, arity: usize) -> &Entry {
        let compiler = &self.options.compiler;
        let threshold = if matches!(unit.span, Span::Loop(_)) {
            compiler.loop_threshold
        } else {
            compiler.call_threshold
        };
        self.code.entry(unit, arity, threshold)
    }

    pub(crate) fn entry_of(&self, method: MethodId) -> &Entry {
        self.entry(Unit::whole(method), self.program.module.argument_types(method).count())
    }

    pub(crate) fn static_field(&self, field: FieldId) -> &AtomicU64 {
        &self.statics[self.program.layout.static_index(field)]
    }

    /// The strong roots that belong to no thread.
    fn visit_tables(&self, visit: Visit) {
        self.visit_statics(visit);
        self.visit_own_roots(visit);
    }

    /// Those that the VM holds for itself. The world must be stopped.
    pub(crate) fn visit_own_roots(&self, visit: Visit) {
        self.budget.iter().for_each(|budget| visit(&mut budget.last_message.lock()));
        self.strings.visit_literals(visit);
        self.monitors.visit(visit);
        self.spare_errors.lock().iter_mut().for_each(visit);
    }

    /// The world must be stopped, or a store could be lost.
    fn visit_statics(&self, visit: Visit) {
        let kinds = self.statics.iter().zip(&self.program.layout.static_is_reference);
        for (slot, _) in kinds.filter(|(_, is_reference)| **is_reference) {
            let mut object = Ref::from_slot(slot.load(Relaxed));
            visit(&mut object);
            slot.store(object.to_slot(), Relaxed);
        }
    }
}

/// The state as translation may know it: with the classes that were initialised by an epoch.
pub(crate) struct AsOf<'s>(pub &'s State, pub Epoch);

impl Knowledge for AsOf<'_> {
    fn program(&self) -> &Program {
        &self.0.program
    }

    fn profiles(&self) -> &Profiles {
        &self.0.profiles
    }

    fn is_initialized(&self, class: ClassId) -> bool {
        self.0.initialization.was_done_by(class, self.1)
    }

    fn static_bits(&self, field: FieldId) -> u64 {
        self.0.static_field(field).load(Relaxed)
    }

    fn compiled_size(&self, unit: Unit) -> usize {
        self.0.code.find(unit).map_or(0, Entry::machine_size)
    }
}

pub(crate) struct StateRoots(pub Arc<State>);

// SAFETY: these are all the places in the state that hold references.
unsafe impl Embedder for StateRoots {
    fn shapes(&self) -> Vec<Shape> {
        let program = &self.0.program;
        program.layout.shapes(&program.module, &program.types)
    }

    fn visit_roots(&self, visit: Visit) {
        // SAFETY: the heap calls this with the world stopped.
        unsafe { self.0.threads.visit_roots(&self.0.code.translations(), visit) };
        self.0.visit_tables(visit);
    }

    fn visit_young_roots(&self, first_young: u64, visit: Visit) {
        // SAFETY: the heap calls this with the world stopped.
        unsafe { self.0.threads.visit_young_roots(&self.0.code.translations(), first_young, visit) };
        self.0.visit_tables(visit);
    }

    fn visit_weak_roots(&self, visit: Visit) {
        self.0.strings.sweep(visit);
        self.0.buffers.sweep(visit);
        self.0.cleared.sweep(visit);
        self.0.origins.sweep(&self.0.buffers, visit);
    }

    fn weak_fields_cleared(&self, holders: Vec<Ref>) {
        self.0.cleared.add(holders);
        self.0.threads.nudge(&self.0.cleared.waiters);
    }
}
