//! Recordings at the end of a program.

use std::fs;
use std::io::{self, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;

use crate::Folder;
use crate::targets::{fails_with, run, succeeds, wait_until};

const RECORDINGS: [&str; 2] = ["-XX:StartFlightRecording=filename=run.jfr", "-XX:MethodTrace=run.trace"];

#[test]
fn recordings_are_written_when_the_program_has_used_every_descriptor() {
    let folder = Folder::new();
    succeeds(folder.limited("-n 64", "greedy", &RECORDINGS).output().unwrap());
    assert!(fs::read(folder.path("run.jfr")).unwrap().starts_with(b"FLR\0"));
    assert!(succeeds(run(&["trace", "dump", &folder.path("run.trace")])).contains("Greedy"));
}

#[test]
fn no_recording_starts_once_they_have_been_written() {
    // With its output full, the VM stays at the report that follows the recordings.
    let (mut reader, mut output) = UnixStream::pair().unwrap();
    output.set_nonblocking(true).unwrap();
    while output.write(&[0; 4096]).is_ok() {}
    output.set_nonblocking(false).unwrap();
    let folder = Folder::new();
    let mut command = folder.limited("-n 64", "greedy", &RECORDINGS);
    command.args(["-XX:NativeMemoryTracking=summary", "-XX:+PrintNMTStatistics"]);
    let mut vm = command.stdout(OwnedFd::from(output)).spawn().unwrap();
    drop(command);

    wait_until(|| folder.files() == ["run.jfr", "run.trace"]);
    let contents = || ["run.jfr", "run.trace"].map(|name| fs::read(folder.path(name)).unwrap());
    let (written, pid) = (contents(), vm.id().to_string());
    for (start, file) in [("MethodTrace.start", "run.trace"), ("JFR.start", "run.jfr")] {
        fails_with(
            run(&["jcmd", &pid, start, &format!("filename={}", folder.path(file))]),
            "the program has ended",
        );
    }
    io::copy(&mut reader, &mut io::sink()).unwrap();
    assert!(vm.wait().unwrap().success());
    assert_eq!(contents(), written);
}
