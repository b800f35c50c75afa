//! The shared library inside programs that `cc`, `rustc` and a JDK make, and with the real `pprof`.

use nmt::{Profile, Snapshot};
use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, thread};
use tempfile::TempDir;

const PROGRAMS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/programs");

fn library() -> PathBuf {
    env::current_exe().unwrap().with_file_name("libnmt_preload.so")
}

/// Runs a shell command in `folder`, and returns what it prints.
fn shell(folder: &Path, line: &str) -> String {
    let output = Command::new("sh")
        .args(["-ec", line])
        .current_dir(folder)
        .env("PROGRAMS", PROGRAMS)
        .output()
        .unwrap();
    assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// A folder in which `line` has made a file named `program`.
fn build(line: &str) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    shell(folder.path(), line);
    folder
}

const CC: &str = "cc -O1 -pthread -o program $PROGRAMS/leaky.c";

fn preloaded(program: impl AsRef<Path>) -> Command {
    let mut command = Command::new(program.as_ref());
    command.env("LD_PRELOAD", library()).env_remove("NMT").env_remove("NMT_SAMPLE");
    command
}

/// A program that has leaked and is waiting.
struct Running {
    child: Child,
    socket: PathBuf,
    pid: String,
}

impl Running {
    fn start(command: &mut Command) -> Running {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let pid = BufReader::new(child.stdout.as_mut().unwrap()).lines().next().expect("a pid").unwrap();
        Running { child, socket: format!("/tmp/.nmt_pid{pid}").into(), pid }
    }

    fn ask(&self, words: &str) -> String {
        let started = Instant::now();
        let mut stream = loop {
            match UnixStream::connect(&self.socket) {
                Ok(stream) => break stream,
                Err(error) => assert!(started.elapsed() < Duration::from_secs(60), "{error}"),
            }
            thread::sleep(Duration::from_millis(20));
        };
        write!(stream, "1\0jcmd\0VM.native_memory {words}\0\0\0").unwrap();
        let mut reply = String::new();
        stream.read_to_string(&mut reply).unwrap();
        reply.strip_prefix("0\n").unwrap_or_else(|| panic!("{reply}")).to_owned()
    }

    fn profile(&self) -> Profile {
        Profile::from_json(&self.ask("profile format=json")).unwrap()
    }

    /// The function and line of the largest site.
    fn top_site(&self) -> (String, Option<u32>) {
        let frame = self.profile().sites()[0].frame.unwrap().clone();
        (frame.function.unwrap_or_default(), frame.line)
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        // Waiting closes the program's input, which ends it.
        let status = self.child.wait().unwrap();
        assert!(thread::panicking() || (status.success() && !self.socket.exists()), "{status}");
    }
}

#[test]
fn it_survives_threads_fork_exec_and_dlopen() {
    let folder = build(CC);
    for (level, arguments) in [
        ("summary", &["threads"][..]),
        ("detail", &["threads"]),
        ("summary", &["exec"]),
        ("summary", &["daemon"]),
        ("summary", &["dlopen", "libstdc++.so.6"]),
    ] {
        let mut command = preloaded(folder.path().join("program"));
        let running = Running::start(command.args(arguments).env("NMT", level).env("NMT_SAMPLE", "64k"));
        let summary = Snapshot::from_json(&running.ask("summary format=json")).unwrap();
        let slack = summary.tag("C Malloc").unwrap().malloc.bytes - 60_000_000 - (20 << 20);
        assert!(slack < 200_000, "{arguments:?}: {slack}");
        let profile = running.profile();
        let [rows, index, ..] = &profile.sites()[..] else { panic!("{profile:?}") };
        assert_eq!(
            [rows, index].map(|it| it.frame.unwrap().function.as_deref().unwrap()),
            ["leak_rows", "leak_index"]
        );
        assert!((rows.estimated_bytes - 60_000_000).abs() < 15_000_000 && index.estimated_bytes == 20 << 20);
    }
}

#[test]
fn a_thread_can_end_after_it_unloads_a_library_that_has_the_tracker() {
    let folder = build(CC);
    let mut command = Command::new(folder.path().join("program"));
    Running::start(command.arg("dlopen").arg(library()).env("NMT_ATTACH", "off"));
}

#[test]
fn settings_come_from_the_environment() {
    let folder = build(CC);
    let settings = [("NMT", "detail"), ("NMT_DEPTH", "9"), ("NMT_SAMPLE", "2MB"), ("NMT_OWN", "-leak_")];
    let running = Running::start(preloaded(folder.path().join("program")).envs(settings));
    assert!(running.ask("statistics").contains("Tracking stack depth: 9\n"));
    assert_eq!((running.profile().interval, running.top_site().0), (2 << 20, "main".to_owned()));
    let refused = preloaded("true").env("NMT_SAMPLE", "often").env("NMT_REPORT_AT", "200%").output().unwrap();
    let warnings = String::from_utf8(refused.stderr).unwrap();
    assert!(["NMT_SAMPLE is ignored", "NMT_REPORT_AT is ignored"].iter().all(|it| warnings.contains(it)));
}

#[test]
fn a_stored_profile_of_version_1_opens_whole() {
    let stored = fs::read_to_string(tests::root().join("tests/fixtures/1/profile.json")).unwrap();
    let profile = Profile::from_json(&stored).unwrap();
    assert_eq!(
        (profile.tracked_bytes, profile.modules.len(), profile.sites()[0].samples),
        (80_980_781, 3, 114)
    );
    assert!(
        profile.to_folded().contains(";leak_rows (./src/leaky.c:17);add_row (./src/leaky.c:14) 59768832\n")
    );
}

#[test]
fn a_report_can_be_written_at_exit() {
    let folder = build(CC);
    let mut command = preloaded(folder.path().join("program"));
    command.env("NMT_ATTACH", "off");
    let pid = Running::start(command.current_dir(&folder).env("NMT_REPORT_AT", "exit")).pid.clone();
    let report = fs::read_to_string(folder.path().join(format!("nmt-{pid}.txt"))).unwrap();
    assert!(report.contains("~20480KB from leak_index"), "{report}");
}

#[test]
fn debug_information_is_found_wherever_c_tools_put_it() {
    let detach = "objcopy --only-keep-debug --compress-debug-sections=zlib program program.debug; strip program; \
        objcopy --add-gnu-debuglink=program.debug program";
    for steps in [
        "-g".to_owned(),
        "-g -gsplit-dwarf".to_owned(),
        "-gdwarf-4 -gsplit-dwarf".to_owned(),
        "-g; objcopy --compress-debug-sections=zlib-gnu program".to_owned(),
        "-g; objcopy --compress-debug-sections=zstd program".to_owned(),
        "-g; objcopy --remove-section .debug_aranges program".to_owned(),
        format!("-g; {detach}"),
        format!("-g; {detach}; mkdir .debug; mv program.debug .debug"),
    ] {
        let folder = build(&format!("{CC} {steps}"));
        let running = Running::start(&mut preloaded(folder.path().join("program")));
        assert_eq!(running.top_site(), ("add_row".to_owned(), Some(14)), "{steps}");
    }
}

#[test]
fn inlined_rust_functions_keep_their_path_with_any_debug_information() {
    for flags in ["line-tables-only", "2 -C split-debuginfo=packed", "1 -C split-debuginfo=unpacked"] {
        let folder = build(&format!(
            "rustc -O --crate-name shop -o program $PROGRAMS/shop/src/main.rs -C debuginfo={flags}"
        ));
        let running = Running::start(&mut preloaded(folder.path().join("program")));
        assert_eq!(running.top_site(), ("shop::cart::fill".to_owned(), Some(3)), "{flags}");
    }
}

#[test]
fn pprof_names_the_code_of_a_stripped_program_later() {
    if Command::new("go").arg("version").output().is_err() && env::var_os("CI").is_none() {
        return eprintln!("skipped: there is no `go`, which has pprof");
    }
    let folder = build(&format!("{CC} -g; mkdir symbols; cp program symbols; strip program"));
    let running = Running::start(&mut preloaded(folder.path().join("program")));
    assert_eq!(running.profile().sites()[1].estimated_bytes, 20 << 20);
    running.ask(&format!("profile format=pprof filename={}/heap.pb.gz", folder.path().display()));
    let id = shell(folder.path(), "readelf -n program | sed -n 's/.*Build ID: //p'");
    assert!(shell(folder.path(), "go tool pprof -raw -symbolize=none heap.pb.gz").contains(id.trim()));
    let top = shell(folder.path(), "go tool pprof -top -unit=MB symbols/program heap.pb.gz");
    assert!(top.lines().any(|line| line.trim().starts_with("20MB") && line.ends_with("leak_index")), "{top}");
}

#[test]
fn under_hotspot_it_names_zlib_and_leaves_attach_alone() {
    for tests::Jdk { home, version } in tests::Jdk::oldest_and_newest() {
        let running =
            Running::start(preloaded(home.join("bin/java")).arg(format!("{PROGRAMS}/Deflaters.java")));
        assert_eq!(running.top_site().0, "deflateInit2_", "JDK {version}");
        assert!(shell(&home, &format!("bin/jcmd {} Thread.print", running.pid)).contains("Deflaters.main"));
    }
}
