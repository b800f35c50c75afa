//! `-Xlog` and its older spellings.

use std::fs;
use std::process::Command;

use regex_lite::Regex;

use crate::targets::{fails_with, succeeds, text};
use crate::{file_names, hoard};

/// The log lines on standard output.
fn log(options: &[&str]) -> Vec<String> {
    let printed = succeeds(hoard(tempfile::tempdir().unwrap().path(), options));
    printed.lines().filter(|line| *line != "caught").map(str::to_owned).collect()
}

fn tag_sets(options: &[&str]) -> String {
    let tags = |line: &String| line.split(['[', ']']).nth(5).unwrap().trim().replace(',', "+");
    // Whether helpers get to a collection in time is a matter of chance.
    let lines = log(&[options, &["-XX:+UseSerialGC"]].concat());
    Vec::from_iter(lines.iter().map(tags).collect::<std::collections::BTreeSet<_>>()).join(" ")
}

/// The line without its padding, and with each number or address as `#`.
fn outline(line: &str) -> String {
    let numbers = Regex::new(r" *(0x[0-9a-f]+|\d+(\.\d+)?)").unwrap();
    Regex::new(r" +\]").unwrap().replace_all(&numbers.replace_all(line, "#"), "]").into_owned()
}

#[test]
fn each_collection_is_one_numbered_line() {
    let lines = log(&["-Xlog:gc"]);
    assert!(lines[0].ends_with("s][info][gc] Using Serial"), "{lines:?}");
    assert!(
        lines.iter().any(|line| line.contains("Young")) && lines.iter().any(|line| line.contains("Full"))
    );
    for (id, line) in lines[1..].iter().enumerate() {
        let pause = r"Pause (Young|Full) \(Allocation Failure\) \d+M->\d+M\(\d+M\) \d+\.\d{3}ms";
        let form = Regex::new(&format!(r"^\[\d+\.\d{{3}}s\]\[info\]\[gc\] GC\({id}\) {pause}$")).unwrap();
        assert!(form.is_match(line), "{line}");
    }
}

#[test]
fn every_line_has_a_form_that_hotspot_prints() {
    let Some(jdk) = tests::Jdk::of_version(25).map(|jdk| jdk.home.join("bin")) else { return };
    const SELECTION: &str = "-Xlog:gc*,gc+tlab=trace,gc+age=trace";
    let folder = tempfile::tempdir().unwrap();
    let source = "class Hoard { public static void main(String[] arguments) {
        try { for (Object[] list = null; ; ) list = new Object[] {list, new int[1000]}; }
        catch (OutOfMemoryError error) {} } }";
    fs::write(folder.path().join("Hoard.java"), source).unwrap();
    let mut java = Command::new(jdk.join("java"));
    java.current_dir(folder.path()).args(["-XX:+UseSerialGC", "-Xmx32m", SELECTION, "Hoard.java"]);
    let theirs: std::collections::BTreeSet<_> =
        succeeds(java.output().unwrap()).lines().map(outline).collect();

    for line in log(&["-XX:+UseSerialGC", "-Xms6m", SELECTION]) {
        assert!(theirs.contains(&outline(&line)), "{} is none of {theirs:#?}", outline(&line));
    }
}

#[test]
fn selections_pick_tag_sets_and_levels() {
    let everything = "gc gc+cpu gc+exit gc+heap gc+init gc+start";
    for (options, expected) in [
        (&["-verbose:gc"][..], "gc"),
        (&["-XX:+PrintGC"], "gc"),
        (&["-Xlog:GC=Info"], "gc"),
        (&["-Xlog:gc*"], everything),
        (&["-Xlog"], everything),
        (&["-XX:+PrintGCDetails"], everything),
        (&["-Xlog:gc+tlab"], ""),
        (&["-Xlog:tlab+gc=debug"], "gc+tlab"),
        (&["-Xlog:gc*=debug,gc+heap*=off,init*=warning"], "gc gc+age gc+cpu gc+exit gc+start gc+tlab"),
        (&["-Xlog:gc", "-Xlog:gc+heap"], "gc gc+heap"),
        (&["-Xlog:gc", "-Xlog:disable", "-Xlog:async", "-Xlog:gc+cpu"], "gc+cpu"),
    ] {
        assert_eq!(tag_sets(options), expected, "{options:?}");
    }
}

#[test]
fn decorators_come_in_hotspots_order() {
    assert_eq!(log(&["-Xlog:gc::none"])[0], "Using Serial");
    let date = r"\[\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}";
    let rest =
        r"\[\d+\.\d{3}s\]\[\d{13}ms\]\[\d+ms\]\[\d+ns\]\[\d+ns\]\[[^\]]+\]\[\d+\]\[\d+\]\[info\]\[gc\]";
    let form = Regex::new(&format!(r"^{date}[+-]\d{{4}}\]{date}\+0000\]{rest} Using Serial$")).unwrap();
    let line = &log(&["-Xlog:gc:stdout:tags,level,tid,pid,hn,un,tn,um,tm,uptime,utc,time"])[0];
    assert!(form.is_match(line), "{line}");
}

#[test]
fn a_file_takes_the_lines_and_an_earlier_log_is_kept() {
    let folder = tempfile::tempdir().unwrap();
    let read = |name: &str| fs::read_to_string(folder.path().join(name)).unwrap();
    fs::write(folder.path().join("a:b.log"), "earlier").unwrap();
    let output =
        hoard(folder.path(), &["-Xlog:gc:file=\"a:b.log\":none", "-Xlog:gc+init:stderr", "-Xloggc:old.log"]);
    assert!(text(&output.stderr).contains("[gc,init] Heap Max Capacity: 8M"));
    assert_eq!(succeeds(output), "caught\ncaught\n");
    assert!(read("a:b.log").starts_with("Using Serial\nGC(0) Pause "));
    assert_eq!(read("a:b.log.0"), "earlier");
    assert_eq!(read("old.log").lines().count(), read("a:b.log").lines().count());
}

#[test]
fn files_rotate_and_are_named_by_pattern() {
    let folder = tempfile::tempdir().unwrap();
    succeeds(hoard(folder.path(), &["-Xlog:gc*=trace:gc-%p.log::filecount=2,filesize=1k"]));
    let names = file_names(folder.path());
    assert_eq!(
        Vec::from_iter(names.iter().map(|name| outline(name))),
        ["gc-#.log", "gc-#.log.#", "gc-#.log.#"]
    );
    for name in &names[1..] {
        let part = fs::read_to_string(folder.path().join(name)).unwrap();
        assert!(
            (1024..1400).contains(&part.len()) && part.starts_with('[') && part.ends_with('\n'),
            "{part}"
        );
    }
}

#[test]
fn mistakes_are_named_and_touch_no_file() {
    let folder = tempfile::tempdir().unwrap();
    for (option, message) in [
        ("-Xlog:gcc", "unknown tag 'gcc'; the tag sets are gc, "),
        ("-Xlog:gc=loud", "unknown level 'loud'"),
        ("-Xlog:gc:stdout:colour", "unknown decorator 'colour'"),
        ("-Xlog:gc:socket=1", "unknown output 'socket='"),
        ("-Xlog:gc:file=", "has no name"),
        ("-Xlog:gc:a.log::filecount=-1", "filecount is 0 to 1000"),
        ("-Xlog:gc:a.log::filesize=big", "filesize is a size"),
        ("-Xlog:gc:stdout::filecount=1", "needs a file"),
        ("-Xlog:gc:\"a.log", "not closed"),
        ("-Xlog:gc:a:::", "too many colons"),
    ] {
        fails_with(hoard(folder.path(), &["-Xlog:gc:first.log", option]), message);
    }
    fails_with(
        hoard(folder.path(), &["-Xlog:gc:missing/gc.log"]),
        "cannot write the log file missing/gc.log",
    );
    assert_eq!(file_names(folder.path()), [""; 0]);
}

#[test]
fn a_tag_that_only_hotspot_has_and_a_full_disk_are_warnings() {
    let folder = tempfile::tempdir().unwrap();
    let output = hoard(folder.path(), &["-Xlog:gc,safepoint:/dev/full"]);
    let warnings = text(&output.stderr);
    assert!(warnings.contains("nothing is logged under 'safepoint'"), "{warnings}");
    assert_eq!(warnings.matches("the log ends here: cannot write the log file /dev/full").count(), 1);
    assert_eq!(succeeds(output), "caught\ncaught\n");
}
