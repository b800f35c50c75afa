//! Sampled stacks in the VM.

use std::process::Command;

use crate::program;
use crate::targets::{Running, succeeds, vm};

#[test]
fn the_site_of_a_buffer_is_the_guests_line() {
    let mut command = vm();
    command.args(["run", "-XX:NativeMemoryTracking=summary"]).arg(program("buffer.vasm"));
    let running = Running::ready(command.env("NMT_SAMPLE", "512k"));
    let profile = succeeds(running.jcmd(&["VM.native_memory", "profile"]));
    assert!(profile.contains("~4096KB from Main.main(buffer.vasm:7) (Other):"), "{profile}");
}

/// A build of the whole workspace turns the tracker's `malloc` feature on here too.
#[test]
fn the_binary_does_not_replace_malloc() {
    let mut symbols = Command::new("nm");
    let symbols =
        succeeds(symbols.args(["--dynamic", "--undefined-only"]).arg(vm().get_program()).output().unwrap());
    assert!(symbols.contains(" U malloc@"), "{symbols}");
}
