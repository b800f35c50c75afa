//! Method traces: every entry and exit, in all threads.
//!
//! Ordinary code knows nothing of tracing. While a trace runs, methods are translated with [`steps`]
//! that report to it, inlined ones too, and at its start and end [`switch`] moves the live frames across.

mod file;
pub(crate) mod steps;
mod switch;
mod thread_trace;

use std::sync::Arc;

use parking_lot::Mutex;

use super::arguments::Arguments;
use super::{Destination, accounted};
use crate::diagnostics::Reply;
use crate::runtime::Vm;
use file::TraceFile;
pub(crate) use thread_trace::ThreadTrace;

pub(crate) const START_HELP: &str =
    "Start to record every method entry and exit, for `vm trace` or dmtracedump.

Impact: High: each call costs two readings of the clock and 20 bytes of disk

Syntax: MethodTrace.start filename=FILE";
pub(crate) const STOP_HELP: &str = "End the method trace, and write its file.

Impact: Low

Syntax: MethodTrace.stop";

#[derive(Default)]
pub(crate) struct Tracer {
    /// Held from start to end of a command, and never by a running thread.
    turn: Mutex<()>,
    /// Changes only while the world is stopped.
    file: Mutex<Option<Arc<TraceFile>>>,
}

pub(crate) fn start_command(vm: &Vm, words: &str) -> Reply {
    let mut arguments = Arguments::of_command(words)?;
    let name = arguments.text("filename");
    arguments.finish("filename")?;
    let destination = accounted(|| start(vm, &name.ok_or("expected filename=FILE")?))?;
    Ok(format!(
        "Started a method trace. MethodTrace.stop, or the program's exit, writes it to:\n\n{destination}\n"
    ))
}

pub(crate) fn stop_command(vm: &Vm, words: &str) -> Reply {
    Arguments::of_command(words)?.finish("none")?;
    accounted(|| finish(vm)).ok_or("no method trace is running; MethodTrace.start starts one")?
}

pub(super) fn start(vm: &Vm, name: &str) -> Result<Destination, String> {
    let state = &*vm.state;
    let _turn = state.tracer.turn.lock();
    if let Some(file) = &*state.tracer.file.lock() {
        return Err(format!("a method trace to {} is running already", file.destination));
    }
    let destination = Destination::new(name, "trace")?;
    vm.stop_the_world(|world| {
        let file = Arc::new(TraceFile::new(&state.program, destination.clone())?);
        switch::move_frames(state, world, true).map_err(|error| error.to_string())?;
        state.code.set_traced(true);
        for record in state.threads.all() {
            let mut trace = ThreadTrace::new(file.clone());
            // SAFETY: the world is stopped.
            trace.enter_live_frames(state, unsafe { record.stopped_roots() });
            *record.trace.lock() = Some(trace.into());
        }
        *state.tracer.file.lock() = Some(file);
        Ok(destination)
    })
}

/// Ends the trace, if there is one, and writes it while the program goes on.
pub(super) fn finish(vm: &Vm) -> Option<Reply> {
    let state = &*vm.state;
    let _turn = state.tracer.turn.lock();
    let file = state.tracer.file.lock().clone()?;
    vm.stop_the_world(|world| {
        *state.tracer.file.lock() = None;
        state.threads.all().iter().for_each(|record| ThreadTrace::close(record));
        state.code.set_traced(false);
        // If the code cache is full, the frames stay in traced code, whose reports now go nowhere.
        _ = switch::move_frames(state, world, false);
    });
    let reply = |records| {
        format!("Stopped the method trace, {records} records written to:\n\n{}\n", file.destination)
    };
    Some(file.write(&state.program).map(reply))
}
