//! The public face of the VM: one program, its heap and its threads.

use std::io;
use std::sync::Arc;

use gc::Heap;
use nmt::Tag;
use nmt::attach::Registration;

use crate::diagnostics;
use crate::diagnostics::perf_data::PerfData;
use crate::options::Options;
use crate::program::Program;
use crate::recording::{self, flight::CollectionListener};
use crate::state::{State, StateRoots};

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
    pub(crate) fn system(action: impl Into<String>) -> impl FnOnce(io::Error) -> StartError {
        |source| StartError::System { action: action.into(), source }
    }
}

/// What guest threads and diagnostic commands hold. The heap refers to the state, never the reverse.
#[derive(Clone)]
pub(crate) struct Vm {
    pub state: Arc<State>,
    pub heap: Heap,
}

/// A loaded program with its heap. While it lives, [`nmt::attach`] answers its diagnostic commands.
/// Dropping it ends any guest threads that are left.
pub struct Runtime {
    vm: Vm,
    _commands: Vec<Registration>,
    _perf_data: Option<PerfData>,
}

impl Runtime {
    /// Reserves the heap and the code cache. No guest code runs yet.
    pub fn new(program: Program, options: Options) -> Result<Runtime, StartError> {
        Tag::INTERNAL.scope(|| {
            nmt::set_class_counts(program.types.class_count(), program.types.array_count());
            let state = Arc::new(State::new(program, options)?);
            let mut config = state.options.heap.clone();
            config.listener = Some(Arc::new(CollectionListener(state.clone())));
            let heap = Heap::new(config, StateRoots(state.clone()))?;
            let vm = Vm { state, heap };
            let options = &vm.state.options;
            // As in HotSpot, a full or read-only /tmp is no reason not to run.
            let buffers_of = |state: Arc<State>| move || state.buffers.bytes();
            let publish =
                |name| PerfData::publish(name, options, vm.heap.clone(), buffers_of(vm.state.clone())).ok();
            let _perf_data = options.listed_as.as_deref().and_then(publish);
            recording::start_all(&vm).map_err(StartError::Recording)?;
            Ok(Runtime { _commands: diagnostics::register(&vm), _perf_data, vm })
        })
    }

    /// Runs the program until it exits or only daemon threads are left, and gives its exit status.
    /// Recordings are then written; one that cannot be is reported on stderr, and turns a status of 0 into 1.
    /// The runtime keeps its memory until it is dropped, so a report can still be taken.
    pub fn run(&self, arguments: Vec<String>) -> Result<i32, StartError> {
        Tag::INTERNAL
            .scope(|| self.vm.start_main(arguments))
            .map_err(StartError::system("start the main thread"))?;
        let status = self.vm.state.threads.wait_for_halt();
        let is_recorded = recording::finish_all(&self.vm);
        diagnostics::log_exit(&self.vm);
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
        Tag::SERVICEABILITY.scope(|| diagnostics::perform(&self.vm, command))
    }
}

impl Drop for Runtime {
    fn drop(&mut self) {
        let state = &self.vm.state;
        state.threads.halt(0);
        state.threads.wake_all();
        state.initialization.wake_all();
        state.cleared.wake_all();
        // A stop sends every running thread down a slow path, after which it sees the halt.
        self.vm.stop_the_world(|_| ());
        recording::finish_all(&self.vm);
    }
}

impl Vm {
    /// For a thread that is not attached to the heap, or is inside `blocking`.
    pub(crate) fn stop_the_world<R>(&self, work: impl FnOnce(&mut gc::raw::World<'_>) -> R) -> R {
        self.heap.attach(0).stop_the_world(work)
    }
}
