//! Listens to a runtime's events, and starts and ends all that reports on it.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use bytecode::MethodId;
use gc::{AllocationEvent, Listener};
use nmt::attach::Registration;

use super::perf_data::PerfData;
use super::recording::flight::events::{CollectionListener, record_allocation};
use super::recording::method_trace::ThreadTrace;
use super::recording::{self, Recorders};
use super::{commands, out_of_memory};
use crate::runtime::{Height, Observer, Record, State, Thread, Vm};

#[derive(Default)]
pub(crate) struct Services {
    recorders: Arc<Recorders>,
    has_run_out_of_heap: AtomicBool,
}

impl Services {
    pub(crate) fn heap_listener(&self, state: &Arc<State>) -> Arc<dyn Listener> {
        Arc::new(CollectionListener(state.clone(), self.recorders.flight.clone()))
    }

    /// Starts what the options ask for. The runtime is listed, and answers commands, until the result is dropped.
    pub(crate) fn start(&self, vm: &Vm) -> Result<Box<dyn Send + Sync>, String> {
        let options = &vm.state.options;
        // As in HotSpot, a full or read-only /tmp is no reason not to run.
        let state = vm.state.clone();
        let publish =
            |name| PerfData::publish(name, options, vm.heap.clone(), move || state.buffers.bytes()).ok();
        let perf_data = options.listed_as.as_deref().and_then(publish);
        recording::start_all(&self.recorders, vm)?;
        let commands: Vec<Registration> = commands::register(&self.recorders, vm);
        Ok(Box::new((commands, perf_data)))
    }

    /// Ends the recordings. Says whether all that are due at exit could be written.
    pub(crate) fn finish_recordings(&self, vm: &Vm) -> bool {
        recording::finish_all(&self.recorders, vm)
    }

    pub(crate) fn log_exit(&self, vm: &Vm) {
        commands::log_exit(vm);
    }
}

impl Observer for Services {
    fn allocated(&self, thread: &Thread, events: &[AllocationEvent]) {
        record_allocation(&self.recorders.flight, thread, events);
    }

    fn memory_exhausted(&self, thread: &mut Thread, message: &str) {
        out_of_memory::respond(thread, message, &self.has_run_out_of_heap);
    }

    fn entered(&self, thread: &Thread, height: Height, method: MethodId) {
        self.recorders
            .tracer
            .with_trace(thread, |trace| trace.enter(height, thread.state().program.number_of(method)));
    }

    fn left(&self, thread: &Thread, height: Height, by_exception: bool) {
        self.recorders.tracer.with_trace(thread, |trace| trace.leave(height, by_exception));
    }

    fn thread_ended(&self, record: &Record) {
        ThreadTrace::close(record);
    }

    fn answer(&self, vm: &Vm, command: &str) -> Result<String, String> {
        commands::perform(&self.recorders, vm, command)
    }
}
