//! What all threads of a runtime share, and how the collector finds its references there.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::Instant;

use gc::Shape;
use gc::raw::{Embedder, Ref};
use nmt::Tag;

use crate::buffers::Buffers;
use crate::cleared::Cleared;
use crate::code::CodeCache;
use crate::exception::SpareErrors;
use crate::host::Files;
use crate::initialization::Initialization;
use crate::interpreter::Word;
use crate::monitor::Monitors;
use crate::options::Options;
use crate::program::Program;
use crate::recording::flight::FlightRecorder;
use crate::recording::method_trace::Tracer;
use crate::runtime::StartError;
use crate::strings::Strings;
use crate::thread::Threads;

pub(crate) type Visit<'v> = &'v mut dyn FnMut(&mut Ref);

/// No thread holds a lock in here across a safepoint, so a collection can take any of them.
pub(crate) struct State {
    pub program: Program,
    pub options: Options,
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
    pub extensions: crate::extensions::Extensions,
    pub cleared: Cleared,
    pub spare_errors: SpareErrors,
    pub flight_recorder: FlightRecorder,
    pub tracer: Tracer,
    pub has_run_out_of_heap: AtomicBool,
}

impl State {
    pub(crate) fn new(program: Program, options: Options) -> Result<State, StartError> {
        let static_count = program.layout.static_is_reference.len();
        Ok(State {
            started: Instant::now(),
            code: CodeCache::new(&program).map_err(StartError::system("reserve the code cache"))?,
            initialization: Tag::CLASS.scope(|| Initialization::new(&program)),
            statics: Tag::CLASS.scope(|| (0..static_count).map(|_| AtomicU64::new(0)).collect()),
            strings: Strings::new(),
            threads: Threads::default(),
            monitors: Monitors::new(),
            buffers: Buffers::default(),
            files: Files::default(),
            extensions: Default::default(),
            cleared: Cleared::default(),
            spare_errors: SpareErrors::default(),
            flight_recorder: FlightRecorder::default(),
            tracer: Tracer::default(),
            has_run_out_of_heap: AtomicBool::new(false),
            program,
            options,
        })
    }

    /// The world must be stopped, or a store could be lost.
    pub(crate) fn visit_statics(&self, visit: Visit) {
        let kinds = self.statics.iter().zip(&self.program.layout.static_is_reference);
        for (slot, _) in kinds.filter(|(_, is_reference)| **is_reference) {
            let mut object = Ref::from_slot(slot.load(Relaxed));
            visit(&mut object);
            slot.store(object.to_slot(), Relaxed);
        }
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
        let state = &*self.0;
        // SAFETY: the heap calls this with the world stopped.
        unsafe { state.threads.visit_roots(&state.code.translations(), visit) };
        state.visit_statics(visit);
        state.strings.visit_literals(visit);
        state.monitors.visit(visit);
        state.spare_errors.visit(visit);
    }

    fn visit_weak_roots(&self, visit: Visit) {
        self.0.strings.sweep(visit);
        self.0.buffers.sweep(visit);
        self.0.cleared.sweep(visit);
    }

    fn weak_field_cleared(&self, holder: Ref) {
        self.0.cleared.add(holder);
    }
}
