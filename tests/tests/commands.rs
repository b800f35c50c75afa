//! `vm run`, `asm`, `disasm` and `jcmd` as a user types them, with good input and bad.

use std::fs;
use std::path::{Path, PathBuf};

use tests::{Running, check_report, finish, vm};

const TREES: &str = "256 x depth 4: 7936 nodes\n16 x depth 8: 8176 nodes\n1 x depth 8: 511 nodes\n";

fn run_trees(options: &[&str]) -> tests::Finished {
    finish(vm(["run", "examples/trees.vasm"]).args(options).args(["--", "8"]))
}

fn assembled_trees(folder: &Path) -> std::path::PathBuf {
    let program = folder.join("prog.bc");
    finish(vm(["asm", "examples/trees.vasm", "-o"]).arg(&program)).success();
    program
}

fn leak(options: &[&str]) -> Running {
    Running::start(vm(["run", "examples/leak.vasm"]).args(options))
}

#[test]
fn the_examples_run() {
    let folder = tempfile::tempdir().unwrap();
    let trees = finish(vm(["run", "-Xmx32m"]).arg(assembled_trees(folder.path()))).success();
    assert!(trees.ends_with("16 x depth 16: 2097136 nodes\n1 x depth 16: 131071 nodes\n"), "{trees}");
    let threaded = finish(&mut vm(["run", "examples/threaded.vasm"])).success();
    assert_eq!(threaded, "200000 messages add up to 5000100000\n");
}

#[test]
fn the_report_at_exit_goes_where_the_flags_say() {
    let summary = "-XX:NativeMemoryTracking=summary";
    let by_default = run_trees(&[summary]);
    assert!(
        by_default.stderr.contains("Java Heap (reserved=") && by_default.stderr.contains("KB, committed=")
    );
    assert_eq!(by_default.success(), TREES);

    let as_hotspot = run_trees(&["-XX:+UnlockDiagnosticVMOptions", "-XX:+PrintNMTStatistics", summary]);
    assert_eq!(as_hotspot.stderr, "");
    check_report(as_hotspot.success().strip_prefix(TREES).unwrap()).unwrap();

    for quiet in [&[summary, "-XX:-PrintNMTStatistics"][..], &[], &[summary, "-XX:NativeMemoryTracking=off"]]
    {
        let finished = run_trees(quiet);
        assert_eq!((&*finished.stdout, &*finished.stderr), (TREES, ""));
    }
    assert!(run_trees(&["-XX:+PrintNMTStatistics"]).stderr.contains("PrintNMTStatistics is disabled"));
}

#[test]
fn the_checks_of_a_report_can_fail() {
    let report = run_trees(&["-XX:NativeMemoryTracking=detail", "-XX:+PrintNMTStatistics"]).success();
    check_report(&report).unwrap();
    for (right, wrong) in [
        ("Total: reserved=", "Total: reserved=1"),
        (" Tag=Code)", " Tag=GC)"),
        (", committed=", ", committed=99999"),
    ] {
        assert!(check_report(&report.replacen(right, wrong, 1)).is_err(), "{wrong}");
    }
}

#[test]
fn a_young_size_above_the_initial_size_is_no_error() {
    assert_eq!(run_trees(&["-Xms2m", "-Xmn16m", "-Xmx64m", "-Xss1m", "-XX:-UseTLAB"]).success(), TREES);
}

#[test]
fn a_bad_option_is_named_with_the_nearest_valid_one() {
    let cases = [
        ("-XX:NativeMemoryTraking=detail", "did you mean -XX:NativeMemoryTracking=detail?"),
        ("-XX:nativememorytracking=summary", "did you mean -XX:NativeMemoryTracking=summary?"),
        ("-XX:NativeMemoryTracking=full", "expecting -XX:NativeMemoryTracking=[off|summary|detail]"),
        ("-XX:+NativeMemoryTracking", "write -XX:NativeMemoryTracking=off|summary|detail"),
        ("-XNativeMemoryTracking=detail", "did you mean -XX:NativeMemoryTracking=detail?"),
        ("-XX:UseTLAB=false", "write -XX:+UseTLAB or -XX:-UseTLAB"),
        ("-XX:-UseTlabs", "did you mean -XX:-UseTLAB?"),
        ("-xmx64m", "did you mean -Xmx64m?"),
        ("-Xmx64mb", "such as 64m"),
        ("-Xmx99999999999999999999g", "too large"),
        ("-XX:MaxMetaspaceSize=128m", "has no Metaspace"),
        ("--help", "`vm run --help`"),
        ("-Xss1k", "from 16K to 1G"),
        ("-XX:TLABWasteTargetPercent=0", "from 1 to 100"),
    ];
    for (option, advice) in cases {
        let message = run_trees(&[option]).failure();
        assert!(message.contains(option) && message.contains(advice), "{message}");
    }
    assert!(run_trees(&["-Xms64m", "-Xmx8m"]).failure().contains("Initial heap size set to a larger value"));
    assert!(finish(&mut vm(["run", "-Xmx8m"])).failure().contains("no program"));
    assert!(finish(&mut vm(["run", "missing.bc"])).failure().contains("cannot read missing.bc"));
}

#[test]
fn a_spoiled_file_is_refused_before_it_runs() {
    let folder = tempfile::tempdir().unwrap();
    let program = assembled_trees(folder.path());
    let good = fs::read(&program).unwrap();
    let refusal = |bytes: &[u8]| {
        fs::write(&program, bytes).unwrap();
        let finished = finish(vm(["run"]).arg(&program));
        assert_eq!(finished.stdout, "");
        finished.failure()
    };
    let changed = |at: usize, byte: u8| [&good[..at], &[byte], &good[at + 1..]].concat();
    let text = good.windows(5).position(|window| window == b"nodes").unwrap();

    assert!(refusal(&good[..text]).contains("ends in Trees.report, instruction 4"));
    assert!(refusal(&changed(4, 99)).contains("format version 99"));
    assert!(refusal(&changed(text, b'm')).contains("checksum"));
    assert!(refusal(b"class Main").contains("not a .bc file"));
    assert!(refusal(b"").contains("truncated"));

    let mut module = ::vm::bytecode::Module::decode(&good).unwrap();
    module.classes[0].methods[0].code.as_mut().unwrap().locals[0] = ::vm::bytecode::Type::INT;
    let message = refusal(&module.encode());
    assert!(message.contains("Node.build, instruction 0 (`new`): register r1 has type int"), "{message}");

    // The loader adds core classes, but the file cannot name those.
    let mut module = ::vm::bytecode::Module::decode(&good).unwrap();
    let added = ::vm::bytecode::Type::class(::vm::bytecode::ClassId(module.classes.len() as _));
    module.classes[0].methods[0].code.as_mut().unwrap().locals.push(added);
    assert!(refusal(&module.encode()).contains("there is no class"));
}

/// Prints a line, waits for input or its end, and then calls a method that makes the file large.
fn large_program(folder: &Path) -> PathBuf {
    let source = folder.join("large.vasm");
    let text = format!(
        "class Large
            static field count: int
            static method main()
                var text: String
                string text, \"started\"
                native println(text)
                var data: byte[]
                newarray data, byte, 1
                native file_read(0, data, 0, 1)
                call later()
                ret
            end
            static method later()
                var text: String
                string text, \"{}\"
                putstatic Large.count, 1
                ret
            end
        end",
        "x".repeat(300_000)
    );
    fs::write(&source, text).unwrap();
    finish(vm(["asm"]).arg(&source)).success();
    source.with_extension("bc")
}

#[test]
fn a_large_file_may_be_replaced_while_it_runs_and_says_so_if_it_is_overwritten() {
    let folder = tempfile::tempdir().unwrap();
    let change_while_running = |change: fn(&Path)| {
        let (program, (input, feeder)) = (large_program(folder.path()), std::io::pipe().unwrap());
        let running = Running::start(vm(["run"]).arg(&program).stdin(input));
        change(&program);
        drop(feeder);
        running.finish()
    };
    change_while_running(|program| {
        fs::remove_file(program).and_then(|()| fs::write(program, "new")).unwrap()
    })
    .success();
    let overwrites: [fn(&Path); 2] =
        [|program| fs::write(program, "").unwrap(), |program| fs::write(program, vec![1; 400_000]).unwrap()];
    for overwrite in overwrites {
        let message = change_while_running(overwrite).failure();
        assert!(message.contains("Large.later: the program's file has been overwritten"), "{message}");
    }
}

#[test]
fn damage_anywhere_in_a_large_file_is_refused_at_the_start() {
    let folder = tempfile::tempdir().unwrap();
    let program = large_program(folder.path());
    let good = fs::read(&program).unwrap();
    let flipped = |place: usize| [&good[..place], &[good[place] ^ 1], &good[place + 1..]].concat();
    for bytes in
        [flipped(7), flipped(11), flipped(200_000), good[..200_000].to_vec(), [&good[..], &[0]].concat()]
    {
        fs::write(&program, bytes).unwrap();
        let finished = finish(vm(["run"]).arg(&program));
        assert_eq!(finished.stdout, "");
        assert!(finished.failure().contains("large.bc: the file is "));
    }
}

#[test]
fn a_large_file_is_verified_a_method_at_a_time() {
    use ::vm::bytecode::{Module, Type};
    let folder = tempfile::tempdir().unwrap();
    let program = large_program(folder.path());
    assert_eq!(finish(vm(["run"]).arg(&program)).success(), "started\n");
    let good = fs::read(&program).unwrap();
    let failure = |bytes: &[u8]| {
        fs::write(&program, bytes).unwrap();
        let finished = finish(vm(["run"]).arg(&program));
        assert_eq!(finished.stdout, "started\n");
        finished.failure()
    };

    let mut module = Module::decode(&good).unwrap();
    let class = module.find_class("Large").unwrap().index();
    module.classes[class].methods[1].code.as_mut().unwrap().locals[0] = Type::INT;
    let message = failure(&module.encode());
    assert!(message.contains("LinkageError: invalid code in Large.later, instruction 0"), "{message}");

    // The last byte is the position of the one static field that the survey says is written.
    let mut lying = good.clone();
    *lying.last_mut().unwrap() += 1;
    let checksum = crc32fast::hash(&lying[14..]);
    lying[10..14].copy_from_slice(&checksum.to_le_bytes());
    assert!(failure(&lying).contains("the file's survey leaves out"));
}

#[test]
fn source_as_editors_save_it_gives_the_same_bytes() {
    let folder = tempfile::tempdir().unwrap();
    let clean = fs::read(assembled_trees(folder.path())).unwrap();
    let source = fs::read_to_string(tests::root().join("examples/trees.vasm")).unwrap();
    let windows = format!("\u{feff}{}", source.replace('\n', " \r\n").replace("    ", "\t"));
    let utf16: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let shouting = source.replace(" call ", " CALL ").replace("static method", "Static Method");
    for variant in [windows.as_bytes(), &utf16, shouting.trim_end().as_bytes()] {
        let path = folder.path().join("trees.vasm");
        fs::write(&path, variant).unwrap();
        finish(vm(["asm"]).arg(&path)).success();
        assert!(fs::read(path.with_extension("bc")).unwrap() == clean);
    }
}

#[test]
fn a_failure_or_a_slip_overwrites_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let (program, source) = (assembled_trees(folder.path()), folder.path().join("bad.vasm"));
    let good = fs::read(&program).unwrap();
    fs::write(&source, "class Main\n").unwrap();
    assert!(
        finish(vm(["asm"]).arg(&source).arg("-o").arg(&program))
            .failure()
            .contains("bad.vasm:1:7: this class has no `end`")
    );
    assert!(finish(vm(["disasm"]).arg(&program).arg("-o").arg(&program)).failure().contains("overwrite"));
    for option in ["-XX:MethodTrace=", "-XX:StartFlightRecording=filename=", "-Xlog:gc:file="] {
        let option = format!("{option}{}", program.display());
        assert!(finish(vm(["run", &option]).arg(&program)).failure().contains("overwrite"));
    }
    assert!(fs::read(&program).unwrap() == good);

    let missing = folder.path().join("missing/");
    assert!(
        finish(vm(["asm", "examples/trees.vasm", "-o"]).arg(missing)).failure().contains("no such folder")
    );
}

#[test]
fn a_closed_pipe_ends_the_program_quietly() {
    let folder = tempfile::tempdir().unwrap();
    let source = folder.path().join("yes.vasm");
    fs::write(&source, "class Yes\nstatic method main()\nagain: native println(null)\njump again\nend\nend")
        .unwrap();
    let finished = Running::start(vm(["run"]).arg(&source)).finish();
    assert_eq!((finished.status, &*finished.stderr), (Some(0), ""));
}

#[test]
fn jcmd_reaches_a_running_vm() {
    let running = leak(&["-XX:NativeMemoryTracking=summary", "-Xmx64m"]);
    let jcmd = |words: &str| finish(vm(["jcmd", &running.pid()]).args(words.split(' ')));
    check_report(&jcmd("VM.native_memory summary scale=B").success()).unwrap();
    assert!(jcmd("VM.native_memory summary scale=MB").success().contains("Java Heap (reserved=64MB"));
    assert!(jcmd("VM.version").success().contains(env!("CARGO_PKG_VERSION")));
    assert!(jcmd("VM.flags").success().contains("-XX:MaxHeapSize=67108864 -XX:NativeMemoryTracking=summary"));
    assert!(jcmd("help").success().contains("\nGC.run\n"));
    jcmd("GC.run").success();
    assert!(jcmd("GC.heap_info").success().contains(" eden space "));
    assert!(jcmd("GC.run now").failure().contains("Unknown argument 'now'"));
    assert!(
        finish(&mut vm(["jcmd", "-l"])).success().lines().any(|line| line.trim().starts_with(&running.pid()))
    );
}

#[test]
fn a_signal_ends_the_program_with_its_report_and_removes_the_socket() {
    let running = leak(&["-XX:NativeMemoryTracking=summary"]);
    let socket = Path::new("/tmp").join(format!(".java_pid{}", running.pid()));
    assert!(socket.exists());
    running.signal("TERM");
    let finished = running.finish();
    assert_eq!(finished.status, Some(143));
    assert!(finished.stderr.contains("Native Memory Tracking:") && !socket.exists());
}

#[test]
fn completions_name_the_subcommands() {
    for shell in ["bash", "zsh", "fish"] {
        assert!(finish(&mut vm(["completions", shell])).success().contains("disasm"));
    }
}
