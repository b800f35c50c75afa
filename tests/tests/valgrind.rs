//! The unsafe cores under valgrind's memcheck: the tracking allocator, the collector and the interpreter.
//!
//! To memcheck the heap is one valid mapping, so the heap verifier runs too and answers for what is inside.
#![cfg(target_os = "linux")]

use std::fs;
use std::process::Command;

use tests::{finish, root, vm_binary};

const CASES: &str = "tests/cases/asm";

/// Runs the sources as one program, and returns what it printed. `None` means that there is no valgrind.
fn run(sources: &[&str], words: &str) -> Option<String> {
    if Command::new("valgrind").arg("--version").output().is_err() {
        assert!(std::env::var_os("CI").is_none(), "CI needs valgrind");
        eprintln!("skipped: there is no valgrind");
        return None;
    }
    let folder = tempfile::tempdir().unwrap();
    let program = folder.path().join(sources[0].rsplit('/').next().unwrap());
    let text: String =
        sources.iter().map(|source| fs::read_to_string(root().join(source)).unwrap()).collect();
    fs::write(&program, text).unwrap();

    let mut valgrind = Command::new("valgrind");
    // Valgrind runs one thread at a time, and by default lets one that spins keep its turn.
    valgrind.arg("--fair-sched=yes").arg(vm_binary()).arg("run").arg(program);
    valgrind.args(["-Xmx16m", "-XX:+VerifyHeap", "-XX:NativeMemoryTracking=detail"]);
    let finished = finish(valgrind.args(words.split(' ')));
    assert!(finished.stderr.contains("ERROR SUMMARY: 0 errors"), "{}", finished.stderr);
    assert!(!finished.stderr.contains("total heap usage: 0 allocs"), "memcheck did not see malloc");
    Some(finished.success())
}

#[test]
fn young_and_full_collections_and_a_detail_report() {
    let Some(output) = run(&["examples/trees.vasm"], "-XX:StressGCInterval=300 -XX:+PrintNMTStatistics -- 8")
    else {
        return;
    };
    assert!(output.contains("1 x depth 8: 511 nodes") && output.contains("Virtual memory map"), "{output}");
}

#[test]
fn buffers_exceptions_monitors_and_weak_references() {
    for name in ["buffers", "implicit_exceptions", "waiting", "weak_references"] {
        let sources = [&format!("{CASES}/{name}.vasm"), "tests/cases/support/out.vasm"];
        let words = "-XX:MaxDirectMemorySize=8m -XX:StressGCInterval=50 -XX:-PrintNMTStatistics";
        let Some(output) = run(&sources, words) else { return };
        assert_eq!(output, fs::read_to_string(root().join(format!("{CASES}/{name}.out"))).unwrap());
    }
}
