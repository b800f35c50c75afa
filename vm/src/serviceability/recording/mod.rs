//! Recordings of a running program: flight recordings in JFR, and method traces in Android's format.
//!
//! Both keep a bounded buffer in memory, under the tag Tracing, and the rest in nameless files. The
//! named file appears whole or not at all.

mod arguments;
mod destination;
pub(crate) mod flight;
mod jfr;
pub(crate) mod method_trace;
mod support;

use std::sync::Arc;

use crate::runtime::Vm;
use flight::FlightRecorder;
use method_trace::Tracer;
use support::{accounted, complain};

#[derive(Default)]
pub(crate) struct Recorders {
    pub flight: Arc<FlightRecorder>,
    pub tracer: Tracer,
}

/// Starts what the options ask for. After an error nothing is running, and no file has been touched.
pub(crate) fn start_all(Recorders { flight, tracer }: &Recorders, vm: &Vm) -> Result<(), String> {
    let options = &vm.state.options;
    flight.tell_heap(vm);
    let start = || {
        for arguments in &options.flight_recordings {
            flight::start_with_flag(flight, vm, arguments)
                .map_err(|error| format!("-XX:StartFlightRecording: {error}"))?;
        }
        let traced = options.method_trace.as_ref().map(|name| method_trace::start(tracer, vm, name));
        traced.transpose().map(drop).map_err(|error| format!("-XX:MethodTrace: {error}"))
    };
    accounted(start).inspect_err(|_| flight::abandon(flight, vm))
}

/// Ends every recording, and writes those that are due at exit. Says whether they all could be.
pub(crate) fn finish_all(Recorders { flight, tracer }: &Recorders, vm: &Vm) -> bool {
    let errors = accounted(|| {
        let mut errors = flight::finish(flight, vm);
        errors.extend(method_trace::finish(tracer, vm).and_then(Result::err));
        errors
    });
    errors.iter().for_each(|error| complain("error", error));
    errors.is_empty()
}
