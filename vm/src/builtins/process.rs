//! Built-ins that concern the whole program: its output, its end, its heap and its diagnostics.

use std::io::{self, ErrorKind, Write};

use super::{Call, Outcome, give};
use crate::runtime::{Status, Thread, ThreadId, Throw, cleared};

pub(super) fn print(call: &mut Call, ending: &str) -> Outcome {
    let text = call.text(0).map_or_else(|_| format!("null{ending}"), |text| format!("{text}{ending}"));
    give(write_standard_output(call.thread, text.as_bytes())?)
}

/// Ends the program if that fails: quietly if the reader has merely gone, as after `| head`.
pub(super) fn write_standard_output(thread: &mut Thread, bytes: &[u8]) -> Result<(), Throw> {
    let written = thread.block(Status::Running, || {
        let mut output = io::stdout().lock();
        output.write_all(bytes).and_then(|()| output.flush())
    })?;
    written.map_err(|error| {
        let is_failure = error.kind() != ErrorKind::BrokenPipe;
        if is_failure {
            _ = writeln!(io::stderr(), "error: cannot write to standard output: {error}");
        }
        thread.state().threads.halt(is_failure.into());
        Throw::Halt
    })
}

pub(super) fn exit(call: &mut Call) -> Outcome {
    call.thread.state().threads.halt(call.int(0));
    Err(Throw::Halt)
}

pub(super) fn exit_request(call: &mut Call) -> Outcome {
    give(call.thread.state().threads.leave_exit_to(ThreadId(call.long(0) as u64)))
}

pub(super) fn collect(call: &mut Call) -> Outcome {
    call.thread.mutator.collect(gc::Cause::Explicit);
    give(())
}

pub(super) fn next_cleared(call: &mut Call) -> Outcome {
    let block = call.boolean(0);
    give(cleared::next_cleared(call.thread, block)?)
}

pub(super) fn diagnostic(call: &mut Call) -> Outcome {
    let (vm, line) = (call.thread.vm(), call.text(0)?.to_string());
    let reply = call.thread.block(Status::Running, || vm.observer.answer(vm, &line))?;
    call.give_string(&reply.map_err(|problem| Throw::illegal_argument(problem.trim_end()))?)
}

pub(super) fn property(call: &mut Call) -> Outcome {
    let value = call.thread.state().options.properties.get(&call.text(0)?.to_string());
    call.give_optional_string(value.map(String::as_str))
}
