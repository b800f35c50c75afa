//! Child processes that cannot hang a test or outlive it.

use std::io::{BufRead, BufReader, Read, Seek};
use std::process::{Child, ChildStdout, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

/// Far more than any test needs, even on a busy machine: reaching it means a hang.
const PATIENCE: Duration = Duration::from_secs(600);

/// What a process left behind.
#[derive(Debug)]
pub struct Finished {
    /// `None` if a signal killed it.
    pub status: Option<i32>,
    /// Its standard output.
    pub stdout: String,
    /// Its standard error.
    pub stderr: String,
}

impl Finished {
    /// The output of a process that must have succeeded.
    #[track_caller]
    pub fn success(self) -> String {
        assert_eq!(self.status, Some(0), "{}{}", self.stdout, self.stderr);
        self.stdout
    }

    /// The message of a process that must have refused its input.
    #[track_caller]
    pub fn failure(self) -> String {
        assert_eq!(self.status, Some(1), "{}{}", self.stdout, self.stderr);
        self.stderr
    }
}

/// Runs a command to its end.
pub fn finish(command: &mut Command) -> Finished {
    let [stdout, stderr] = [(); 2].map(|()| tempfile::tempfile().expect("a temporary file"));
    command
        .stdout(stdout.try_clone().expect("a descriptor"))
        .stderr(stderr.try_clone().expect("a descriptor"));
    let status = wait(&mut command.spawn().unwrap_or_else(|error| panic!("{command:?}: {error}")));
    Finished { status: status.code(), stdout: text_of(&stdout), stderr: text_of(&stderr) }
}

fn text_of(mut file: &std::fs::File) -> String {
    let mut bytes = Vec::new();
    file.rewind().and_then(|()| file.read_to_end(&mut bytes)).expect("the output can be read back");
    String::from_utf8_lossy(&bytes).into_owned()
}

fn wait(child: &mut Child) -> ExitStatus {
    let start = Instant::now();
    while start.elapsed() < PATIENCE {
        if let Some(status) = child.try_wait().expect("the child can be waited for") {
            return status;
        }
        std::thread::sleep((start.elapsed() / 10).clamp(Duration::from_millis(1), Duration::from_millis(50)));
    }
    _ = child.kill();
    panic!("the process did not end within {PATIENCE:?}");
}

/// A process in the background, which is stopped when this is dropped.
pub struct Running {
    child: Child,
    stdout: Option<BufReader<ChildStdout>>,
    stderr: std::fs::File,
    first_line: String,
}

impl Running {
    /// Returns once the process has printed its first line.
    pub fn start(command: &mut Command) -> Running {
        let stderr = tempfile::tempfile().expect("a temporary file");
        command.stdout(Stdio::piped()).stderr(stderr.try_clone().expect("a descriptor"));
        let mut child = command.spawn().unwrap_or_else(|error| panic!("{command:?}: {error}"));
        let stdout = child.stdout.take().map(BufReader::new);
        let mut running = Running { child, stdout, stderr, first_line: String::new() };
        running.first_line = running.next_line();
        assert_ne!(running.first_line, "", "the process printed nothing: {}", text_of(&running.stderr));
        running
    }

    /// What [`Running::start`] waited for.
    pub fn first_line(&self) -> &str {
        &self.first_line
    }

    /// The process id, as a command takes it.
    pub fn pid(&self) -> String {
        self.child.id().to_string()
    }

    /// Waits for a line of output; empty at its end.
    pub fn next_line(&mut self) -> String {
        let mut line = String::new();
        self.stdout.as_mut().map(|stdout| stdout.read_line(&mut line).expect("the output is text"));
        line
    }

    /// A size in its `/proc/PID/status`, such as `VmRSS`, in bytes. It needs Linux.
    pub fn status_bytes(&self, name: &str) -> u64 {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.pid())).expect("it is running");
        let kilobytes =
            status.split_once(name).and_then(|(_, rest)| rest.split_whitespace().nth(1)?.parse::<u64>().ok());
        kilobytes.expect("the status has it") << 10
    }

    /// Its highest RSS in bytes, less the pages of files that it has now.
    pub fn anonymous_peak(&self) -> u64 {
        self.status_bytes("VmHWM") - self.status_bytes("RssFile")
    }

    /// Sends a signal, such as `TERM`.
    pub fn signal(&self, name: &str) {
        finish(Command::new("sh").args(["-c", "kill -s $0 $1", name, &self.pid()])).success();
    }

    /// Closes the pipe that it writes to, and waits for its end.
    pub fn finish(mut self) -> Finished {
        self.stdout = None;
        Finished {
            status: wait(&mut self.child).code(),
            stdout: String::new(),
            stderr: text_of(&self.stderr),
        }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if let Ok(None) = self.child.try_wait() {
            self.signal("TERM");
            self.stdout = None;
            wait(&mut self.child);
        }
    }
}
