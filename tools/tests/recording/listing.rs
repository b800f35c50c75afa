use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use rustix::process::Signal;

use crate::targets::{Running, jdks, run, succeeds, wait_until};
use crate::{Folder, numbers_after};

fn counter_file(vm: &Running) -> Option<PathBuf> {
    let maps = fs::read_to_string(format!("/proc/{}/maps", vm.pid)).unwrap();
    maps.split_whitespace().find(|word| word.starts_with("/tmp/hsperfdata_")).map(PathBuf::from)
}

#[test]
fn the_jdk_lists_the_vm_and_follows_its_heap() {
    let vm = Running::leaking_vm(&["-Xms8m", "-Xmx8m", "--", "one", "two"]);
    succeeds(vm.jcmd(&["GC.run"]));
    wait_until(|| succeeds(vm.jcmd(&["PerfCounter.print"])).contains("sun.gc.collector.1.invocations=1"));
    assert!(vm.listed().unwrap().ends_with("/leak.vasm one two [vm]"));
    let heap = succeeds(vm.jcmd(&["GC.heap_info"]));

    for jdk in jdks() {
        let tool =
            |name, words: &[&str]| succeeds(Command::new(jdk.join(name)).args(words).output().unwrap());
        assert_eq!(vm.line_in(&tool("jps", &[])).unwrap(), format!("{} leak", vm.pid));
        assert!(vm.line_in(&tool("jps", &["-v"])).unwrap().ends_with("-XX:MaxHeapSize=8388608"));
        assert!(vm.line_in(&tool("jcmd", &["-l"])).unwrap().ends_with("/leak.vasm one two"));
        assert!(tool("jcmd", &[&vm.pid, "VM.version"]).contains("Bytecode format"));

        let table = tool("jstat", &["-J-Duser.language=en", "-gc", "-t", &vm.pid]);
        let (names, values) = table.split_once('\n').unwrap();
        let column = |name| {
            let mut columns = names.split_whitespace().zip(values.split_whitespace());
            columns.find(|column| column.0 == name).unwrap().1.parse::<f64>().unwrap()
        };
        assert_eq!(column("EC"), numbers_after("eden space ", &heap)[0] as f64);
        assert_eq!(["S0C", "S1C", "EC", "OC"].map(column).iter().sum::<f64>(), 8192.0);
        assert_eq!(["YGC", "FGC"].map(column), [0.0, 1.0]);
        assert!(column("OU") > 0.0 && column("Timestamp") > 0.0, "{table}");
    }
}

#[test]
fn the_counter_file_outlives_no_vm_for_long() {
    assert_eq!(counter_file(&Running::leaking_vm(&["-XX:-UsePerfData"])), None);

    let [mut ended, mut killed, living] = [(); 3].map(|()| Running::leaking_vm(&["-Xmx8m"]));
    let [ended_file, killed_file, living_file] =
        [&ended, &killed, &living].map(|vm| counter_file(vm).unwrap());
    ended.signal(Signal::TERM);
    ended.child.wait().unwrap();
    assert!(!ended_file.exists());

    killed.signal(Signal::KILL);
    killed.child.wait().unwrap();
    let _next = Running::leaking_vm(&["-Xmx8m"]);
    wait_until(|| !killed_file.exists());
    assert!(living_file.exists());
}

#[test]
fn watch_records_the_heap_of_a_vm_and_the_line_that_leaks() {
    let vm = Running::leaking_vm(&["-XX:NativeMemoryTracking=detail", "-Xms8m", "-Xmx8m"]);
    let folder = Folder::new();
    let file = folder.path("run.jsonl");
    succeeds(run(&["nmt", "watch", &vm.pid, "-o", &file, "-n", "2", "-i", "200ms"]));
    let recording = fs::read_to_string(&file).unwrap();
    let sample: serde_json::Value = serde_json::from_str(recording.lines().last().unwrap()).unwrap();
    assert_eq!(sample["heap"]["committed"], 8 << 20);
    assert!(Path::new(sample["program"].as_str().unwrap()).ends_with("leak.vasm"));
    assert!(succeeds(run(&["nmt", "show", &file])).contains("Server.remember(leak.vasm:"));
}
