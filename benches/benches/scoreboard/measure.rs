//! One run of one program.

use std::io::{self, Read};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde::Serialize;

#[derive(Clone, Copy, Serialize)]
pub struct Figures {
    pub wall_seconds: f64,
    pub cpu_seconds: f64,
    /// The sum of the pauses in `-Xlog:gc`.
    pub pause_ms: f64,
    pub peak_rss_mb: f64,
    /// From a line `steady: N ns` on standard error.
    #[serde(skip)]
    steady_ns: Option<f64>,
}

impl Figures {
    pub const WORST: Figures = Figures {
        wall_seconds: f64::MAX,
        cpu_seconds: f64::MAX,
        pause_ms: f64::MAX,
        peak_rss_mb: f64::MAX,
        steady_ns: None,
    };

    pub fn keep_least(&mut self, other: Figures) {
        self.wall_seconds = self.wall_seconds.min(other.wall_seconds);
        self.cpu_seconds = self.cpu_seconds.min(other.cpu_seconds);
        self.pause_ms = self.pause_ms.min(other.pause_ms);
        self.peak_rss_mb = self.peak_rss_mb.min(other.peak_rss_mb);
        self.steady_ns = self.steady_ns.into_iter().chain(other.steady_ns).reduce(f64::min);
    }

    pub fn steady(self) -> Result<f64> {
        self.steady_ns.context("the program did not print `steady: N ns`")
    }
}

/// `command` is a VM with its options, and `program` the words that say what it runs.
pub fn measure(mut command: Command, program: &[&str], expected: &str) -> Result<Figures> {
    let folder = tempfile::tempdir()?;
    let log = folder.path().join("gc.log");
    command.arg(format!("-Xlog:gc:file={}", log.display())).args(program).stdout(Stdio::piped());
    let errors = folder.path().join("stderr");
    command.stderr(std::fs::File::create(&errors)?);
    let start = Instant::now();
    let mut child = command.spawn()?;
    let mut output = String::new();
    child.stdout.take().context("no pipe")?.read_to_string(&mut output)?;
    let (status, usage) = wait_with_usage(child)?;
    let wall_seconds = start.elapsed().as_secs_f64();
    let errors = std::fs::read_to_string(errors)?;
    ensure!(
        status == 0 && output == expected,
        "{command:?} ended with {status:#x} and printed:\n{output}{errors}"
    );

    let log = std::fs::read_to_string(log)?;
    let pauses = log.lines().filter(|line| line.contains(" Pause "));
    let pauses = pauses.filter_map(|line| line.rsplit(' ').next()?.strip_suffix("ms")?.parse::<f64>().ok());
    let seconds = |time: libc::timeval| time.tv_sec as f64 + time.tv_usec as f64 / 1e6;
    let rss_unit = if cfg!(target_os = "macos") { 1.0 } else { 1024.0 };
    Ok(Figures {
        wall_seconds,
        cpu_seconds: seconds(usage.ru_utime) + seconds(usage.ru_stime),
        pause_ms: pauses.fold(0.0, |sum, pause| sum + pause),
        peak_rss_mb: usage.ru_maxrss as f64 * rss_unit / (1 << 20) as f64,
        steady_ns: errors
            .lines()
            .find_map(|it| it.strip_prefix("steady: ")?.strip_suffix(" ns")?.parse().ok()),
    })
}

fn wait_with_usage(child: Child) -> io::Result<(i32, libc::rusage)> {
    // SAFETY: the call only writes the two plain values that it is given.
    unsafe {
        let (mut status, mut usage) = (0, std::mem::zeroed());
        match libc::wait4(child.id() as libc::pid_t, &mut status, 0, &mut usage) {
            -1 => Err(io::Error::last_os_error()),
            _ => Ok((status, usage)),
        }
    }
}

pub fn count_instructions(folder: &Path, words: &[&str]) -> Result<u64> {
    let mut valgrind = Command::new("valgrind");
    valgrind
        .args(["--tool=cachegrind", "--cache-sim=no", "--cachegrind-out-file=counts"])
        .arg(tests::vm_binary());
    let output = valgrind.args(words).current_dir(folder).output().context("cannot run valgrind")?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let counts = std::fs::read_to_string(folder.join("counts"))?;
    Ok(counts
        .lines()
        .find_map(|line| line.strip_prefix("summary:"))
        .context("valgrind gave no total")?
        .trim()
        .parse()?)
}
