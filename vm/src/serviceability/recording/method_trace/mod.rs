//! Method traces: every entry and exit, in all threads.
//!
//! Ordinary code knows nothing of tracing. At a trace's start and end, each back end changes its code to
//! announce calls, inlined ones too, or to stop doing so.

mod file;
mod thread_trace;

use std::sync::Arc;

use parking_lot::Mutex;

use super::arguments::Arguments;
use crate::interpreter;
use crate::runtime::{Thread, Vm};
use crate::serviceability::arguments::Reply;
use crate::serviceability::recording::destination::Destination;
use crate::serviceability::recording::support::{EXITING, accounted};
use file::TraceFile;
use gc::raw::World;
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
    /// Held from start to end of a command, and never by a running thread. True once the program has ended.
    turn: Mutex<bool>,
    /// Changes only while the world is stopped.
    file: Mutex<Option<Arc<TraceFile>>>,
}

impl Tracer {
    /// Does nothing unless a trace is running. Never reaches a safepoint.
    pub(crate) fn with_trace(&self, thread: &Thread, report: impl FnOnce(&mut ThreadTrace)) {
        let mut notes = thread.record().notes.lock();
        if notes.is_none()
            && let Some(file) = self.file.lock().clone()
        {
            *notes = Some(accounted(|| Box::new(ThreadTrace::new(file))));
        }
        notes.as_mut().and_then(|notes| notes.downcast_mut()).map(report);
    }
}

fn set_traced(vm: &Vm, stopped: &mut World<'_>, is_traced: bool) -> Result<(), String> {
    let compiled =
        vm.back_ends.compiler.iter().try_for_each(|compiler| compiler.set_traced(stopped, is_traced));
    let interpreted = interpreter::set_traced(&vm.state, stopped, is_traced);
    compiled.map_err(|error| error.to_string()).and(interpreted.map_err(|error| error.to_string()))
}

pub(crate) fn start_command(tracer: &Tracer, vm: &Vm, words: &str) -> Reply {
    let mut arguments = Arguments::of_command(words)?;
    let name = arguments.text("filename");
    arguments.finish("filename")?;
    let destination = accounted(|| start(tracer, vm, &name.ok_or("expected filename=FILE")?))?;
    Ok(format!(
        "Started a method trace. MethodTrace.stop, or the program's exit, writes it to:\n\n{destination}\n"
    ))
}

pub(crate) fn stop_command(tracer: &Tracer, vm: &Vm, words: &str) -> Reply {
    Arguments::of_command(words)?.finish("none")?;
    accounted(|| stop(tracer, vm)).ok_or("no method trace is running; MethodTrace.start starts one")?
}

pub(super) fn start(tracer: &Tracer, vm: &Vm, name: &str) -> Result<Destination, String> {
    let state = &*vm.state;
    let has_ended = tracer.turn.lock();
    if *has_ended {
        return Err(EXITING.into());
    }
    if let Some(file) = &*tracer.file.lock() {
        return Err(format!("a method trace to {} is running already", file.destination));
    }
    let destination = Destination::new(name, "trace")?;
    vm.stop_the_world(|world| {
        let file = Arc::new(TraceFile::new(&state.program, destination.clone())?);
        set_traced(vm, world, true).inspect_err(|_| _ = set_traced(vm, world, false))?;
        for record in state.threads.all() {
            let mut trace = ThreadTrace::new(file.clone());
            // SAFETY: the world is stopped.
            trace.enter_live_frames(state, unsafe { record.stopped_roots() });
            *record.notes.lock() = Some(Box::new(trace));
        }
        *tracer.file.lock() = Some(file);
        Ok(destination)
    })
}

/// As [`stop`], for good.
pub(super) fn finish(tracer: &Tracer, vm: &Vm) -> Option<Reply> {
    *tracer.turn.lock() = true;
    stop(tracer, vm)
}

/// Ends the trace, if there is one, and writes it while the program goes on.
fn stop(tracer: &Tracer, vm: &Vm) -> Option<Reply> {
    let state = &*vm.state;
    let _turn = tracer.turn.lock();
    let file = tracer.file.lock().clone()?;
    vm.stop_the_world(|world| {
        *tracer.file.lock() = None;
        state.threads.all().iter().for_each(|record| ThreadTrace::close(record));
        // If this fails, some code goes on announcing calls, to nobody.
        _ = set_traced(vm, world, false);
    });
    let reply = |records| {
        format!("Stopped the method trace, {records} records written to:\n\n{}\n", file.destination)
    };
    Some(file.write(&state.program).map(reply))
}
