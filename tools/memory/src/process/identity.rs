//! What a process is, judged from `/proc` without disturbing it.
//!
//! Files in `/tmp` outlive a killed process and pids are reused, so a file alone proves nothing. Every
//! fact here starts from the live process: its threads, its executable and what it has mapped.

use std::fmt;
use std::fs::{self, File};
use std::io::Read;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use super::counters::Counters;
use crate::os::{self, Pid, User};
use crate::report::look::Kind;
use crate::terminal::printable;

/// The most that HotSpot's `-XX:PerfDataMemorySize` allows.
const MAX_COUNTER_BYTES: u64 = 2 << 20;
const EXIT_POLL: Duration = Duration::from_millis(200);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    Running,
    Stopped,
    Gone,
}

#[derive(Clone, Debug)]
pub struct Process {
    pub pid: Pid,
    pub kind: Kind,
    /// It runs with `libnmt_preload.so`, which has a socket of its own.
    pub has_preload: bool,
    pub user: User,
    /// The main class, program file or executable.
    pub program: String,
    /// The program, then its arguments.
    pub command: String,
    /// The pid as the process sees it, which differs in a container.
    pub inner_pid: Pid,
    /// In clock ticks since boot. With the pid, it names one process for good.
    start_time: u64,
    counter_file: Option<PathBuf>,
}

impl Process {
    /// Every VM, service and JVM that this user may inspect, in order of pid.
    pub fn all() -> Result<Vec<Self>> {
        Self::all_that(Self::takes_commands)
    }

    /// Every process but this one that this user may inspect and that is `wanted`, in order of pid.
    pub fn all_that(wanted: impl Fn(&Self) -> bool) -> Result<Vec<Self>> {
        require_linux()?;
        let entries = fs::read_dir("/proc").context("cannot list /proc")?;
        let pids = entries.flatten().filter_map(|entry| entry.file_name().to_str()?.parse().ok());
        let user = os::effective_user();
        let mut processes: Vec<_> = pids
            .filter(|&pid| pid != std::process::id())
            .filter_map(|pid| Self::inspect(Pid(pid)))
            .filter(|process| wanted(process) && (user == 0 || user == process.user.id))
            .collect();
        processes.sort_by_key(|process| process.pid);
        Ok(processes)
    }

    pub fn with_pid(pid: Pid) -> Result<Self> {
        require_linux()?;
        Self::inspect(pid).with_context(|| format!("no process has pid {pid}"))
    }

    /// Looks again at a process that was still starting.
    pub fn refresh(&mut self) {
        let same = |now: &Self| now.start_time == self.start_time && now.takes_commands();
        if let Some(now) = Self::inspect(self.pid).filter(same) {
            *self = now;
        }
    }

    fn inspect(pid: Pid) -> Option<Self> {
        let (state, start_time) = state_and_start_time(pid)?;
        let status = pid.read("status");
        // A thread's id also opens in /proc, and names no socket.
        if state == State::Gone || field(&status, "Tgid")?.parse() != Ok(pid.0) {
            return None;
        }
        let inner_pid = field(&status, "NSpid").and_then(|pids| pids.split('\t').next_back()?.parse().ok());
        let inner_pid = inner_pid.map_or(pid, Pid);
        let maps = pid.read("maps");
        let effective = |name| field(&status, name)?.split('\t').nth(1)?.parse().ok();
        let threads = Vec::from_iter(thread_names(pid));
        let has_thread = |name: &str| threads.iter().any(|thread| thread == name);
        let mut process = Self {
            pid,
            kind: Kind::Unknown,
            has_preload: has_thread("nmt-preload"),
            user: User { id: effective("Uid")?, group: effective("Gid")? },
            program: String::new(),
            command: String::new(),
            inner_pid,
            start_time,
            counter_file: mapped_files(&maps)
                .map(|(_, path)| path)
                .find(|path| path.contains("/hsperfdata_") && path.ends_with(&format!("/{inner_pid}")))
                .map(|path| pid.path(&format!("root{path}"))),
        };
        let command_line = pid.read("cmdline");
        let mut arguments: Vec<_> = command_line.split_terminator('\0').collect();
        let counters = process.counters();
        let text = |name| counters.as_ref().and_then(|counters| counters.text(name));
        if text("vm.runtime.program").is_some() {
            process.kind = Kind::Vm;
        } else if arguments.get(1) == Some(&"run") && process.runs_the_vm_binary() {
            process.kind = Kind::Vm;
            arguments.drain(..2);
            arguments.sort_by_key(|argument| argument.starts_with('-'));
        } else if has_thread("nmt-attach") {
            process.kind = Kind::Service;
        } else if runs_libjvm(&maps) && (counters.is_some() || has_thread("VM Thread")) {
            process.kind = Kind::Jvm;
        } else if maps.is_empty() && has_thread("VM Thread") && has_thread("VM Periodic Tas") {
            // A JVM with file capabilities, or another user's, hides its maps but not its threads.
            process.kind = Kind::Jvm;
        }
        let published = text("vm.runtime.command").or(text("sun.rt.javaCommand"));
        let published = published.filter(|command| !command.is_empty());
        process.command = published.map_or_else(|| arguments.join(" "), str::to_owned);
        let first_word = published.and_then(|command| command.split(' ').next());
        let program = text("vm.runtime.program").or(first_word).or(arguments.first().copied());
        process.program = program.unwrap_or_default().to_owned();
        Some(process)
    }

    /// Finds a VM that is still starting, or that could not publish its counters.
    fn runs_the_vm_binary(&self) -> bool {
        let identity = |path: &Path| path.metadata().ok().map(|file| (file.dev(), file.ino()));
        identity(&self.pid.path("exe")).is_some_and(|file| Some(file) == identity("/proc/self/exe".as_ref()))
            || (self.pid.read("comm").trim_end() == "vm" && self.has_thread("nmt-attach"))
    }

    pub fn has_thread(&self, name: &str) -> bool {
        self.thread_names().any(|thread| thread == name)
    }

    /// As the kernel has them, cut to 15 bytes.
    pub fn thread_names(&self) -> impl Iterator<Item = String> + use<> {
        thread_names(self.pid)
    }

    pub fn thread_count(&self) -> usize {
        field(&self.pid.read("status"), "Threads").and_then(|count| count.parse().ok()).unwrap_or(0)
    }

    pub fn takes_commands(&self) -> bool {
        self.kind != Kind::Unknown || self.has_preload
    }

    /// The current values of the hsperfdata file that the process has mapped.
    pub fn counters(&self) -> Option<Counters> {
        let path = self.counter_file.as_ref().filter(|path| path.is_file())?;
        let mut bytes = Vec::new();
        File::open(path).ok()?.take(MAX_COUNTER_BYTES).read_to_end(&mut bytes).ok()?;
        Counters::parse(&bytes)
    }

    /// `Gone` also when another process has taken the pid.
    pub fn state(&self) -> State {
        match state_and_start_time(self.pid) {
            Some((state, start_time)) if start_time == self.start_time => state,
            _ => State::Gone,
        }
    }

    pub fn age(&self) -> Option<Duration> {
        let uptime: f64 = fs::read_to_string("/proc/uptime").ok()?.split(' ').next()?.parse().ok()?;
        let started = self.start_time as f64 / os::clock_ticks_per_second() as f64;
        Duration::try_from_secs_f64((uptime - started).max(0.0)).ok()
    }

    /// Sleeps, but not past the death of the process.
    pub fn exits_within(&self, time: Duration) -> bool {
        let deadline = Instant::now() + time;
        while self.state() != State::Gone {
            let Some(left) = deadline.checked_duration_since(Instant::now()) else { return false };
            thread::sleep(left.min(EXIT_POLL));
        }
        true
    }

    /// A size from `/proc/PID/status`, such as `VmRSS`.
    pub fn status_bytes(&self, name: &str) -> Option<u64> {
        let status = self.pid.read("status");
        Some(field(&status, name)?.strip_suffix(" kB")?.parse::<u64>().ok()? * 1024)
    }

    /// SIGQUIT ends a process that does not catch it.
    pub fn catches_quit(&self) -> bool {
        const QUIT: u64 = 1 << 2;
        let status = self.pid.read("status");
        field(&status, "SigCgt")
            .and_then(|mask| u64::from_str_radix(mask, 16).ok())
            .is_some_and(|mask| mask & QUIT != 0)
    }

    /// The process's own `/tmp`, which a container or systemd's `PrivateTmp` makes different from ours.
    pub fn temporary_folder(&self) -> PathBuf {
        Some(self.pid.path("root/tmp")).filter(|folder| folder.is_dir()).unwrap_or_else(|| "/tmp".into())
    }
}

/// A line of `jcmd -l`. The kind comes last, so that scripts find the pid and the name where they were.
impl fmt::Display for Process {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = match self.kind {
            Kind::Unknown if self.has_preload => "preload",
            Kind::Unknown => "process",
            kind => kind.name(),
        };
        write!(formatter, "{} {} [{kind}]", self.pid, printable(&self.command))
    }
}

fn require_linux() -> Result<()> {
    ensure!(cfg!(target_os = "linux"), "attaching to a process works on Linux only");
    Ok(())
}

fn thread_names(pid: Pid) -> impl Iterator<Item = String> {
    let tasks = fs::read_dir(pid.path("task")).into_iter().flatten().flatten();
    let names = tasks.filter_map(|task| fs::read(task.path().join("comm")).ok());
    names.map(|name| String::from_utf8_lossy(&name).trim_end().to_owned())
}

fn field<'a>(status: &'a str, name: &str) -> Option<&'a str> {
    status.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(':')).map(str::trim)
}

fn state_and_start_time(pid: Pid) -> Option<(State, u64)> {
    let stat = pid.read("stat");
    // The name before these fields may itself hold spaces and parentheses.
    let mut fields = stat.rsplit_once(')')?.1.split_whitespace();
    let state = match fields.next()? {
        "T" | "t" => State::Stopped,
        "Z" | "X" => State::Gone,
        _ => State::Running,
    };
    Some((state, fields.nth(18)?.parse().ok()?))
}

/// The permissions and path of each file mapping.
fn mapped_files(maps: &str) -> impl Iterator<Item = (&str, &str)> {
    maps.lines().filter_map(|line| Some((line.split(' ').nth(1)?, &line[line.find('/')?..])))
}

/// An upgrade of the JDK leaves running JVMs with a deleted library.
fn runs_libjvm(maps: &str) -> bool {
    mapped_files(maps).any(|(permissions, path)| {
        permissions.contains('x') && path.trim_end_matches(" (deleted)").ends_with("/libjvm.so")
    })
}
