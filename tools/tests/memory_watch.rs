//! `vm nmt watch` and the reader, on live Rust services and real JVMs.
#![cfg(target_os = "linux")]

#[path = "support/targets.rs"]
mod targets;

use std::alloc::System;
use std::fs;
use std::path::Path;
use std::process::{Command, Output, Stdio};

use rustix::process::Signal;
use serde_json::Value;
use targets::{Running, fails_with, jdks, run, succeeds, text, vm, wait_until};

#[global_allocator]
static ALLOCATOR: nmt::Tracking<System> = nmt::Tracking::new(System);

#[test]
#[ignore = "a process for other tests to attach to"]
fn service() {
    targets::serve();
}

fn watch(target: &Running, file: &Path) -> Command {
    let mut command = vm();
    command.args(["nmt", "watch", &target.pid, "--interval", "50ms", "-o"]).arg(file).stderr(Stdio::null());
    command
}

fn watch_for(target: &Running, file: &Path, count: &str) -> Output {
    watch(target, file).args(["--count", count]).stderr(Stdio::piped()).output().unwrap()
}

fn lines(file: &Path) -> usize {
    fs::read(file).map_or(0, |bytes| bytes.iter().filter(|&&byte| byte == b'\n').count())
}

fn samples(file: &Path) -> Vec<Value> {
    fs::read_to_string(file).unwrap().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn committed(report: &Value, tag: &str) -> u64 {
    let row = report["tags"].as_array().unwrap().iter().find(|row| row["name"] == tag);
    row.map_or(0, |row| row["committed"].as_u64().unwrap())
}

#[test]
fn no_way_of_ending_loses_a_sample() {
    let service = Running::helper("service", "watched", &[("NMT", "summary")]);
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("run.jsonl");
    for (signal, ends_the_target) in [(Signal::INT, false), (Signal::KILL, false), (Signal::KILL, true)] {
        let wanted = lines(&file) + 3;
        let mut watcher = Running::spawn(&mut watch(&service, &file));
        wait_until(|| lines(&file) >= wanted);
        (if ends_the_target { &service } else { &watcher }).signal(signal);
        assert_eq!(watcher.child.wait().unwrap().success(), ends_the_target || signal == Signal::INT);
        assert!(samples(&file).len() >= wanted);
    }
    let samples = samples(&file);
    assert!(samples.iter().map(|sample| committed(sample, "Cache")).is_sorted());
    assert!(committed(&samples[samples.len() - 1], "Cache") > committed(&samples[0], "Cache"));
    assert!(samples[0]["rss"].as_u64().unwrap() > 1 << 20);
    assert!(succeeds(run(&["nmt", "show", file.to_str().unwrap()])).contains("\nCache "));
}

#[test]
fn detail_is_recorded_and_a_torn_recording_is_continued() {
    let service = Running::helper("service", "watched", &[("NMT", "detail")]);
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("run.jsonl");
    fs::write(&file, r#"{"format":"nmt-sample","version":1,"ti"#).unwrap();
    succeeds(watch_for(&service, &file, "3"));
    assert_eq!(lines(&file), 4);
    let shown = run(&["nmt", "show", file.to_str().unwrap(), "--sites", "1000"]);
    assert!(text(&shown.stderr).contains("line 1: skipped an unfinished sample"));
    assert!(succeeds(shown).contains("leak_a_block"));
}

#[test]
fn a_refused_watch_leaves_files_alone() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("notes.txt");
    fs::write(&file, "precious").unwrap();
    let service = Running::helper("service", "watched", &[("NMT", "summary")]);
    fails_with(watch_for(&service, &file, "1"), "exists and is not a recording");
    assert_eq!(fs::read_to_string(&file).unwrap(), "precious");
}

#[test]
fn a_process_with_no_tracker_is_recorded_with_no_made_up_total() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("run.jsonl");
    succeeds(watch_for(&Running::helper("service", "watched", &[("NMT", "off")]), &file, "1"));
    let sample = &samples(&file)[0];
    assert!(sample["total"].is_null() && sample["look"]["rss"] == sample["rss"], "{sample}");
}

#[test]
fn concurrent_collectors_are_not_counted_by_their_pauses() {
    let folder = tempfile::tempdir().unwrap();
    for (jdk, collector) in jdks().iter().flat_map(|jdk| [(jdk, "Z"), (jdk, "Shenandoah")]) {
        let log = folder.path().join("gc.log");
        let jvm = Running::jvm(
            jdk,
            &[&format!("-XX:+Use{collector}GC"), &format!("-Xlog:gc:file={}::filecount=0", log.display())],
        );
        succeeds(jvm.jcmd(&["GC.run"]));
        jvm.signal(Signal::STOP);
        jvm.wait_for_state('T');
        let file = folder.path().join(format!("{}.jsonl", jvm.pid));
        succeeds(watch_for(&jvm, &file, "1"));
        let heap = &samples(&file)[0]["heap"];
        let counted =
            heap["young_collections"].as_u64().unwrap() + heap["full_collections"].as_u64().unwrap();
        if collector == "Z" {
            let logged = fs::read_to_string(&log).unwrap().matches(")->").count() as u64;
            assert!(counted > 0 && counted.abs_diff(logged) <= 1, "{heap} against {logged} in the log");
        } else {
            assert!(counted == 0 && heap["phases"].as_u64() >= Some(10), "{heap}");
        }
        assert!(heap["committed"].as_u64() <= Some(64 << 20));
    }
}

#[test]
fn every_report_of_a_real_jvm_is_read_and_its_leak_is_recorded() {
    let folder = tempfile::tempdir().unwrap();
    let saved = folder.path().join("report.txt");
    for jdk in jdks() {
        let jvm = Running::jvm(&jdk, &["-XX:NativeMemoryTracking=detail", "-Xms64m", "-XX:+UseG1GC"]);
        succeeds(jvm.jcmd(&["VM.native_memory", "baseline"]));
        for kind in ["summary", "detail", "summary.diff", "detail.diff"] {
            for (scale, unit) in [("1", 1), ("KB", 1 << 10), ("MB", 1 << 20)] {
                let reply = succeeds(jvm.jcmd(&["VM.native_memory", kind, &format!("scale={scale}")]));
                fs::write(&saved, &reply).unwrap();
                let shown = run(&["nmt", "show", "--json", saved.to_str().unwrap()]);
                let report: Value = serde_json::from_str(&succeeds(shown)).unwrap();
                let count = |list: &str| report[list].as_array().unwrap().len();
                let printed = |marker: &str| reply.matches(marker).count();
                let total = report["total"]["reserved"].as_u64().unwrap() / unit;
                assert!(reply.contains(&format!("Total: reserved={total}")), "{kind} {scale}");
                assert_eq!(committed(&report, "Java Heap"), 64 << 20);
                assert_eq!(count("tags"), printed("\n-") + 1, "a row for each heading, and one for stacks");
                assert_eq!(count("regions"), printed("] reserved "));
                assert_eq!(
                    report["total"]["change"].is_object() || unit > 1,
                    kind.ends_with("diff") || unit > 1
                );
                assert_eq!(report["detail_is_cut"], Value::Null, "{kind} {scale}");
                if kind == "detail" {
                    assert_eq!(
                        count("malloc_sites") + count("mapping_sites"),
                        printed(&format!("\n{:29}(", ""))
                    );
                }
            }
        }
        let file = folder.path().join(format!("{}.jsonl", jvm.pid));
        succeeds(watch_for(&jvm, &file, "4"));
        let samples = samples(&file);
        assert!(committed(&samples[3], "Other") > committed(&samples[0], "Other"));
        assert!(samples[3]["heap"]["committed"].as_u64().unwrap().abs_diff(64 << 20) < 1 << 20);
        let sites = samples[3]["detail"]["malloc_sites"].as_array().unwrap();
        assert!(sites.iter().any(|site| (1..512).contains(&site["malloc"]["bytes"].as_u64().unwrap())));
        assert!(!samples[3]["detail"]["regions"].as_array().unwrap().is_empty());
    }
}
