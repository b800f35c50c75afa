//! Histograms and heap dumps, and `jmap`.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::targets::{Running, fails_with, jdks, succeeds};
use crate::{file_names, hoard, program, stuck};

const MAGIC: &[u8] = b"JAVA PROFILE 1.0.2\0";
/// A record of no length that ends the heap.
const END: &[u8] = &[0x2c, 0, 0, 0, 0, 0, 0, 0, 0];

/// Names, instances and bytes, after checking the order and the total.
fn rows(histogram: &str) -> Vec<(String, u64, u64)> {
    let lines = histogram.lines().skip_while(|line| !line.starts_with("---")).skip(1);
    let cells: Vec<Vec<_>> = lines.map(|line| line.split_whitespace().collect()).collect();
    let (total, cells) = cells.split_last().unwrap();
    let rows: Vec<(String, u64, u64)> =
        cells.iter().map(|row| (row[3].into(), row[1].parse().unwrap(), row[2].parse().unwrap())).collect();
    assert!(rows.is_sorted_by(|a, b| a.2 >= b.2), "{histogram}");
    let (instances, bytes) = rows.iter().fold((0, 0), |sum, row| (sum.0 + row.1, sum.1 + row.2));
    assert_eq!(total.join(" "), format!("Total {instances} {bytes}"));
    rows
}

fn is_whole_dump(bytes: &[u8]) -> bool {
    bytes.starts_with(MAGIC) && bytes.ends_with(END)
}

/// The heap library of Debian's `visualvm` package.
fn visualvm() -> Option<PathBuf> {
    let jar = Path::new("/usr/share/visualvm/visualvm/modules/org-graalvm-visualvm-lib-jfluid-heap.jar");
    if !jar.exists() {
        assert!(std::env::var_os("CI").is_none(), "visualvm is not installed");
        eprintln!("skipped: visualvm is not installed");
    }
    jar.exists().then(|| jar.into())
}

#[test]
fn a_histogram_counts_what_is_live_and_jmap_agrees() {
    let Some(vm) = stuck() else { return };
    let all = rows(&succeeds(vm.jcmd(&["GC.class_histogram", "-all"])));
    let text = succeeds(vm.jcmd(&["GC.class_histogram"]));
    assert!(text.contains(":          1234          59232  Stuck$Node\n"), "{text}");
    let bytes = |rows: &[(String, u64, u64)]| rows.iter().map(|row| row.2).sum::<u64>();
    assert!(bytes(&all) > bytes(&rows(&text)));
    for jdk in jdks() {
        let theirs =
            succeeds(Command::new(jdk.join("jmap")).args(["-histo:live", &vm.pid]).output().unwrap());
        assert_eq!(rows(&theirs), rows(&text));
    }
}

#[test]
fn visualvm_finds_the_heap_in_a_dump() {
    let (Some(jar), Some(vm)) = (visualvm(), stuck()) else { return };
    let folder = tempfile::tempdir().unwrap();
    // Without a collection the objects are young and lie among garbage; after one they are old.
    for (jdk, options) in jdks().iter().rev().zip(["all", "live"]) {
        let dump = folder.path().join(format!("{options} objects.hprof"));
        let request = format!("-dump:{options},format=b,file={}", dump.display());
        let reply = succeeds(Command::new(jdk.join("jmap")).args([&request, &vm.pid]).output().unwrap());
        assert!(
            reply.contains(&format!("Heap dump file created [{} bytes", dump.metadata().unwrap().len())),
            "{reply}"
        );

        let mut reader = Command::new(jdk.join("java"));
        let found =
            succeeds(reader.arg("-cp").arg(&jar).arg(program("ReadDump.java")).arg(&dump).output().unwrap());
        let (classes, facts): (Vec<_>, Vec<_>) = found.lines().partition(|line| line.starts_with("class "));
        let expected = [
            "fields -2 true -300 -70000 1.5 1233 -0.25 8364",
            "retained 59232",
            "answer 1099511627776",
            "text [103, 0, 114, 0, -4, 0, -33, 0, 101, 0, 32, 0, -84, 32]",
            "last square 9999800001",
            "slots null true",
            "referent true",
            "held by Stuck.waitForever in Stuck.java",
        ];
        assert_eq!(facts, expected);
        for (name, instances, bytes) in rows(&succeeds(vm.jcmd(&["GC.class_histogram", "-all"]))) {
            let name = match &*name {
                "[B" => "byte[]",
                "[J" => "long[]",
                "[Ljava.lang.Object;" => "java.lang.Object[]",
                // The reader counts each class as one more instance of this.
                "java.lang.Class" => continue,
                other if other.starts_with('[') => continue,
                other => other,
            };
            assert!(
                classes.contains(&&*format!("class {name} {instances} {bytes}")),
                "{name} {instances} {bytes}\n{found}"
            );
        }
    }
}

#[test]
fn a_dump_is_private_and_replaces_a_file_only_when_told_to() {
    let (vm, folder) = (Running::leaking_vm(&["-Xmx16m"]), tempfile::tempdir().unwrap());
    let path = folder.path().join("leak.hprof");
    let name = path.to_str().unwrap();
    fs::write(&path, "earlier").unwrap();
    fails_with(vm.jcmd(&["GC.heap_dump", name]), "File exists");
    assert_eq!(fs::read(&path).unwrap(), b"earlier");

    succeeds(vm.jcmd(&["GC.heap_dump", "-overwrite", &format!("filename={name}")]));
    assert!(is_whole_dump(&fs::read(&path).unwrap()));
    assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o600);

    succeeds(vm.jcmd(&["GC.heap_dump", "-gz=1", &format!("{name}.%p.gz")]));
    let unpacked = Command::new("gzip").arg("-dc").arg(format!("{name}.{}.gz", vm.pid)).output().unwrap();
    assert!(unpacked.status.success() && is_whole_dump(&unpacked.stdout));

    fails_with(vm.jcmd(&["GC.heap_dump"]), "'filename' is mandatory");
    fails_with(vm.jcmd(&["GC.heap_dump", "-gz=10", name]), "out of range (1-9): 10");
    fails_with(vm.jcmd(&["GC.heap_dump", "-al", name]), "Unknown argument '-al'");
    fails_with(vm.jcmd(&["GC.heap_dump", &format!("{name}/inside")]), "cannot write");
    assert_eq!(file_names(folder.path()).len(), 2);
}

#[test]
fn running_out_of_heap_dumps_it_once() {
    let folder = tempfile::tempdir().unwrap();
    let printed = succeeds(hoard(folder.path(), &["-XX:+HeapDumpOnOutOfMemoryError"]));
    let [name] = &file_names(folder.path())[..] else { panic!("{printed}") };
    let dump = fs::read(folder.path().join(name)).unwrap();
    assert!(name.starts_with("java_pid") && is_whole_dump(&dump) && dump.len() > 7 << 20);
    let start = format!(
        "java.lang.OutOfMemoryError: Java heap space\nDumping heap to {name} ...\nHeap dump file created ["
    );
    assert!(printed.starts_with(&start) && printed.ends_with(" secs]\ncaught\ncaught\n"), "{printed}");
}

#[test]
fn the_dump_path_is_a_file_or_a_folder_and_a_failure_changes_nothing_else() {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("dumps")).unwrap();
    let with_path = |path: &str| {
        succeeds(hoard(
            folder.path(),
            &["-XX:+HeapDumpOnOutOfMemoryError", &format!("-XX:HeapDumpPath={path}")],
        ))
    };
    assert!(with_path("dumps").contains("Dumping heap to dumps/java_pid"));
    assert!(with_path("dumps/named.hprof").contains("Heap dump file created"));
    assert!(
        with_path("dumps/named.hprof")
            .ends_with("Unable to create dumps/named.hprof: File exists\ncaught\ncaught\n")
    );
    assert!(with_path("missing/named.hprof").ends_with("(os error 2)\ncaught\ncaught\n"));
    assert_eq!(file_names(&folder.path().join("dumps")).len(), 2);
}

#[test]
fn running_out_of_heap_can_end_the_program() {
    let folder = tempfile::tempdir().unwrap();
    let output = hoard(folder.path(), &["-XX:+ExitOnOutOfMemoryError"]);
    assert_eq!(output.stdout, b"Terminating due to java.lang.OutOfMemoryError: Java heap space\n");
    assert_eq!(output.status.code(), Some(3));
}
