//! `-XX:MaxProcessMemory` and `ulimit -v`, against a program that takes memory of each kind until it is refused.
#![cfg(target_os = "linux")]

use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use tests::{Running, finish, link_source, vm, vm_binary};

static FILL: LazyLock<Option<PathBuf>> = LazyLock::new(|| link_source("tests/programs/Fill.java", 21, &[]));

/// A line that the program printed.
struct Filled(String);

impl Filled {
    fn figure(&self, name: &str) -> u64 {
        let rest = self.0.split_once(&format!(" {name}=")).unwrap_or_else(|| panic!("{}", self.0)).1;
        rest.split(' ').next().unwrap().parse().unwrap()
    }
}

/// Runs the mixes in one process, so each must also have given its memory back to the next.
fn fill(megabytes: u64, options: &[&str], mixes: &str) -> Vec<Filled> {
    let Some(program) = &*FILL else { return Vec::new() };
    // With the usual stack, the deepest recursion overflows if the compiler is kept waiting.
    let mut command = vm(["run", "-Xss32m", &format!("-XX:MaxProcessMemory={megabytes}m")]);
    let output = finish(command.arg(program).args(options).arg("--").args(mixes.split(' '))).success();
    let lines = Vec::from_iter(output.lines().map(|line| Filled(line.to_owned())));
    assert_eq!(lines.len(), mixes.split(' ').filter(|word| !word.contains('=')).count(), "{output}");
    for line in lines.iter().filter(|line| !line.0.starts_with("holes")) {
        assert!(line.figure("peak") <= megabytes, "{output}");
    }
    lines
}

#[test]
fn live_data_reaches_four_fifths_of_the_budget_in_any_mix() {
    for line in fill(256, &[], "nodes direct arrays unsafe large small arrays+direct+unsafe nodes+small") {
        assert!(line.figure("live") * 5 >= 256 * 4, "{}", line.0);
    }
    // The program cannot count the bytes of its frames.
    for line in fill(256, &[], "stacks") {
        assert!(line.figure("resident") * 5 >= 256 * 4, "{}", line.0);
    }
}

#[test]
fn the_error_names_the_largest_user_and_its_line_at_any_tracking_level() {
    let users = [
        ("arrays", "heap"),
        ("direct", "direct buffers and Unsafe"),
        ("zlib", "zlib"),
        ("copies", "copies of mapped files"),
        ("deep", "virtual threads"),
        ("stacks", "thread stacks"),
    ];
    for level in ["off", "summary", "detail"] {
        let options = [&format!("-XX:NativeMemoryTracking={level}"), "-XX:-PrintNMTStatistics"];
        for (line, (_, user)) in fill(96, &options, &users.map(|it| it.0).join(" ")).iter().zip(users) {
            assert!(line.0.contains(&format!("MaxProcessMemory=96M. Largest users: {user} ")), "{}", line.0);
            let is_of_frames = line.0.contains("bytes of stack");
            assert!(is_of_frames || line.0.contains("M (by samples, mostly from Fill."), "{}", line.0);
        }
    }
}

#[test]
fn tables_and_crowds_of_threads_stay_inside_it_too() {
    let mixes = "weak interned buffers cleared tiny crowd virtual arrays+direct+unsafe+stacks racing threads";
    for line in fill(96, &[], mixes) {
        assert!(line.0.contains("MaxProcessMemory=96M"), "{}", line.0);
    }
}

#[test]
fn small_blocks_that_were_freed_between_others_can_be_taken_again() {
    for line in fill(64, &[], "holes") {
        assert!(line.figure("second") * 5 >= line.figure("first") * 2, "{}", line.0);
    }
}

#[test]
fn a_heap_size_still_caps_the_heap() {
    for line in fill(256, &["-Xmx32m"], "arrays") {
        assert!(line.figure("live") < 32 && line.0.ends_with(" Java heap space"), "{}", line.0);
    }
}

#[test]
fn commands_answer_when_the_budget_is_used_up() {
    let Some(program) = &*FILL else { return };
    let mut command = vm(["run", "-XX:MaxProcessMemory=96m"]);
    let running = Running::start(command.arg(program).args(["--", "hold", "arrays"]).stdin(Stdio::piped()));
    let jcmd = |command: &str| finish(&mut vm(["jcmd", &running.pid(), command])).success();
    assert!(jcmd("GC.retention").contains("1. static field Fill.kept"));
    assert!(jcmd("Thread.print").contains("Fill.fill"));
    assert!(running.anonymous_peak() <= 96 << 20);
}

/// The lines of a run under a `ulimit`.
fn fill_within(limit: &str, mixes: &str) -> Option<Vec<Filled>> {
    let mut shell = Command::new("sh");
    shell
        .args(["-c", &format!("ulimit {limit}; exec \"$@\""), "sh"])
        .arg(vm_binary())
        .arg("run")
        .arg(FILL.as_ref()?);
    let output = finish(shell.arg("--").args(mixes.split(' '))).success();
    Some(output.lines().map(|line| Filled(line.to_owned())).collect())
}

#[test]
fn a_limit_on_data_is_an_error_that_can_be_caught() {
    for mix in ["unsafe", "direct", "zlib", "threads"] {
        let Some(lines) = fill_within("-d 200000", mix) else { return };
        assert!(lines[0].0.contains("195M of data that ulimit -d allows"), "{}", lines[0].0);
    }
}

#[test]
fn hundreds_of_threads_start_in_a_gigabyte_of_address_space() {
    let Some(lines) = fill_within("-v 1048576", "threads unsafe") else { return };
    let [Filled(threads), Filled(blocks)] = &lines[..] else { panic!("two lines are due") };
    assert!(
        lines[0].figure("pieces") >= 200 && threads.contains("unable to create native thread"),
        "{threads}"
    );
    assert!(blocks.contains("ulimit -v"), "{blocks}");
}
