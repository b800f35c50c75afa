//! `Thread.print` and `jstack`.

use std::process::Command;

use regex_lite::Regex;

use crate::targets::{Running, fails_with, jdks, succeeds};
use crate::{link, stuck};

#[track_caller]
fn find<'a>(dump: &'a str, pattern: &str) -> regex_lite::Captures<'a> {
    let pattern = pattern.replace("FRAMES", r"(?:\tat .*\n)*").replace("ADDRESS", "0x[0-9a-f]{16}");
    Regex::new(&pattern).unwrap().captures(dump).unwrap_or_else(|| panic!("no {pattern} in\n{dump}"))
}

fn heading(name: &str, summary: &str, state: &str) -> String {
    let (summary, state) = (regex_lite::escape(summary), regex_lite::escape(state));
    format!(
        r#"\n"{name}" #\d+ \[\d+\] daemon prio=5 tid=ADDRESS nid=\d+ {summary}\n   java.lang.Thread.State: {state}\n"#
    )
}

#[test]
fn a_dump_shows_states_locks_and_deadlocks() {
    let Some(vm) = stuck() else { return };
    let dump = &succeeds(vm.jcmd(&["Thread.print", "-l"]));
    find(dump, r"\n\d{4}-\d\d-\d\d \d\d:\d\d:\d\d\nFull thread dump ");

    let entering = |name, wanted, held| {
        let heading = heading(name, "waiting for monitor entry", "BLOCKED (on object monitor)");
        let wanted = format!(r"\t- waiting to lock <(ADDRESS)> \(a Stuck\${wanted}\)\n");
        let held = format!(r"\t- locked <(ADDRESS)> \(a Stuck\${held}\)\n");
        find(dump, &format!(r"{heading}\tat Stuck.enterBoth\(Stuck.java:\d+\)\n{wanted}FRAMES{held}"))
    };
    let (one, two) = (entering("one", "Right", "Left"), entering("two", "Left", "Right"));
    assert_eq!((&one[1], &one[2]), (&two[2], &two[1]));

    let waiting = heading("waiter", "in Object.wait()", "WAITING (on object monitor)");
    find(dump, &format!(r"{waiting}FRAMES\t- waiting on <ADDRESS> \(a java.lang.Object\)\nFRAMES\n"));
    find(dump, &heading("sleeper", "waiting on condition", "TIMED_WAITING (sleeping)"));
    let parked = heading("three", "waiting on condition", "WAITING (parking)");
    let sync = r"<ADDRESS> \(a java.util.concurrent.locks.ReentrantLock\$NonfairSync\)\n";
    find(
        dump,
        &format!(
            r"{parked}FRAMES\t- parking to wait for  {sync}FRAMES\n   Locked ownable synchronizers:\n\t- {sync}"
        ),
    );

    let deadlocks = dump.split_once("Found one Java-level deadlock:").unwrap().1;
    find(deadlocks, r#""one":\n  waiting to lock monitor .*, a Stuck\$Right\),\n  which is held by "two""#);
    find(deadlocks, r#""four":\n  waiting for ownable synchronizer .*\n  which is held by "three""#);
    assert!(!deadlocks.contains("bystander") && deadlocks.contains("Found 2 deadlocks."), "{deadlocks}");

    let native = &find(dump, r#""sleeper" .* nid=(\d+)"#)[1];
    assert_eq!(std::fs::read_to_string(format!("/proc/{}/task/{native}/comm", vm.pid)).unwrap(), "sleeper\n");

    let without_date = |text: &str| text.split_once("Full thread dump").unwrap().1.to_owned();
    for jdk in jdks() {
        let theirs = succeeds(Command::new(jdk.join("jstack")).args(["-l", &vm.pid]).output().unwrap());
        assert_eq!(without_date(&theirs).trim_end(), without_date(dump).trim_end());
    }
}

#[test]
fn a_program_without_java_has_threads_too() {
    let vm = Running::leaking_vm(&["-Xmx16m"]);
    crate::targets::wait_until(|| succeeds(vm.jcmd(&["Thread.print"])).contains("(sleeping)"));
    let dump = succeeds(vm.jcmd(&["Thread.print"]));
    find(&dump, r#"\n"main" #1 .*\n.*\nFRAMES\tat Server.main\(leak.vasm:\d+\)\n"#);
    assert!(!dump.contains("deadlock"));
    fails_with(vm.jcmd(&["Thread.print", "-x"]), "Unknown argument '-x'");
}

#[test]
fn virtual_threads_are_in_both_dumps_and_under_their_own_tag() {
    let Some(crowd) = tests::Jdk::all().last().filter(|jdk| jdk.version >= 21).and_then(|_| link("Crowd"))
    else {
        return;
    };
    let vm =
        Running::ready(crate::targets::vm().args(["run", "-XX:NativeMemoryTracking=summary"]).arg(crowd));
    let dump = &succeeds(vm.jcmd(&["Thread.print"]));
    let lingering = r"\tat Crowd.linger\(Crowd.java:9\)\nFRAMES   \.\.\. and 2999 more virtual threads at the same lines\n";
    find(
        dump,
        &format!(r#"\n"" #\d+ \[0\] virtual daemon .*\n.*WAITING \(parking\)\n(?:\t.*\n)*{lingering}"#),
    );
    find(dump, r#""two":\n  waiting to lock monitor .*\n  which is held by "one "#);

    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("threads");
    let name = path.to_str().unwrap();
    succeeds(vm.jcmd(&["Thread.dump_to_file", name]));
    assert_eq!(std::fs::read_to_string(&path).unwrap().matches("\"\" virtual WAITING").count(), 3000);
    fails_with(vm.jcmd(&["Thread.dump_to_file", name]), "use -overwrite");
    fails_with(vm.jcmd(&["Thread.dump_to_file", "-format=xml", name]), "plain or json");
    succeeds(vm.jcmd(&["Thread.dump_to_file", "-format=json", "-overwrite", name]));
    let json: serde_json::Value = serde_json::from_slice(&std::fs::read(&path).unwrap()).unwrap();
    let threads = json["threadDump"]["threadContainers"][0]["threads"].as_array().unwrap();
    assert_eq!(threads.iter().filter(|thread| thread["virtual"] == true).count(), 3002);
    let named = |name: &str| threads.iter().find(|thread| thread["name"] == name).unwrap();
    assert_eq!(named("one \"1\"")["blockedOn"], named("two")["monitorsOwned"][0]["locks"][0]);

    let report = succeeds(vm.jcmd(&["VM.native_memory", "summary", "scale=B"]));
    let bytes: usize = find(&report, r"Virtual Threads \(reserved=\d+, committed=(\d+)")[1].parse().unwrap();
    assert!((500..4000).contains(&(bytes / 3000)), "{report}");
    assert!(std::fs::read_dir(format!("/proc/{}/task", vm.pid)).unwrap().count() < 300);
}
