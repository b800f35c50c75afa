//! Recordings of a running program: flight recordings in JFR, and method traces in Android's format.
//!
//! Both keep a bounded buffer in memory, under [`Tag::TRACING`], and the rest in nameless files. The
//! named file appears whole or not at all.

mod arguments;
mod destination;
pub(crate) mod flight;
mod jfr;
pub(crate) mod method_trace;

use std::fs::File;
use std::io::{self, Write};
use std::ops::Range;
use std::os::unix::fs::FileExt;

use nmt::Tag;

use crate::program::Program;
use crate::runtime::Vm;
use bytecode::MethodId;
use destination::Destination;

/// Starts what the options ask for. After an error nothing is running, and no file has been touched.
pub(crate) fn start_all(vm: &Vm) -> Result<(), String> {
    let options = &vm.state.options;
    let start = || {
        for arguments in &options.flight_recordings {
            flight::start_with_flag(vm, arguments)
                .map_err(|error| format!("-XX:StartFlightRecording: {error}"))?;
        }
        let traced = options.method_trace.as_ref().map(|name| method_trace::start(vm, name));
        traced.transpose().map(drop).map_err(|error| format!("-XX:MethodTrace: {error}"))
    };
    accounted(start).inspect_err(|_| flight::abandon(vm))
}

/// Ends every recording, and writes those that are due at exit. Says whether they all could be.
pub(crate) fn finish_all(vm: &Vm) -> bool {
    let errors = accounted(|| {
        let mut errors = flight::finish(vm);
        errors.extend(method_trace::finish(vm).and_then(Result::err));
        errors
    });
    errors.iter().for_each(|error| complain("error", error));
    errors.is_empty()
}

/// No MallocLimit applies: a recording is most wanted when memory runs short.
fn accounted<R>(work: impl FnOnce() -> R) -> R {
    nmt::without_malloc_limit(|| Tag::TRACING.scope(work))
}

/// For a failure that no command is waiting to hear of.
fn complain(severity: &str, problem: &str) {
    _ = writeln!(io::stderr(), "{severity}: {problem}");
}

fn copy_range(file: &File, range: Range<u64>, out: &mut dyn Write) -> io::Result<()> {
    const BLOCK_BYTES: usize = 64 << 10;
    let mut block = vec![0; BLOCK_BYTES];
    range.clone().step_by(BLOCK_BYTES).try_for_each(|offset| {
        let block = &mut block[..(range.end - offset).min(BLOCK_BYTES as u64) as usize];
        file.read_exact_at(block, offset).and_then(|()| out.write_all(block))
    })
}

/// A method's signature as class files spell it: `(I[J)V`.
fn descriptor(program: &Program, method: MethodId) -> String {
    let (module, signature) = (&program.module, &program.module.method(method).signature);
    let parameters: String = signature.parameters.iter().map(|&ty| module.descriptor(ty)).collect();
    format!("({parameters}){}", signature.result.map_or("V".into(), |ty| module.descriptor(ty)))
}
