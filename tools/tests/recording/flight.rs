use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::Command;

use rustix::process::Signal;
use serde_json::Value;

use crate::targets::{Running, fails_with, jdks, succeeds, text, wait_until};
use crate::{Folder, malloc_of, numbers_after, program};

fn jfr(jdk: &Path, words: &[&str]) -> String {
    succeeds(Command::new(jdk.join("jfr")).arg("-J-Duser.language=en").args(words).output().unwrap())
}

/// The fields of each event of one type.
fn events(jdk: &Path, file: &str, ty: &str) -> Vec<Value> {
    let printed = jfr(jdk, &["print", "--json", "--stack-depth", "2", "--events", ty, file]);
    let document: Value = serde_json::from_str(&printed).unwrap();
    document["recording"]["events"].as_array().unwrap().iter().map(|event| event["values"].clone()).collect()
}

/// The number that follows a word in the output of `jfr summary`.
fn count(summary: &str, word: &str) -> u64 {
    summary.split_whitespace().skip_while(|other| *other != word).nth(1).unwrap().parse().unwrap()
}

fn sum(events: &[Value], class: &str, field: &str) -> u64 {
    let of_class = events.iter().filter(|event| event["objectClass"]["name"] == class);
    of_class.map(|event| event[field].as_u64().unwrap()).sum()
}

#[test]
fn samples_weigh_what_was_allocated_while_recording() {
    let folder = Folder::new();
    let start = "JFR.start filename=run.jfr settings=none +jdk.ObjectAllocationSample#enabled=true";
    succeeds(folder.run("arrays", &["--", start]));
    let file = folder.path("run.jfr");
    for jdk in jdks() {
        let samples = events(&jdk, &file, "jdk.ObjectAllocationSample");
        assert_eq!(sum(&samples, "[J", "weight"), 0, "those came before the recording");
        for class in ["[I", "[B"] {
            let share = sum(&samples, class, "weight") as f64 / (4096 * 262_144) as f64;
            assert!((0.95..1.05).contains(&share), "{class}: {share}");
        }
        let sample = samples.iter().find(|sample| sample["objectClass"]["name"] == "[I").unwrap();
        assert_eq!(sample["eventThread"]["javaName"], "main");
        let source = fs::read_to_string(program("arrays")).unwrap();
        let frames = sample["stackTrace"]["frames"].as_array().unwrap().iter().map(|frame| {
            let line = source.lines().nth(frame["lineNumber"].as_u64().unwrap() as usize - 1).unwrap();
            (frame["method"]["name"].as_str().unwrap(), line.trim())
        });
        assert_eq!(Vec::from_iter(frames), [("small", "newarray ints, int, 252"), ("main", "call small()")]);
        assert_eq!(count(&jfr(&jdk, &["summary", &file]), "jdk.ObjectAllocationInNewTLAB"), 0);
    }
}

#[test]
fn events_agree_with_the_logs_and_fill_the_views() {
    let folder = Folder::new();
    let flags = ["-XX:StartFlightRecording=filename=run.jfr", "-XX:NativeMemoryTracking=summary", "-Xmn32m"];
    let log = succeeds(
        folder.run("arrays", &[&flags[..], &["-Xlog:gc,gc+tlab=debug", "--", "VM.version"]].concat()),
    );
    let total = |label| numbers_after(label, &log).iter().sum::<u64>();
    let file = folder.path("run.jfr");
    for jdk in jdks() {
        let summary = jfr(&jdk, &["summary", &file]);
        // The program's last line takes one more TLAB after the last collection.
        assert_eq!(count(&summary, "jdk.ObjectAllocationInNewTLAB"), total("refills: ") + 1);
        let collections = log.matches(") Pause ").count() as u64;
        assert_eq!(count(&summary, "jdk.GarbageCollection"), collections);
        assert_eq!(count(&summary, "jdk.AllocationRequiringGC"), collections - 1);
        assert!(count(&summary, "jdk.ObjectAllocationOutsideTLAB") >= total("slow allocs: ").max(1));
        let printed = jfr(&jdk, &["print", &file]);
        for expected in ["cause = \"System.gc()\"", "type = \"Java Heap\"", "allocationSize = 256.0 kB"] {
            assert!(printed.contains(expected), "no {expected}");
        }
    }
    for jdk in jdks().iter().filter(|jdk| jfr(jdk, &["help"]).contains("jfr view")) {
        let views = [
            ("allocation-by-class", ["int[]", "byte[]"]),
            ("allocation-by-site", ["Arrays.small()", "Arrays.large()"]),
            ("allocation-by-thread", ["main", "100.00%"]),
            ("gc", ["Young Garbage Collection", "Old Garbage Collection"]),
            ("gc-pauses", ["Total Pause Time", "Number of Pauses"]),
            ("tlabs", ["Inside TLAB Count", "Outside TLAB Maximum Size: 256.0 kB"]),
            ("native-memory-committed", ["Java Heap", "Tracing"]),
        ];
        for (view, words) in views {
            let shown = jfr(jdk, &["view", "--width", "120", view, &file]);
            assert!(words.iter().all(|word| shown.matches(word).count() >= 1), "{shown}");
        }
    }
}

#[test]
fn without_tlabs_every_byte_has_an_event_and_memory_stays_bounded() {
    let folder = Folder::new();
    let whole = "-XX:StartFlightRecording:filename=whole.jfr,maxsize=0";
    let recent = "-XX:StartFlightRecording=filename=recent.jfr,maxsize=1M";
    let tracking = ["-XX:NativeMemoryTracking=summary", "-XX:+PrintNMTStatistics"];
    let output =
        folder.run("arrays", &[&tracking[..], &[whole, recent, "-XX:-UseTLAB", "--", "VM.version"]].concat());
    let (now, peak) = malloc_of("Tracing", &succeeds(output));
    assert!(now < 1024 && (256 << 10..2 << 20).contains(&peak), "{now} now, {peak} at the peak");
    let size = |name| fs::metadata(folder.path(name)).unwrap().len();
    assert!(size("whole.jfr") > 10 << 20 && (512 << 10..=1 << 20).contains(&size("recent.jfr")));

    for jdk in jdks() {
        let summary = jfr(&jdk, &["summary", &folder.path("whole.jfr")]);
        // Beside the program's arrays there are a few strings and spare exceptions.
        let others = count(&summary, "jdk.ObjectAllocationOutsideTLAB") - (1024 + 4096 * 257);
        assert!(others < 50 && count(&summary, "Chunks:") > 40, "{summary}");
        // Later chunks stand by themselves, and give a class the same key.
        let samples = events(&jdk, &folder.path("recent.jfr"), "jdk.ObjectAllocationSample");
        let site = |sample: &Value| {
            let method = &sample["stackTrace"]["frames"][0]["method"];
            format!("{} {} {}", sample["objectClass"]["name"], method["type"]["name"], method["name"])
                .replace('"', "")
        };
        assert_eq!(
            BTreeSet::from_iter(samples.iter().map(site)),
            ["[B Arrays large".into(), "[I Arrays small".into()].into()
        );
    }
}

#[test]
fn commands_start_dump_and_stop_recordings() {
    let folder = Folder::new();
    let mut vm = Running::leaking_vm(&["-XX:NativeMemoryTracking=summary"]);
    let ask = |command: &str| vm.jcmd(&[command]);
    let [dumped, timed, last] = ["two words.jfr", "timed.jfr", "last.jfr"].map(|name| folder.path(name));
    assert!(succeeds(ask("JFR.check")).contains("No available recordings."));
    fails_with(ask("JFR.dump"), "there are no recordings");
    fails_with(ask("JFR.start duration=soon"), "duration takes a time such as 30s, 5m or 2h, not 'soon'");
    fails_with(ask("JFR.start file=x.jfr"), "unknown argument 'file'");
    fails_with(ask(&format!("JFR.start filename={}", folder.path("missing/x.jfr"))), "cannot write");

    assert!(succeeds(ask("JFR.start name=all settings=profile")).contains("Started recording 1."));
    fails_with(ask("JFR.start name=all"), "already");
    assert!(succeeds(ask("JFR.start delay=1h")).contains("Recording 2 scheduled to start in 1h."));
    let listed =
        "Recording 1: name=all maxsize=250.0MB (running)\n\nRecording 2: name=2 maxsize=250.0MB (delayed)\n";
    assert!(succeeds(ask("JFR.check")).ends_with(listed));
    fails_with(ask("JFR.stop"), "choose one");
    assert!(succeeds(ask("JFR.stop name=2")).contains("Stopped recording \"2\"."));

    succeeds(ask("GC.run"));
    succeeds(ask(&format!("JFR.start delay=100ms duration=2500ms filename={timed}")));
    wait_until(|| !succeeds(ask("JFR.check")).contains("Recording 3"));
    fails_with(ask("JFR.stop name=all filename=/dev/full"), "cannot write /dev/full");
    assert!(
        succeeds(ask(&format!("JFR.dump filename=\"{dumped}\""))).ends_with(&format!("to:\n\n{dumped}\n"))
    );
    succeeds(ask("JFR.stop name=1"));
    succeeds(ask(&format!("JFR.start filename={last}")));
    succeeds(ask(&format!("JFR.start filename={} dumponexit=false", folder.path("never.jfr"))));
    vm.signal(Signal::TERM);
    vm.child.wait().unwrap();
    assert_eq!(folder.files(), ["last.jfr", "timed.jfr", "two words.jfr"]);

    for jdk in jdks() {
        let collections = |file| count(&jfr(&jdk, &["summary", file]), "jdk.OldGarbageCollection");
        assert_eq!([&*dumped, &timed, &last].map(collections), [1, 0, 0]);
        let usage = events(&jdk, &dumped, "jdk.NativeMemoryUsage");
        let leaked =
            usage.iter().filter(|event| event["type"] == "Other").map(|event| event["committed"].as_u64());
        let leaked = Vec::from_iter(leaked);
        assert!(leaked.len() >= 3 && leaked.first() < leaked.last(), "{leaked:?}");
    }
}

#[test]
fn a_recording_that_cannot_be_written_leaves_the_earlier_file() {
    let folder = Folder::new();
    fs::write(folder.path("run.jfr"), "earlier").unwrap();
    let flag = "-XX:StartFlightRecording=filename=run.jfr";
    let output = folder.run_with_room(8, "arrays", &[flag, "--", "VM.version"]);
    assert!(text(&output.stdout).trim().parse::<u64>().is_ok(), "the program runs to its end");
    fails_with(output, &format!("error: cannot write {}", folder.path("run.jfr")));
    let output = folder.run("arrays", &[flag, "-XX:StartFlightRecording=maxsize=big"]);
    fails_with(output, "-XX:StartFlightRecording: maxsize takes a size such as 100M, not 'big'");
    assert_eq!(folder.files(), ["run.jfr"]);
    assert_eq!(fs::read_to_string(folder.path("run.jfr")).unwrap(), "earlier");
}
