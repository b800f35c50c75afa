//! What can be seen of the compiler from outside, and what must not be.
#![cfg(all(target_os = "linux", target_arch = "x86_64"))]

use std::path::Path;

use tests::{Finished, finish, vm};

/// `work` is a hot loop that inlines `step`, which calls `leaf` and makes an object that never leaves.
/// The program prints the reply to its last command, and then the bytes that it has allocated.
const PROGRAM: &str = "
class Main
    field value: int
    static method leaf(a: int): int
        add a, a, 1
        return a
    end
    static method step(a: int): int
        var box: Main
        new box, Main
        put box, Main.value, a
        get a, box, Main.value
        call a, leaf(a)
        return a
    end
    static method work(commands: String[])
        var round: int, phase: int, text: String
    again:
        call round, step(round)
        rem phase, round, 1000
        if.ne phase, 0, again
        div phase, round, 100000
        aload text, commands, phase
        native text, diagnostic(text)
        if.lt round, 200000, again
        native print(text)
        ret
    end
    static method main(commands: String[])
        var bytes: long, text: String
        call work(commands)
        native bytes, allocated_bytes()
        native text, long_to_string(bytes)
        native println(text)
        ret
    end
end";

/// The first command runs every 1,000 rounds for 100,000 rounds, the second for as many more, and the third once.
fn run(folder: &Path, source: &str, flags: &[&str], commands: [&str; 3]) -> Finished {
    std::fs::write(folder.join("hot.vasm"), source).expect("the folder is writable");
    finish(vm(["run", "hot.vasm", "-Xbatch"]).args(flags).arg("--").args(commands).current_dir(folder))
}

fn last_reply(flags: &[&str], command: &str) -> String {
    let folder = tempfile::tempdir().expect("a temporary folder");
    run(folder.path(), PROGRAM, flags, ["VM.uptime", "VM.uptime", command]).success()
}

fn number_after(text: &str, label: &str) -> u64 {
    let (_, rest) = text.split_once(label).unwrap_or_else(|| panic!("no {label} in {text}"));
    rest.split(|it: char| !it.is_ascii_digit())
        .next()
        .and_then(|digits| digits.parse().ok())
        .expect("a number")
}

#[test]
fn hot_methods_and_running_loops_are_compiled_unless_that_is_turned_off() {
    let log = last_reply(&["-XX:+PrintCompilation"], "Compiler.codecache");
    assert!(log.lines().any(|line| line.contains(" % ") && line.contains("Main::work @ 0")), "{log}");
    assert!(number_after(&log, "nmethods=") > 0 && number_after(&log, "size=") == 64 << 10, "{log}");
    let log = last_reply(&["-XX:+PrintCompilation", "-Xint"], "Compiler.codecache");
    assert!(!log.contains("Main::") && log.contains("Compilation: disabled"), "{log}");
}

#[test]
fn an_object_that_never_leaves_is_not_allocated() {
    let allocated = |flag| {
        last_reply(&[flag], "VM.version")
            .lines()
            .last()
            .and_then(|line| line.parse::<u64>().ok())
            .expect("bytes")
    };
    let every_round = 200_000 * 16;
    assert!(allocated("-XX:-DoEscapeAnalysis") >= every_round);
    assert!(allocated("-XX:+DoEscapeAnalysis") < every_round / 4);
}

#[test]
fn a_full_code_cache_leaves_methods_to_the_interpreter() {
    let log = last_reply(&["-XX:ReservedCodeCacheSize=4k", "-XX:+PrintCompilation"], "Compiler.codecache");
    assert!(
        log.contains("COMPILE SKIPPED: the code cache is full") && number_after(&log, "full_count=") > 0,
        "{log}"
    );
}

#[test]
fn the_compilers_memory_is_tracked_and_its_scratch_is_freed() {
    let flags =
        ["-XX:NativeMemoryTracking=summary", "-XX:-PrintNMTStatistics", "-XX:ReservedCodeCacheSize=512m"];
    let report = last_reply(&flags, "VM.native_memory summary scale=KB");
    assert!(number_after(&report, " Code (reserved=") >= 512 << 10, "{report}");
    let (_, compiler) = report.split_once(" Compiler (").expect("the tag is in the report");
    assert!(number_after(compiler, "committed=") * 4 < number_after(compiler, "peak="), "{report}");
}

#[test]
fn the_perf_map_names_code_in_pages_that_are_not_writable() {
    let folder = tempfile::tempdir().expect("a temporary folder");
    let source = PROGRAM.replace(
        "call work(commands)\n",
        "call work(commands)
        var file: int, count: int, data: byte[]
        newarray data, byte, 4096
        string text, \"/proc/self/maps\"
        native file, file_open(text, 1)
    copy:
        native count, file_read(file, data, 0, 4096)
        native file_write(1, data, 0, count)
        if.gt count, 0, copy\n",
    );
    let maps =
        run(folder.path(), &source, &[], ["VM.uptime", "VM.uptime", "Compiler.perfmap perf.map"]).success();
    let hexadecimal = |text: &str| u64::from_str_radix(text.trim_start_matches("0x"), 16).ok();
    let mappings: Vec<_> = maps
        .lines()
        .filter_map(|line| {
            let (range, rest) = line.split_once(' ')?;
            let (start, end) = range.split_once('-')?;
            Some((hexadecimal(start)?..hexadecimal(end)?, rest.get(..3)?))
        })
        .collect();
    assert!(mappings.iter().all(|(_, rights)| *rights != "rwx"), "{maps}");
    let map = std::fs::read_to_string(folder.path().join("perf.map")).expect("the map was written");
    let line = map.lines().find(|line| line.ends_with(" Main.work@loop0")).unwrap_or_else(|| panic!("{map}"));
    let start = line.split(' ').next().and_then(hexadecimal).expect("an address");
    assert!(
        mappings.iter().any(|(range, rights)| range.contains(&start) && *rights == "r-x"),
        "{line}\n{maps}"
    );
}

#[test]
fn a_trace_that_starts_inside_a_compiled_loop_sees_every_inlined_call() {
    // Each command runs once here: the trace starts after 100,000 rounds and stops after as many more.
    let source = PROGRAM.replace("rem phase, round, 1000\n", "rem phase, round, 10000\n").replace(
        "        aload text, commands, phase\n",
        "        var within: int\n rem within, round, 100000\n if.eq within, 0, chosen\n move phase, 0\nchosen:\n aload text, commands, phase\n",
    );
    let calls = |mode| {
        let folder = tempfile::tempdir().expect("a temporary folder");
        let commands = ["VM.uptime", "MethodTrace.start filename=hot.trace", "MethodTrace.stop"];
        run(folder.path(), &source, &[mode], commands).success();
        let dump = finish(vm(["trace", "dump", "hot.trace"]).current_dir(&folder)).success();
        ["Main.leaf", "Main.step", "Main.work", "Main.main"].map(|name| dump.matches(name).count())
    };
    let compiled = calls("-Xmixed");
    assert!(compiled[0] >= 2 * 100_000, "{compiled:?}");
    assert_eq!(compiled, calls("-Xint"));
}

#[test]
fn a_loop_that_calls_nothing_lets_collections_and_thread_dumps_through() {
    let source = "
    class Spinner implements Runnable
        method run()
            var rounds: long
        again:
            add rounds, rounds, 1
            if.ne rounds, 0, again
            ret
        end
    end
    class Main
        static method main()
            var spinner: Spinner, text: String
            new spinner, Spinner
            string text, \"spinner\"
            native thread_start(spinner, text, 1, 0)
            native sleep(300000000)
            native collect()
            string text, \"Thread.print\"
            native text, diagnostic(text)
            native print(text)
            ret
        end
    end";
    let folder = tempfile::tempdir().expect("a temporary folder");
    let dump = run(folder.path(), source, &["-Xcomp"], [""; 3]).success();
    assert_eq!(dump.matches("at Spinner.run(hot.vasm:").count(), 1, "{dump}");
}

#[test]
fn a_method_is_compiled_again_when_a_part_that_was_cold_becomes_hot() {
    // The change comes just before the end, so that only a thread that waits sees the second compilation.
    let source = PROGRAM.replace(
        "        add a, a, 1\n",
        "var box: Main\n add a, a, 1\n if.lt a, 197000, early\n new box, Main\n native identity_hash(box)\n early:\n",
    );
    let folder = tempfile::tempdir().expect("a temporary folder");
    let log = run(folder.path(), &source, &["-XX:+PrintCompilation"], ["VM.uptime"; 3]).success();
    let (before, after) =
        log.split_once("Main::leaf @").unwrap_or_else(|| panic!("no rest is compiled: {log}"));
    assert!(before.contains("Main::work @ 0") && after.contains("Main::work @ 0"), "{log}");
}
