//! Processes for the attach tests to talk to, and the `vm` binary to talk with.
#![allow(dead_code)]

use std::ffi::OsStr;
use std::fs::Permissions;
use std::io::{BufRead, BufReader};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use rustix::process::{Pid, Signal, kill_process};
use tempfile::TempDir;

/// Leaks direct buffers, which HotSpot counts under Other, until its input closes.
const LEAKY_JAVA: &str = r#"
public class Leaky {
    public static void main(String[] arguments) throws Exception {
        java.util.List<Object> kept = new java.util.ArrayList<>();
        Thread leak = new Thread(() -> {
            while (kept.size() < 20_000) {
                kept.add(java.nio.ByteBuffer.allocateDirect(16384));
                java.util.concurrent.locks.LockSupport.parkNanos(10_000_000);
            }
        });
        leak.setDaemon(true);
        leak.start();
        System.out.println("ready");
        System.in.read();
    }
}"#;

pub fn vm() -> Command {
    Command::new(env!("CARGO_BIN_EXE_vm"))
}

pub fn run(arguments: &[&str]) -> Output {
    vm().args(arguments).output().unwrap()
}

pub fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

/// The standard output of a command that must succeed.
#[track_caller]
pub fn succeeds(output: Output) -> String {
    assert!(output.status.success(), "{}{}", text(&output.stdout), text(&output.stderr));
    text(&output.stdout)
}

#[track_caller]
pub fn fails_with(output: Output, message: &str) {
    assert_eq!(output.status.code(), Some(1), "{output:?}");
    assert!(text(&output.stderr).contains(message), "no {message:?} in {output:?}");
}

#[track_caller]
pub fn wait_until(mut condition: impl FnMut() -> bool) {
    let started = Instant::now();
    while !condition() {
        assert!(started.elapsed() < Duration::from_secs(120), "the condition never came true");
        thread::sleep(Duration::from_millis(20));
    }
}

/// The `bin` folders of the oldest and the newest JDK.
pub fn jdks() -> Vec<PathBuf> {
    tests::Jdk::oldest_and_newest().into_iter().map(|jdk| jdk.home.join("bin")).collect()
}

/// A child process that is killed, and cleaned up after, on drop.
pub struct Running {
    pub child: Child,
    pub pid: String,
    folder: Option<TempDir>,
}

impl Running {
    pub fn spawn(command: &mut Command) -> Self {
        let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        Self { pid: child.id().to_string(), child, folder: None }
    }

    /// Waits for the process to print a line that ends in "ready".
    pub fn ready(command: &mut Command) -> Self {
        let mut running = Self::spawn(command);
        let mut lines = BufReader::new(running.child.stdout.as_mut().unwrap()).lines();
        assert!(lines.any(|line| line.unwrap().ends_with("ready")), "{command:?} never became ready");
        running
    }

    pub fn jvm(jdk: &Path, options: &[&str]) -> Self {
        Self::leaky_java(Command::new(jdk.join("java")), options)
    }

    /// `java` may run as any user.
    pub fn leaky_java(mut java: Command, options: &[&str]) -> Self {
        let folder = tempfile::Builder::new().permissions(Permissions::from_mode(0o755)).tempdir().unwrap();
        let source = folder.path().join("Leaky.java");
        fs::write(&source, LEAKY_JAVA).unwrap();
        let quick = ["-Xmx64m", "-XX:MaxDirectMemorySize=1g", "-XX:TieredStopAtLevel=1"];
        let mut running = Self::ready(java.args(quick).args(options).arg(source));
        running.folder = Some(folder);
        running
    }

    /// This test binary again, under `name`, running one ignored test.
    pub fn helper(test: &str, name: &str, variables: &[(&str, &str)]) -> Self {
        use std::os::unix::process::CommandExt;
        let mut command = Command::new(env::current_exe().unwrap());
        command.arg0(name).args([test, "--exact", "--ignored", "--nocapture"]);
        Self::ready(command.env("ATTACH_HELPER", "1").envs(variables.iter().copied()))
    }

    /// `vm run` on the leak example, once it answers.
    pub fn leaking_vm(options: &[impl AsRef<OsStr>]) -> Self {
        let example = concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/leak.vasm");
        let running = Self::spawn(
            vm().args(["run", example, "-XX:MaxDirectMemorySize=2g"]).args(options).stderr(Stdio::null()),
        );
        wait_until(|| running.jcmd(&["GC.heap_info"]).status.success());
        running
    }

    pub fn jcmd(&self, words: &[&str]) -> Output {
        vm().args(["jcmd", "--timeout", "2m", &self.pid]).args(words).output().unwrap()
    }

    pub fn socket(&self) -> PathBuf {
        format!("/tmp/.java_pid{}", self.pid).into()
    }

    /// Its line in the output of `vm jcmd -l`, `jcmd -l` or `jps`.
    pub fn line_in(&self, listing: &str) -> Option<String> {
        listing.lines().find(|line| line.split(' ').next() == Some(&self.pid)).map(str::to_owned)
    }

    pub fn listed(&self) -> Option<String> {
        self.line_in(&succeeds(run(&["jcmd", "-l"])))
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    /// Waits for a state letter of `/proc/PID/stat`.
    pub fn wait_for_state(&self, state: char) {
        wait_until(|| {
            fs::read_to_string(format!("/proc/{}/stat", self.pid)).unwrap().contains(&format!(") {state} "))
        });
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = fs::remove_file(self.socket());
        let _ = fs::remove_file(format!("/tmp/.nmt_pid{}", self.pid));
        let folders = fs::read_dir("/tmp").into_iter().flatten().flatten();
        for folder in folders.filter(|entry| entry.file_name().to_string_lossy().starts_with("hsperfdata_")) {
            let _ = fs::remove_file(folder.path().join(&self.pid));
        }
        let _ = self.child.wait();
    }
}

/// The body of a helper test: a Rust service that leaks under the tag Cache until its input closes.
/// The test binary must have `nmt::Tracking` as its allocator.
pub fn serve() {
    if env::var_os("ATTACH_HELPER").is_none() {
        return;
    }
    let _listener = nmt::attach::listen().unwrap();
    thread::spawn(|| {
        for _ in 0..20_000 {
            nmt::Tag::named("Cache").scope(leak_a_block);
            thread::sleep(Duration::from_millis(5));
        }
    });
    println!("ready");
    let _ = std::io::stdin().read_line(&mut String::new());
}

#[inline(never)]
fn leak_a_block() {
    std::hint::black_box(vec![1u8; 16384].leak());
}
