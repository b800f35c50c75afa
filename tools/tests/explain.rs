//! `vm nmt explain` on programs whose cause of growth is known: real JVMs, C, a Rust service and our VM.
#![cfg(target_os = "linux")]

#[path = "support/targets.rs"]
mod targets;

use std::alloc::System;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{LazyLock, Mutex};
use std::{env, fs, thread};

use serde_json::Value;
use targets::{Running, fails_with, run, succeeds};
use tests::Jdk;

#[global_allocator]
static ALLOCATOR: nmt::Tracking<System> = nmt::Tracking::new(System);

const SOURCES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/leaks");
const SMALL_HEAP: &str = "-Xmx64m -XX:MaxDirectMemorySize=256m";
const LARGE_EDEN: &str = "-Xms256m -Xmx256m -Xmn200m";
const PRETOUCHED: &str = "-Xms320m -Xmx320m -XX:+AlwaysPreTouch";

/// Each program with its options, its cause, and words of its verdict.
const JAVA_CASES: [(&str, &str, &str, &str); 10] = [
    ("ZlibLeak", SMALL_HEAP, "malloc-untracked", "zlib streams"),
    ("JniLeak", SMALL_HEAP, "malloc-untracked", "libjnileak.so"),
    ("DirectLeak", SMALL_HEAP, "direct-buffers", "of 64.0 KB each"),
    ("ArenaFragmentation", SMALL_HEAP, "malloc-retained", "System.trim_native_heap"),
    ("ThreadLeak", SMALL_HEAP, "threads", "session-"),
    ("MetaspaceLeak", SMALL_HEAP, "metaspace", "VM.classloader_stats"),
    ("MappedLeak", SMALL_HEAP, "mapped-files", "segments"),
    ("HeapTouch", LARGE_EDEN, "heap-first-touch", "No leak"),
    ("HeapLeak", LARGE_EDEN, "heap", "Reachable objects"),
    ("Healthy", PRETOUCHED, "none", "Nothing grows"),
];

/// Many JVMs at once take the whole machine, so such tests take turns.
static MACHINE: Mutex<()> = Mutex::new(());

/// The folder of the class files and the JNI library.
static CLASSES: LazyLock<PathBuf> = LazyLock::new(|| {
    let (jdk, folder) = (&Jdk::all()[0], Path::new(env!("CARGO_TARGET_TMPDIR")).join("leaks"));
    let script = r#""$0/bin/javac" -d "$1" *.java && cc -O2 -shared -fPIC -I"$0/include" -I"$0/include/linux" -o "$1/libjnileak.so" jnileak.c"#;
    succeeds(
        Command::new("sh")
            .args(["-c", script])
            .arg(&jdk.home)
            .arg(&folder)
            .current_dir(SOURCES)
            .output()
            .unwrap(),
    );
    folder
});

#[test]
#[ignore = "a process for other tests to attach to"]
fn service() {
    targets::serve();
}

fn java(jdk: &Jdk, program: &str, options: &str) -> Command {
    let mut command = jdk.tool("java");
    command.args(options.split_whitespace()).args(["-Djava.library.path=.", program]);
    command.current_dir(&*CLASSES).env_remove("CLASSPATH").stderr(Stdio::null());
    command
}

fn preload() -> PathBuf {
    env::current_exe().unwrap().with_file_name("libnmt_preload.so")
}

/// The explanation, checked to add up.
fn explain(process: &Running, options: &[&str]) -> Value {
    let text = succeeds(run(&[&["nmt", "explain", &process.pid, "--json"], options].concat()));
    let document: Value = serde_json::from_str(&text).unwrap();
    let parts = document["parts"].as_array().unwrap().iter().map(|part| part["resident"].as_u64().unwrap());
    assert_eq!(document["rss"], parts.sum::<u64>() + document["unexplained"].as_u64().unwrap(), "{text}");
    document
}

/// Watches all the processes at once. Each comes with its cause, and words of its verdict.
fn assert_verdicts(duration: &str, cases: &[(Running, &str, &str)]) {
    thread::scope(|scope| {
        for (process, cause, words) in cases {
            scope.spawn(move || {
                let document = explain(process, &["-d", duration]);
                let verdict = &document["verdict"];
                assert!(
                    verdict["cause"] == *cause && verdict.to_string().contains(words),
                    "expected {cause} with {words:?}: {document:#}"
                );
                assert!(
                    verdict["next"].as_str().unwrap().contains(&process.pid)
                        && document["parts"][0]["change"].is_i64()
                );
            });
        }
    });
}

/// A JVM, once it takes commands.
fn start(command: &mut Command) -> Running {
    let jvm = Running::spawn(command);
    targets::wait_until(|| jvm.jcmd(&["VM.uptime"]).status.success());
    jvm
}

#[test]
fn each_java_program_gets_its_cause_with_and_without_tracking() {
    let _turn = MACHINE.lock();
    for (jdk, level) in Jdk::oldest_and_newest().iter().zip(["off", "detail"]) {
        let cases = JAVA_CASES.map(|(program, options, cause, words)| {
            (
                start(&mut java(jdk, program, &format!("{options} -XX:NativeMemoryTracking={level}"))),
                cause,
                words,
            )
        });
        assert_verdicts("12s", &cases);
    }
}

#[test]
fn the_preload_lets_the_function_be_named() {
    let _turn = MACHINE.lock();
    let Some(jdk) = Jdk::all().pop() else { return };
    let cases = [("ZlibLeak", "mostly at deflateInit2_"), ("JniLeak", "mostly at Java_JniLeak_handle")].map(
        |(program, words)| {
            (start(java(&jdk, program, SMALL_HEAP).env("LD_PRELOAD", preload())), "malloc-untracked", words)
        },
    );
    assert_verdicts("9s", &cases);
    assert!(succeeds(cases[0].0.jcmd(&["VM.native_memory", "profile"])).contains("deflateInit2_"));
}

#[test]
fn little_of_a_jvm_is_unexplained_whatever_its_collector() {
    let _turn = MACHINE.lock();
    let collectors = ["G1", "Serial", "Parallel", "Shenandoah", "Z"];
    // Each JDK meets each collector, and the levels take turns.
    let mut levels = [("detail", 2), ("off", 5), ("summary", 5), ("detail", 2)].into_iter().cycle();
    for jdk in Jdk::all() {
        for (collector, (level, percent)) in collectors.into_iter().zip(&mut levels) {
            let options = format!("{PRETOUCHED} -XX:+Use{collector}GC -XX:NativeMemoryTracking={level}");
            let jvm = Running::ready(&mut java(&jdk, "Healthy", &options));
            let document = explain(&jvm, &[]);
            let [rss, unexplained] = ["rss", "unexplained"].map(|field| document[field].as_u64().unwrap());
            assert!(100 * unexplained <= percent * rss, "{options}: {document:#}");
            let heap = document["parts"].as_array().unwrap().iter().find(|part| part["name"] == "Java heap");
            assert!(
                heap.unwrap()["resident"].as_u64().unwrap().abs_diff(320 << 20) < 8 << 20,
                "{options}: {document:#}"
            );
            assert_eq!(document["verdict"]["cause"], "unknown");
        }
    }
}

#[test]
fn programs_that_are_not_java_get_their_cause() {
    let _turn = MACHINE.lock();
    let folder = tempfile::tempdir().unwrap();
    let program = folder.path().join(format!("growing-{}", std::process::id()));
    succeeds(
        Command::new("cc")
            .args(["-O1", "growing.c", "-o"])
            .arg(&program)
            .current_dir(SOURCES)
            .output()
            .unwrap(),
    );
    let c = |way| Running::spawn(Command::new(&program).arg(way));
    let cases = [
        (c("small"), "malloc-untracked", "of 48 B each"),
        (c("large"), "malloc-untracked", "LD_PRELOAD"),
        (c("holes"), "malloc-retained", "malloc_trim"),
        (c("mmap"), "anonymous-mappings", "mmap"),
        (c("churn"), "none", "Nothing grows"),
        (
            Running::spawn(
                Command::new(&program).arg0("preloaded").arg("large").env("LD_PRELOAD", preload()),
            ),
            "malloc-untracked",
            "mostly at lose_blocks",
        ),
        (Running::helper("service", "explained", &[("NMT", "summary")]), "tag", "Cache grows"),
        (Running::helper("service", "explained", &[("NMT_SAMPLE", "64k")]), "tag", "leak_a_block"),
        (Running::leaking_vm(&["-XX:NativeMemoryTracking=detail"]), "direct-buffers", "Server.remember"),
        (Running::leaking_vm(&["-XX:NativeMemoryTracking=off"]), "direct-buffers", "The VM counts them"),
    ];
    assert_verdicts("6s", &cases);
    fails_with(run(&["nmt", "explain", program.to_str().unwrap()]), "several processes match");
}

#[test]
fn a_recording_gives_the_same_verdict_as_watching() {
    let _turn = MACHINE.lock();
    let Some(jdk) = Jdk::all().pop() else { return };
    let jvm = start(&mut java(&jdk, "ZlibLeak", &format!("{SMALL_HEAP} -XX:NativeMemoryTracking=summary")));
    let folder = tempfile::tempdir().unwrap();
    let [recording, page] =
        ["run.jsonl", "run.html"].map(|name| folder.path().join(name).display().to_string());
    let printed = succeeds(run(&["nmt", "watch", &jvm.pid, "-i", "250ms", "-d", "8s", "-o", &recording]));
    let text = printed.split_once("Verdict: malloc-untracked\n").expect(&printed).1.lines().next().unwrap();
    assert!(text.starts_with("RSS grows outside NMT in malloc") && text.contains("zlib"), "{text}");
    succeeds(run(&["nmt", "plot", &recording, "-o", &page]));
    assert!(fs::read_to_string(page).unwrap().contains(text));
    assert!(succeeds(run(&["nmt", "show", &recording])).contains("Malloc: untracked"));
}
