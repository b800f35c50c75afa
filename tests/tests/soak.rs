//! 64 busy platform and virtual threads, a parallel collector and a budget, under a stream of diagnostic commands.
//! `SOAK_SECONDS=600` makes it a long run.
#![cfg(target_os = "linux")]

use std::io::Write;
use std::os::unix::net::UnixStream;
use std::time::{Duration, Instant};

use serde_json::Value;
use tests::{Running, check_report, finish, link_source, vm};

const COMMANDS: &[&str] = &[
    "VM.native_memory baseline",
    "GC.class_histogram",
    "Thread.print",
    "VM.native_memory detail.diff",
    "VM.native_memory resident",
    "GC.heap_info",
    "GC.retention",
    "VM.resources",
];
const BUDGET: u64 = 192 << 20;
const LEAST_ROUNDS: usize = 8;
/// A thread that comes and goes, or a table that doubles, moves the total by less than this.
const SLACK: u64 = 512 << 10;

/// What is committed for anything but the guest's objects and buffers.
fn own_memory(reply: &str) -> u64 {
    let snapshot: Value = serde_json::from_str(reply.split_once('\n').unwrap().1).unwrap();
    let rows = snapshot["tags"].as_array().unwrap().iter();
    let committed = |row: &Value| match row["name"].as_str().unwrap() {
        "Java Heap" | "Other" => 0,
        // Their mapped pages follow the heap's size, and the deepest that each stack has been.
        "GC" | "Thread Stack" => row["malloc"]["bytes"].as_u64().unwrap(),
        _ => [&row["malloc"]["bytes"], &row["mmap"]["committed"]].map(|it| it.as_u64().unwrap()).iter().sum(),
    };
    rows.map(committed).sum()
}

#[test]
fn the_vm_keeps_working_and_its_own_memory_stays_flat() {
    let Some(program) = link_source("tests/programs/Soak.java", 21, &[]) else { return };
    let seconds = std::env::var("SOAK_SECONDS").map_or(3, |seconds| seconds.parse().unwrap());
    let options = ["-XX:NativeMemoryTracking=detail", "-XX:-PrintNMTStatistics", "-Xms64m", "-Xmx64m"];
    let workers = ["-XX:ParallelGCThreads=3", "-XX:+StressGCThreads"];
    let budget = [&format!("-XX:MaxProcessMemory={BUDGET}"), "-XX:MaxDirectMemorySize=1g"];
    let mut running = Running::start(vm(["run"]).arg(program).args(options).args(workers).args(budget));
    let pid = running.pid();
    assert_eq!(running.first_line().trim(), pid);
    let jcmd = |words: &str| finish(vm(["jcmd", &pid]).args(words.split(' '))).success();

    let connect = |request: &[u8]| {
        let mut client = UnixStream::connect(format!("/tmp/.java_pid{pid}")).unwrap();
        client.write_all(request).unwrap();
        client
    };
    let detail = b"1\0jcmd\0VM.native_memory detail\0\0\0";
    let _stalled = [connect(b"1\0jc"), connect(detail)];

    let (start, mut sizes) = (Instant::now(), Vec::new());
    while sizes.len() < LEAST_ROUNDS || start.elapsed() < Duration::from_secs(seconds) {
        drop(connect(detail));
        COMMANDS.iter().for_each(|command| _ = jcmd(command));
        check_report(&jcmd("VM.native_memory summary scale=B")).unwrap();
        assert_ne!(running.next_line(), "", "the program has stopped");
        jcmd("GC.run");
        sizes.push(own_memory(&jcmd("VM.native_memory summary format=json")));
    }
    let least_of_quarter =
        |quarter: usize| *sizes.chunks(sizes.len() / 4).nth(quarter).unwrap().iter().min().unwrap();
    let [early, late] = [1, 3].map(least_of_quarter);
    println!("{} rounds of commands; the VM's own memory went from {early} to {late} bytes", sizes.len());
    assert!(late < early + SLACK, "{sizes:?}");
    assert!(running.anonymous_peak() <= BUDGET);

    running.signal("TERM");
    while !running.next_line().is_empty() {}
    let finished = running.finish();
    assert_eq!((finished.status, &*finished.stderr), (Some(143), "total 0\n"));
}
