use std::collections::BTreeMap;
use std::process::Command;
use std::{env, fs, io};

use serde_json::Value;

use crate::targets::{Running, fails_with, run, succeeds, text};
use crate::{Folder, malloc_of, numbers_after};

/// Each thread's records: `+` for an entry, `-` for an exit and `!` for an exit by exception.
fn records_by_thread(file: &str) -> BTreeMap<u64, (String, Vec<String>)> {
    let mut threads = BTreeMap::<_, (String, Vec<_>)>::new();
    for line in succeeds(run(&["trace", "dump", file, "--json"])).lines() {
        let record: Value = serde_json::from_str(line).unwrap();
        let [name, action, class, method] =
            ["thread_name", "action", "class", "name"].map(|it| record[it].as_str().unwrap());
        let sign =
            [("enter", '+'), ("exit", '-'), ("unwind", '!')].iter().find(|it| it.0 == action).unwrap().1;
        let thread = threads.entry(record["thread"].as_u64().unwrap()).or_insert((name.into(), Vec::new()));
        thread.1.push(format!("{sign}{class}.{method}"));
    }
    threads
}

/// dmtracedump refuses a trace whose exits do not match its entries.
fn check_with_dmtracedump(file: &str) {
    match Command::new("dmtracedump").arg(file).output() {
        Err(error) if error.kind() == io::ErrorKind::NotFound && env::var_os("CI").is_none() => {
            eprintln!("skipped: dmtracedump is not installed");
        }
        output => assert_eq!(succeeds(output.unwrap()), succeeds(run(&["trace", file]))),
    }
}

#[test]
fn every_way_into_and_out_of_a_call_is_recorded() {
    let folder = Folder::new();
    let output = folder.run("calls", &["-XX:MethodTrace=run.trace"]);
    assert_eq!(output.status.code(), Some(3), "{output:?}");
    let file = folder.path("run.trace");
    let threads = records_by_thread(&file);
    let seen =
        threads.values().map(|(name, records)| (name.as_str(), records.join(" ").replace("Calls.", "")));
    let fail = "+fail +leaf -leaf !fail";
    let main = format!(
        "+main +leaf -leaf +middle {fail} !middle +Broken.<clinit> {fail} !Broken.<clinit> +quit -quit -main"
    );
    assert_eq!(Vec::from_iter(seen), [("main", main), ("worker <1>", format!("+run {fail} !run"))]);
    check_with_dmtracedump(&file);
}

#[test]
fn no_call_is_lost_and_memory_stays_bounded() {
    let folder = Folder::new();
    let trees = concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/trees.vasm");
    let (file, tracking) = (folder.path("run.trace"), "-XX:NativeMemoryTracking=summary");
    let output = run(&[
        "run",
        trees,
        &format!("-XX:MethodTrace={file}"),
        tracking,
        "-XX:+PrintNMTStatistics",
        "--",
        "12",
    ]);
    let output = succeeds(output);
    let nodes: u64 =
        output.lines().filter(|line| line.ends_with(" nodes")).map(|it| numbers_after(": ", it)[0]).sum();
    let profile: Value =
        serde_json::from_str(&succeeds(run(&["trace", "profile", &file, "--json"]))).unwrap();
    for name in ["build", "count"] {
        let method =
            profile["methods"].as_array().unwrap().iter().find(|method| method["name"] == name).unwrap();
        assert_eq!(method["calls"].as_u64().unwrap() + method["recursive_calls"].as_u64().unwrap(), nodes);
    }
    let (now, peak) = malloc_of("Tracing", &output);
    assert!(now < 1024 && (16_000..128 << 10).contains(&peak), "{now} now, {peak} at the peak");
    assert!(fs::metadata(&file).unwrap().len() > 10 << 20);
    check_with_dmtracedump(&file);
}

#[test]
fn running_threads_move_in_and_out_of_traced_code() {
    const ROUNDS: usize = 20;
    let folder = Folder::new();
    let mut words =
        vec!["-XX:StressGCInterval=500", "-XX:+VerifyHeap", "-XX:NativeMemoryTracking=summary", "--"];
    for _ in 0..ROUNDS {
        words.extend([
            "MethodTrace.start filename=run.trace",
            "MethodTrace.stop",
            "VM.native_memory scale=1",
        ]);
    }
    let output = succeeds(folder.run("switching", &words));
    assert_eq!(output.matches("Stopped the method trace").count(), ROUNDS);
    let code = Vec::from_iter(output.split("Total: ").skip(1).map(|report| malloc_of("Code", report).0));
    assert_eq!(code[ROUNDS / 2], code[ROUNDS - 1], "later traces use the code of earlier ones");

    let file = folder.path("run.trace");
    let threads = records_by_thread(&file);
    let main = "+Switching.main +Commands.<clinit> +Worker.await_round -Worker.await_round -Commands.<clinit> -Switching.main";
    assert_eq!(threads[&1].1.join(" "), main);
    let workers = [&threads[&2].1, &threads[&3].1];
    assert!(workers.iter().all(|it| it[0] == "+Worker.run" && it[it.len() - 1] == "-Worker.run"));
    assert!(workers.into_iter().flatten().filter(|record| *record == "+Node.count").count() >= 127);
    check_with_dmtracedump(&file);
}

#[test]
fn commands_trace_a_running_vm() {
    let folder = Folder::new();
    let vm = Running::leaking_vm(&["-Xmx8m"]);
    let start = format!("MethodTrace.start filename={}", folder.path("%p.trace"));
    fails_with(vm.jcmd(&["MethodTrace.stop"]), "no method trace is running");
    fails_with(vm.jcmd(&["MethodTrace.start"]), "expected filename=FILE");
    succeeds(vm.jcmd(&[&start]));
    fails_with(vm.jcmd(&[&start]), "is running already");
    assert_eq!(folder.files(), [""; 0]);
    succeeds(vm.jcmd(&["MethodTrace.stop"]));
    let file = folder.path(&format!("{}.trace", vm.pid));
    assert_eq!(records_by_thread(&file)[&1].1[0], "+Server.main");
    check_with_dmtracedump(&file);
}

#[test]
fn a_trace_that_cannot_be_written_leaves_the_earlier_file() {
    let folder = Folder::new();
    fs::write(folder.path("run.trace"), "earlier").unwrap();
    let output = folder.run_with_room(8, "arrays", &["-XX:MethodTrace=run.trace", "--", "VM.version"]);
    assert!(text(&output.stdout).trim().parse::<u64>().is_ok(), "the program runs to its end");
    fails_with(output, &format!("error: cannot write {}: File too large", folder.path("run.trace")));
    fails_with(folder.run("calls", &["-XX:MethodTrace=missing/run.trace"]), "-XX:MethodTrace: cannot write");
    assert_eq!(folder.files(), ["run.trace"]);
    assert_eq!(fs::read_to_string(folder.path("run.trace")).unwrap(), "earlier");
}
