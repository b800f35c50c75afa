//! A register bytecode virtual machine whose every subsystem reports its memory to [`nmt`].
//!
//! ```no_run
//! let program = vm::Program::load(&std::fs::read("prog.bc")?)?;
//! let runtime = vm::Runtime::new(program, vm::Options::default())?;
//! let status = runtime.run(Vec::new())?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

// Parts of the lower layers are there for the compiler alone.
#![cfg_attr(not(jit), allow(dead_code, unused_imports))]

#[doc(hidden)]
pub use bytecode;
#[doc(hidden)]
pub use nmt::output;

// Each layer imports only from those above it in this list; the two back ends know nothing of each other.
mod program;

mod ir;

mod runtime;

mod builtins;

mod interpreter;
#[cfg(jit)]
mod jit;

mod serviceability;

use std::io;
use std::sync::Arc;

use gc::HeapBuilder;
use nmt::Tag;

use interpreter::interpret;
pub use program::{LoadError, Program};
use runtime::life::start_main;
use runtime::{BackEnds, Budget, State, StateRoots, Vm};
pub use runtime::{CollectorOptions, CompilerOptions, Options};
use serviceability::Services;

/// Why a runtime could not start.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum StartError {
    /// The heap's settings are wrong, or the system refused its memory.
    #[error(transparent)]
    Heap(#[from] gc::HeapError),
    /// A recording that the options ask for cannot be made.
    #[error("{0}")]
    Recording(String),
    /// The system refused something else.
    #[error("could not {action}")]
    System {
        /// What the runtime was trying to do.
        action: String,
        /// The system's answer.
        source: io::Error,
    },
}

impl StartError {
    fn system(action: impl Into<String>) -> impl FnOnce(io::Error) -> StartError {
        |source| StartError::System { action: action.into(), source }
    }
}

/// A loaded program with its heap. While it lives, [`nmt::attach`] answers its diagnostic commands.
/// Dropping it ends any guest threads that are left.
pub struct Runtime {
    vm: Vm,
    services: Arc<Services>,
    _published: Box<dyn Send + Sync>,
}

impl Runtime {
    /// Reserves the heap and the code cache. No guest code runs yet.
    pub fn new(program: Program, mut options: Options) -> Result<Runtime, StartError> {
        Tag::INTERNAL.scope(|| {
            nmt::set_class_counts(program.types.class_count(), program.types.array_count());
            options.compiler.enabled &= cfg!(jit);
            let budget = Budget::from_options(&mut options)
                .map_err(StartError::system("measure the process for MaxProcessMemory"))?;
            let state = State::new(program, options, budget);
            let state = Arc::new(state.map_err(StartError::system("reserve the code cache"))?);
            let services = Arc::new(Services::default());
            let mut config = state.options.heap.clone();
            config.listener = Some(services.heap_listener(&state));
            let heap = HeapBuilder::from(config)
                .workers(state.options.collector_threads())
                .eager_workers(state.options.collector.stress)
                .budget(state.budget.as_ref().map(|budget| budget.process.clone()))
                .build(StateRoots(state.clone()))?;
            #[cfg(jit)]
            let compiler = jit::start(&state, &heap);
            #[cfg(not(jit))]
            let compiler = None;
            let vm =
                Vm { state, heap, back_ends: BackEnds { interpret, compiler }, observer: services.clone() };
            let _published = services.start(&vm).map_err(StartError::Recording)?;
            Ok(Runtime { vm, services, _published })
        })
    }

    /// Runs the program until it exits or only daemon threads are left, and gives its exit status.
    /// Recordings are then written; one that cannot be is reported on stderr, and turns a status of 0 into 1.
    /// The runtime keeps its memory until it is dropped, so a report can still be taken.
    pub fn run(&self, arguments: Vec<String>) -> Result<i32, StartError> {
        Tag::INTERNAL
            .scope(|| start_main(&self.vm, arguments))
            .map_err(StartError::system("start the main thread"))?;
        let status = self.vm.state.threads.wait_for_halt();
        let is_recorded = self.services.finish_recordings(&self.vm);
        self.services.log_exit(&self.vm);
        Ok(if status == 0 && !is_recorded { 1 } else { status })
    }

    /// From another thread, makes [`Runtime::run`] return this status.
    pub fn halt(&self, status: i32) {
        self.vm.state.threads.halt(status);
    }

    /// As [`Runtime::halt`], but if the status is not 0 the program may first run its shutdown hooks.
    pub fn request_exit(&self, status: i32) {
        self.vm.state.threads.request_exit(status);
    }

    /// The reply to a `jcmd` command such as `GC.heap_info`, or what is wrong with it.
    pub fn diagnostic(&self, command: &str) -> Result<String, String> {
        Tag::SERVICEABILITY.scope(|| self.vm.observer.answer(&self.vm, command))
    }

    /// For a process that is about to end: dropping the runtime still removes its files, but frees little.
    #[doc(hidden)]
    pub fn keep_memory(&self) {
        std::mem::forget(self.vm.state.clone());
    }
}

impl Drop for Runtime {
    fn drop(&mut self) {
        let state = &self.vm.state;
        state.threads.halt(0);
        state.threads.wake_all();
        self.vm.back_ends.compiler.iter().for_each(|compiler| compiler.shut_down());
        // A stop sends every running thread down a slow path, after which it sees the halt.
        self.vm.stop_the_world(|_| ());
        self.services.finish_recordings(&self.vm);
    }
}
