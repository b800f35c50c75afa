//! Files that users keep: those of released versions still open, and a full disk spoils none.

use std::fs;
use std::process::Command;

use serde_json::Value;
use tests::{finish, vm, vm_binary};

/// Written by the first release, and never to be written again. A new version adds a folder.
const VERSION_1: &str = "tests/fixtures/1";

fn output(line: &str) -> String {
    finish(&mut vm(line.replace('@', &format!("{VERSION_1}/")).split(' '))).success()
}

fn stored(name: &str) -> String {
    fs::read_to_string(tests::root().join(VERSION_1).join(name)).unwrap()
}

/// Fields may be added to a document, but none may change or go.
fn holds(now: &Value, then: &Value) -> bool {
    match (now, then) {
        (_, Value::Object(then)) => then.iter().all(|(name, then)| holds(&now[name], then)),
        (Value::Array(now), Value::Array(then)) => {
            now.len() == then.len() && now.iter().zip(then).all(|(now, then)| holds(now, then))
        }
        _ => now == then,
    }
}

#[test]
fn programs_of_version_1_run() {
    assert_eq!(output("run @trees.bc -- 8"), stored("trees.out"));
    assert_eq!(output("run @trees.vasm -- 8"), stored("trees.out"));
}

/// Only a module of 256 KB has this version, so the source is padded with a long text, and is not kept.
#[test]
fn programs_of_version_2_run() {
    let program = "tests/fixtures/2/survey.bc";
    assert_eq!(fs::read(tests::root().join(program)).unwrap()[4..6], 2u16.to_le_bytes());
    for mode in tests::MODES {
        assert_eq!(finish(vm(["run", program]).args(mode)).success(), "42\n3\n");
    }
}

#[test]
fn snapshots_recordings_and_traces_of_version_1_open_whole() {
    for (command, expected) in [
        ("nmt show @snapshot.json --json", "snapshot.json"),
        ("nmt show @watch.jsonl --json", "watch.last.json"),
        ("trace profile @trees.trace --json", "trees.profile.json"),
    ] {
        let [now, then] =
            [output(command), stored(expected)].map(|text| serde_json::from_str(&text).unwrap());
        assert!(holds(&now, &then), "{command}");
    }
}

#[test]
fn a_full_disk_is_an_error_that_leaves_the_earlier_file() {
    let commands = [
        "asm @trees.vasm -o OUT",
        "disasm @trees.bc -o OUT",
        "nmt plot @watch.jsonl -o OUT",
        "trace profile @trees.trace -o OUT",
        "trace diff @trees.trace @trees.trace -o OUT",
        "trace -g OUT @trees.trace",
        "run @trees.bc -XX:-UsePerfData -XX:MethodTrace=OUT -- 4",
        "run @trees.bc -XX:-UsePerfData -XX:StartFlightRecording=filename=OUT -- 4",
    ];
    for command in commands {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("earlier.out");
        fs::write(&file, "earlier").unwrap();
        let words = command.replace('@', &format!("{VERSION_1}/")).replace("OUT", file.to_str().unwrap());
        // The limit is for files, so the messages go to a pipe.
        let mut shell = Command::new("sh");
        shell.args(["-c", "trap '' XFSZ; ulimit -f 0; exec \"$@\"", "sh"]).arg(vm_binary());
        let outcome = shell.args(words.split(' ')).current_dir(tests::root()).output().unwrap();
        let message = String::from_utf8_lossy(&outcome.stderr);
        assert!(
            outcome.status.code() == Some(1) && message.contains("File too large"),
            "{command}: {message}"
        );
        assert_eq!(fs::read_to_string(&file).unwrap(), "earlier", "{command}");
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 1, "{command}");
    }
}
