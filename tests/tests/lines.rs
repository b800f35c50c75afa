//! Each kind of leak gets its line. The programs mark that line with a comment, `// leak: NAME`.
#![cfg(target_os = "linux")]

use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Mutex};
use std::{fs, thread};

use serde_json::Value;
use tests::{Jdk, Running, finish, link_source, netty, vm};

const LEAKY: &str = "tests/programs/leaks/Leaky.java";
static LEAKY_PROGRAM: LazyLock<Option<PathBuf>> = LazyLock::new(|| link_source(LEAKY, 21, &[]));

/// Many services at once take the whole machine, so the tests take turns.
static MACHINE: Mutex<()> = Mutex::new(());

/// Such as `(Leaky.java:66)`.
fn line_with(source: &str, text: &str) -> String {
    let code = fs::read_to_string(tests::root().join(source)).unwrap();
    let index = code.lines().position(|line| line.ends_with(text)).expect("the source has the line");
    format!("({}:{})", Path::new(source).file_name().unwrap().display(), index + 1)
}

fn marked(source: &str, leak: &str) -> String {
    line_with(source, &format!("// leak: {leak}"))
}

/// On a busy machine the programs leak more slowly, so a wrong verdict is asked for again over a longer time.
fn expect_verdict(running: &Running, is_right: impl Fn(&Value) -> bool) {
    let mut verdict = Value::Null;
    let mut explain = |time: &str| {
        let output = finish(&mut vm(["nmt", "explain", &running.pid(), "--json", "-d", time])).success();
        verdict = serde_json::from_str::<Value>(&output).unwrap()["verdict"].take();
        is_right(&verdict)
    };
    assert!(explain("6s") || explain("15s") || explain("40s"), "{verdict:#}");
}

fn blames(verdict: &Value, line: &str) -> bool {
    verdict["line"].as_str().is_some_and(|found| found.ends_with(line))
}

/// Each case is the program's argument and the cause. One without a cause has no leak.
fn check(source: &str, program: &Path, cases: &[(&str, &str)]) {
    let _turn = MACHINE.lock();
    thread::scope(|scope| {
        for &(leak, cause) in cases {
            scope.spawn(move || {
                let running = Running::start(vm(["run"]).arg(program).args(["--", leak]));
                expect_verdict(&running, |verdict| match cause {
                    "" => matches!(verdict["cause"].as_str(), Some("none" | "heap-first-touch")),
                    _ => verdict["cause"] == cause && blames(verdict, &marked(source, leak)),
                });
            });
        }
    });
}

#[test]
fn leaks_of_the_heap_and_of_native_memory() {
    let Some(program) = &*LEAKY_PROGRAM else { return };
    let of_heap = ["map", "listener", "local", "queue", "soft"].map(|leak| (leak, "heap"));
    let of_buffers = ["direct", "unsafe", "slice"].map(|leak| (leak, "direct-buffers"));
    check(
        LEAKY,
        program,
        &[&of_heap[..], &of_buffers, &[("zlib", "malloc-untracked"), ("none", "")]].concat(),
    );
}

#[test]
fn leaks_of_threads_and_descriptors() {
    let Some(program) = &*LEAKY_PROGRAM else { return };
    let cases = [
        ("executor", "threads"),
        ("virtual", "threads"),
        ("file", "descriptors"),
        ("socket", "descriptors"),
        ("mapping", "mapped-files"),
    ];
    check(LEAKY, program, &cases);
}

#[test]
fn a_pool_is_not_blamed_on_the_line_that_grows_it() {
    let source = "tests/programs/leaks/Pooled.java";
    let Some(program) = netty().and_then(|jars| link_source(source, 17, &jars)) else { return };
    let of_buffers = ["kept", "dropped", "unpooled"].map(|leak| (leak, "direct-buffers"));
    check(source, &program, &[&of_buffers[..], &[("heap", "heap"), ("none", "")]].concat());
}

#[test]
fn a_handler_is_blamed_for_what_its_server_hands_it() {
    let source = "tests/programs/leaks/Served.java";
    let Some(program) = netty().and_then(|jars| link_source(source, 21, &jars)) else { return };
    let cases = [
        ("request", "direct-buffers"),
        ("scratch", "direct-buffers"),
        ("hang", "threads"),
        ("none", ""),
        ("jdk", ""),
    ];
    check(source, &program, &cases);
}

#[test]
fn the_manuals_service_is_explained_as_the_manual_says() {
    let source = "examples/UploadService.java";
    let Some(program) = link_source(source, 17, &[]) else { return };
    let _turn = MACHINE.lock();
    let running = Running::start(vm(["run"]).arg(program));
    let line = line_with(source, "allocateDirect(256 * 1024);");
    expect_verdict(&running, |verdict| {
        blames(verdict, &line) && verdict["holder"] == "field UploadService.inProgress"
    });
    let resources = finish(&mut vm(["jcmd", &running.pid(), "VM.resources"])).success();
    assert!(resources.contains(&line_with(source, "DELETE_ON_CLOSE);")), "{resources}");
}

#[test]
fn a_detail_site_has_several_frames_and_the_users_own_comes_first() {
    let Some(program) = &*LEAKY_PROGRAM else { return };
    let options = ["-XX:NativeMemoryTracking=detail", "--", "direct"];
    let running = Running::start(vm(["run"]).arg(program).args(options));
    let line = marked(LEAKY, "direct");
    let report =
        std::iter::repeat_with(|| finish(&mut vm(["jcmd", &running.pid(), "VM.native_memory", "detail"])))
            .map(|finished| finished.success())
            .take(1000)
            .find(|report| report.contains(&line))
            .expect("the line is a site");
    let site = report.split("\n\n").find(|site| site.contains(&line)).unwrap();
    let frames = Vec::from_iter(site.lines().filter(|frame| frame.starts_with("[guest]")));
    assert!(frames[0].ends_with(&line) && frames.iter().any(|it| it.contains("Leaky.main")), "{site}");
}

#[test]
fn jfr_shows_old_objects_with_their_line_and_their_root() {
    let Some((program, jdk)) = LEAKY_PROGRAM.as_ref().zip(Jdk::all().pop()) else { return };
    let _turn = MACHINE.lock();
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("old.jfr");
    let running = Running::start(vm(["run", "-XX:StartFlightRecording"]).arg(program).args(["--", "map"]));
    let jcmd = |words: &[&str]| finish(vm(["jcmd", &running.pid()]).args(words)).success();
    expect_verdict(&running, |verdict| blames(verdict, &marked(LEAKY, "map")));
    jcmd(&["GC.run"]);
    jcmd(&["JFR.dump", "path-to-gc-roots=true", &format!("filename={}", file.display())]);

    let printed =
        finish(jdk.tool("jfr").args(["print", "--events", "jdk.OldObjectSample"]).arg(file)).success();
    let line = format!("line: {}", marked(LEAKY, "map").split([':', ')']).nth(1).unwrap());
    let mut events = printed.split("jdk.OldObjectSample {");
    assert!(events.any(|event| event.contains(&line) && event.contains("Leaky.sessions")), "{printed}");
}
