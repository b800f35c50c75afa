//! The collector's promises, as a Java program meets them.
#![cfg(target_os = "linux")]

use std::path::PathBuf;
use std::process::Command;
use std::sync::OnceLock;

use tests::{Finished, finish, link, vm_binary};

const MB: u64 = 1 << 20;

/// Runs one of `Scenarios.java` under a `ulimit`, if there is a JDK to link it with.
fn run(scenario: &str, limit: &str, options: &[&str]) -> Option<Finished> {
    static LINKED: OnceLock<Option<PathBuf>> = OnceLock::new();
    let linked = LINKED.get_or_init(|| link("Scenarios")).as_ref()?;
    let mut shell = Command::new("sh");
    shell.args(["-c", &format!("ulimit {limit} && exec \"$@\""), "sh"]).arg(vm_binary());
    Some(finish(shell.arg("run").arg(linked).args(options).args(["--", scenario])))
}

const NO_LIMIT: &str = "-c 0";

/// The number after the last `label` in a line of the log.
fn figure(line: &str, label: &str) -> u64 {
    line.rsplit_once(label).unwrap().1.split([' ', 'B']).next().unwrap().parse().unwrap()
}

#[test]
fn a_crowd_on_a_small_eden_causes_no_collection() {
    let Some(finished) = run("crowd", NO_LIMIT, &["-Xmn256k", "-Xlog:gc::none"]) else { return };
    assert_eq!(finished.success(), "Using Serial\n");
}

#[test]
fn a_hot_thread_among_idle_ones_gets_large_tlabs_and_wastes_little() {
    let Some(finished) = run("hot", NO_LIMIT, &["-Xmn10m", "-Xlog:gc+tlab=debug"]) else { return };
    let (log, eden) = (finished.success(), 8 * MB);
    assert!(log.lines().count() >= 5, "{log}");
    for (cycle, line) in log.lines().enumerate() {
        assert!(figure(line, "gc: ") + figure(line, "slow: ") < eden / 50, "{line}");
        assert!(cycle == 0 || figure(line, "refills: ") <= 52, "{line}");
    }
}

#[test]
fn a_dropped_gigabyte_goes_back_to_the_system() {
    let Some(finished) = run("drop", NO_LIMIT, &["-Xmx2g"]) else { return };
    let sizes: Vec<u64> = finished.success().split_whitespace().map(|size| size.parse().unwrap()).collect();
    let [idle, full, dropped] = sizes.as_chunks::<2>().0 else { panic!("{sizes:?}") };
    for committed_or_resident in 0..2 {
        assert!(full[committed_or_resident] > 1024 * MB, "{sizes:?}");
        assert!(dropped[committed_or_resident] < idle[committed_or_resident] + 8 * MB, "{sizes:?}");
    }
}

#[test]
fn a_long_list_and_a_huge_array_survive() {
    let Some(finished) = run("huge", NO_LIMIT, &["-Xmx640m"]) else { return };
    assert_eq!(finished.success(), "10000000\n");
}

#[test]
fn a_refused_reservation_is_an_error_and_a_refused_commit_can_be_caught() {
    let Some(finished) = run("exhaust", "-v 1000000", &["-Xmx2g"]) else { return };
    assert!(finished.failure().contains("Could not reserve enough space for 2097152KB object heap"));
    assert_eq!(run("exhaust", "-v 1000000", &[]).unwrap().success(), "Java heap space\n");
    // At some of these the heap could take the last byte, and malloc would then end the process.
    for limit in (56..136).step_by(4).map(|megabytes| format!("-d {megabytes}000")) {
        let log = run("exhaust", &limit, &["-Xmx2g", "-Xlog:gc"]).unwrap().success();
        assert!(log.contains("\nJava heap space\n") && log.matches("Pause Full").count() < 30, "{log}");
    }
}
