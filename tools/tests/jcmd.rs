//! `vm jcmd` against Rust services, real JVMs, and processes that only look like them.
#![cfg(target_os = "linux")]

#[path = "support/targets.rs"]
mod targets;

use std::alloc::System;
use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::net::UnixListener;
use std::path::Path;
use std::process::Command;
use std::{env, fs, process};

use rustix::process::Signal;
use targets::{Running, fails_with, jdks, run, succeeds, text};

#[global_allocator]
static ALLOCATOR: nmt::Tracking<System> = nmt::Tracking::new(System);

#[test]
#[ignore = "a process for other tests to attach to"]
fn service() {
    targets::serve();
}

#[test]
#[ignore = "a process for other tests to attach to"]
fn scripted_listener() {
    let Ok(replies) = env::var("REPLIES") else { return };
    let socket = format!("/tmp/.java_pid{}", process::id());
    let _ = fs::remove_file(&socket);
    let listener = UnixListener::bind(socket).unwrap();
    println!("ready");
    for (reply, stream) in replies.split('|').zip(listener.incoming()) {
        let mut stream = stream.unwrap();
        assert_eq!(BufReader::new(&stream).split(0).take(5).count(), 5);
        if reply == "silence" {
            let _ = stream.read(&mut [0]);
        } else {
            stream.write_all(reply.as_bytes()).unwrap();
        }
    }
}

fn unique(name: &str) -> String {
    format!("{name}-{}-service", process::id())
}

#[test]
fn a_service_is_listed_and_answers_by_pid_and_by_name() {
    let name = unique("twin");
    let twins = [(); 2].map(|()| Running::helper("service", &name, &[]));
    let line = twins[0].listed().unwrap();
    assert!(line.starts_with(&format!("{} {name} ", twins[0].pid)) && line.ends_with(" [service]"), "{line}");
    let reply = succeeds(twins[0].jcmd(&["VM.native_memory", "summary", "scale=1"]));
    assert!(
        reply.starts_with(&format!("{}:\n\nNative Memory Tracking:\n\nTotal: ", twins[0].pid)),
        "{reply}"
    );
    assert!(succeeds(twins[0].jcmd(&[])).contains("VM.native_memory"));
    fails_with(twins[0].jcmd(&["No.such"]), "Unknown diagnostic command");

    let replies = succeeds(run(&["jcmd", &name, "VM.native_memory", "baseline"]));
    assert!(
        twins.iter().all(|twin| replies.contains(&format!("{}:\nBaseline taken\n", twin.pid))),
        "{replies}"
    );
    fails_with(run(&["jcmd", &unique("nobody"), "help"]), "no running program has `nobody-");
}

#[test]
fn a_reply_can_be_piped_and_a_refusal_fails() {
    let service = Running::helper("service", &unique("piped"), &[]);
    let reply = succeeds(run(&["jcmd", "-q", &service.pid, "VM.native_memory", "summary", "format=json"]));
    assert!(serde_json::from_str::<serde_json::Value>(&reply).unwrap()["tags"].is_array());
    let untracked = Running::helper("service", &unique("untracked"), &[("NMT", "off")]);
    for (process, word) in [(&service, "summary.diff"), (&service, "detail"), (&untracked, "summary")] {
        assert_eq!(process.jcmd(&["VM.native_memory", word]).status.code(), Some(1), "{word}");
    }
}

#[test]
fn a_vm_outlives_the_truncation_of_its_counter_file() {
    let vm = Running::leaking_vm(&["-Xmx64m"]);
    let folders = fs::read_dir("/tmp").unwrap().flatten();
    let mut files = folders.filter(|it| it.file_name().to_string_lossy().starts_with("hsperfdata_"));
    let file =
        files.find_map(|folder| Some(folder.path().join(&vm.pid)).filter(|file| file.exists())).unwrap();
    // While the VM is stopped, nothing mends the file.
    vm.signal(Signal::STOP);
    vm.wait_for_state('T');
    fs::write(&file, "").unwrap();
    fails_with(vm.jcmd(&["PerfCounter.print"]), "cut off or damaged");
    vm.signal(Signal::CONT);
    targets::wait_until(|| vm.jcmd(&["PerfCounter.print"]).status.success());
    succeeds(vm.jcmd(&["GC.heap_info"]));
}

#[test]
fn the_socket_of_a_killed_service_misleads_nobody() {
    let service = Running::helper("service", &unique("killed"), &[]);
    service.signal(Signal::KILL);
    service.wait_for_state('Z');
    assert!(service.socket().exists());
    assert_eq!(service.listed(), None);
    fails_with(service.jcmd(&["help"]), "no process has pid");
    fails_with(run(&["jcmd", "99999999999", "help"]), "no process has pid 99999999999");
}

#[test]
fn a_process_that_inherits_a_pid_is_never_signalled() {
    // Like a JVM, this shell handles SIGQUIT.
    let script = "trap 'echo signalled' QUIT; echo ready; read line; echo done";
    let mut shell = Running::ready(Command::new("sh").args(["-c", script]));
    let _ = fs::remove_file(shell.socket());
    let listener = UnixListener::bind(shell.socket()).unwrap();
    fails_with(shell.jcmd(&["help"]), &format!("is held by process {}", process::id()));
    drop(listener);
    // A child that another test is starting may hold the listener a moment longer.
    targets::wait_until(|| std::os::unix::net::UnixStream::connect(shell.socket()).is_err());
    fails_with(shell.jcmd(&["help"]), "is not a VM, a HotSpot JVM or a service");
    assert_eq!(shell.listed(), None);

    drop(shell.child.stdin.take());
    let mut rest = String::new();
    shell.child.stdout.take().unwrap().read_to_string(&mut rest).unwrap();
    assert_eq!(rest, "done\n");
}

#[test]
fn odd_replies_are_explained() {
    let replies = [("REPLIES", "0\n||101\n|hello\n|-1\nno\n|silence")];
    let listener = Running::helper("scripted_listener", "scripted", &replies);
    assert!(succeeds(listener.jcmd(&["GC.run"])).ends_with(":\nCommand executed successfully\n"));
    for message in ["without a reply", "with status 101", "does not start with a status", "no\n"] {
        fails_with(listener.jcmd(&["help"]), message);
    }
    fails_with(run(&["jcmd", "--timeout", "300ms", &listener.pid, "help"]), "did not answer");
}

#[test]
fn real_jvms_answer_and_a_stopped_one_times_out() {
    for jdk in jdks() {
        let mut jvm = Running::jvm(&jdk, &[]);
        let line = jvm.listed().unwrap();
        assert!(line.contains("Leaky.java") && line.ends_with(" [jvm]"), "{line}");

        jvm.signal(Signal::STOP);
        jvm.wait_for_state('T');
        fails_with(run(&["jcmd", "--timeout", "200ms", &jvm.pid, "VM.version"]), "is stopped");
        jvm.signal(Signal::CONT);

        let ours = succeeds(jvm.jcmd(&["VM.version"]));
        let theirs = Command::new(jdk.join("jcmd")).args([&jvm.pid, "VM.version"]).output().unwrap();
        assert_eq!(ours, text(&theirs.stdout));
        assert!(!Path::new(&format!("/tmp/.attach_pid{}", jvm.pid)).exists());
        assert!(succeeds(jvm.jcmd(&["PerfCounter.print"])).contains("\nsun.os.hrt.frequency=1000000000\n"));
        assert!(succeeds(jvm.jcmd(&["VM.flags", "-all"])).contains("UseSerialGC"));
        fails_with(jvm.jcmd(&["No.such"]), "Unknown diagnostic command");
        fails_with(jvm.jcmd(&["help", &"x".repeat(2000)]), "a JVM takes at most 1024");

        // A cleaner of /tmp removes sockets, and the JVM makes a new one when asked.
        fs::remove_file(jvm.socket()).unwrap();
        assert_eq!(succeeds(jvm.jcmd(&["VM.version"])), ours);

        drop(jvm.child.stdin.take());
        let mut printed = String::new();
        jvm.child.stdout.take().unwrap().read_to_string(&mut printed).unwrap();
        assert_eq!(printed, "", "a signal was taken as a request for a thread dump");
    }
}

#[test]
fn jvms_without_counters_or_without_attach_are_told_apart() {
    for jdk in jdks() {
        let quiet = Running::jvm(&jdk, &["-XX:-UsePerfData"]);
        assert!(succeeds(quiet.jcmd(&["VM.flags"])).contains("-XX:-UsePerfData"));
        let closed = Running::jvm(&jdk, &["-XX:+DisableAttachMechanism"]);
        fails_with(closed.jcmd(&["VM.flags"]), "DisableAttachMechanism");
    }
}

#[test]
fn root_attaches_into_a_rootless_container() {
    const AS_NOBODY: [&str; 6] =
        ["--reuid=65534", "--regid=65534", "--clear-groups", "unshare", "--user", "--map-root-user"];
    let Some(jdk) = jdks().into_iter().next() else { return };
    let contained = |program: &Path| {
        let mut command = Command::new("setpriv");
        command.args(AS_NOBODY).arg(program).current_dir("/");
        command
    };
    if !contained(&jdk.join("java")).arg("-version").output().is_ok_and(|output| output.status.success()) {
        return eprintln!("skipped: this takes root, user namespaces, and a JDK that anyone may run");
    }
    let jvm = Running::leaky_java(contained(&jdk.join("java")), &[]);
    assert!(succeeds(jvm.jcmd(&["VM.version"])).contains("JDK"));
}
