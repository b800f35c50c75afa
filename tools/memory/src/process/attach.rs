//! The client's side of HotSpot's attach protocol, version 1, which every JDK since 6 answers.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use humantime::format_duration;

use super::identity::{Process, State};
use crate::os;
use crate::report::look::Kind;

/// HotSpot drops a longer version 1 argument without a reply.
const MAX_JVM_COMMAND_BYTES: usize = 1024;
const MAX_REPLY_BYTES: usize = 1 << 30;
const POLL: Duration = Duration::from_millis(10);
const READ_POLL: Duration = Duration::from_millis(200);

#[derive(Clone, Copy, Debug)]
pub struct Patience {
    /// For the socket to appear, and for a stopped process to continue.
    connect: Duration,
    /// For a running process to send more of its reply. A heap dump is silent for long.
    reply: Duration,
}

impl Patience {
    pub fn uniform(limit: Duration) -> Self {
        Self { connect: limit, reply: limit }
    }
}

impl Default for Patience {
    fn default() -> Self {
        Self { connect: Duration::from_secs(10), reply: Duration::from_secs(120) }
    }
}

pub struct Reply {
    pub succeeded: bool,
    pub text: Vec<u8>,
}

/// Which of a process's sockets a command goes to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Socket {
    Runtime,
    Preload,
}

impl Socket {
    /// The preload answers for a process that has no other listener, and for any about its samples.
    pub fn taking(command: &str, process: &Process) -> Self {
        let is_about_samples = |word: &str| word.starts_with("profile") || word.starts_with("sample=");
        let is_preloads = process.kind == Kind::Unknown
            || (command.starts_with("VM.native_memory ") && command.split(' ').any(is_about_samples));
        if process.has_preload && is_preloads { Self::Preload } else { Self::Runtime }
    }

    fn file_name(self, process: &Process) -> String {
        format!(".{}_pid{}", if self == Self::Preload { "nmt" } else { "java" }, process.inner_pid)
    }
}

/// A process that is asked again and again, if it answers at all.
pub struct Line {
    pub process: Process,
    patience: Patience,
    is_open: bool,
}

impl Line {
    pub fn new(process: Process, patience: Patience) -> Self {
        Self { process, patience, is_open: false }
    }

    /// Finds out whether the process's runtime answers.
    pub fn open(&mut self) -> Result<()> {
        ensure!(self.process.state() != State::Stopped, "process {} is stopped", self.process.pid);
        send(&self.process, Socket::Runtime, "help", Patience::uniform(self.patience.connect))?;
        self.is_open = true;
        Ok(())
    }

    pub fn is_open(&self) -> bool {
        self.is_open
    }

    /// Looks again at a process that was still starting, and may have become a runtime since.
    pub fn refresh(&mut self) {
        let kind = self.process.kind;
        self.process.refresh();
        if kind != self.process.kind {
            _ = self.open();
        }
    }

    pub fn send(&self, command: &str) -> Result<Reply> {
        send(&self.process, Socket::taking(command, &self.process), command, self.patience)
    }

    /// The reply to a command that the process may not have.
    pub fn ask(&self, command: &str) -> Option<String> {
        let reply = self.is_open.then(|| self.send(command))?.ok().filter(|reply| reply.succeeded)?;
        Some(String::from_utf8_lossy(&reply.text).into_owned())
    }
}

pub fn send(process: &Process, socket: Socket, command: &str, patience: Patience) -> Result<Reply> {
    let pid = process.pid;
    ensure!(
        process.kind != Kind::Jvm || command.len() <= MAX_JVM_COMMAND_BYTES,
        "the command has {} bytes, and a JVM takes at most {MAX_JVM_COMMAND_BYTES}",
        command.len()
    );
    let mut stream = connect(process, socket, patience.connect)?;
    // The cause becomes text: a broken pipe here is a failure, unlike one on stdout.
    if let Err(error) = stream.write_all(format!("1\0jcmd\0{command}\0\0\0").as_bytes()) {
        bail!("process {pid} did not take the command: {error}");
    }
    let mut text = receive(process, &mut stream, patience)?;
    ensure!(!text.is_empty(), "process {pid} closed the connection without a reply");
    let status_end = text.iter().position(|&byte| byte == b'\n').map_or(text.len(), |newline| newline + 1);
    let status =
        str::from_utf8(&text[..status_end]).ok().and_then(|status| status.trim().parse::<i32>().ok());
    let status =
        status.with_context(|| format!("the reply of process {pid} does not start with a status"))?;
    text.drain(..status_end);
    ensure!(status == 0 || !text.is_empty(), "process {pid} refused the command with status {status}");
    Ok(Reply { succeeded: status == 0, text })
}

fn connect(process: &Process, socket: Socket, limit: Duration) -> Result<UnixStream> {
    let pid = process.pid;
    let user = os::effective_user();
    ensure!(
        user == 0 || user == process.user.id,
        "process {pid} belongs to user {}; run this as that user or as root",
        process.user.id
    );
    let (folder, name) = (process.temporary_folder(), socket.file_name(process));
    let started = Instant::now();
    let mut trigger = None;
    loop {
        let state = process.state();
        match state {
            State::Gone => bail!("process {pid} has exited"),
            // A command or a signal sent now would take effect long after we had given up.
            State::Stopped if process.takes_commands() => {}
            _ => {
                match os::in_folder_as(&folder, process.user, |folder| {
                    os::connect(&folder.join(&name), limit)
                }) {
                    Ok(stream) => {
                        let peer = os::peer(&stream).context("cannot tell who listens on the socket")?;
                        ensure!(peer == pid, "the attach socket of process {pid} is held by process {peer}");
                        return Ok(stream);
                    }
                    // Refusal means a leftover of an earlier process with this pid.
                    Err(error)
                        if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::ConnectionRefused) => {}
                    Err(error) if is_timeout(&error) => return Err(timed_out(process, limit)),
                    Err(error) => bail!("cannot connect to {}: {error}", folder.join(&name).display()),
                }
                match process.kind {
                    _ if socket == Socket::Preload => {}
                    Kind::Unknown => bail!(
                        "process {pid} is not a VM, a HotSpot JVM or a service that called nmt::attach::listen"
                    ),
                    Kind::Jvm if trigger.is_none() => trigger = Trigger::pull(process)?,
                    _ => {}
                }
            }
        }
        if started.elapsed() >= limit {
            ensure!(
                state == State::Stopped,
                "timed out after {}: process {pid} has no attach socket at /tmp/{name}",
                format_duration(limit)
            );
            return Err(timed_out(process, limit));
        }
        thread::sleep(POLL);
    }
}

fn receive(process: &Process, stream: &mut UnixStream, patience: Patience) -> Result<Vec<u8>> {
    stream.set_read_timeout(Some(READ_POLL.min(patience.reply)))?;
    let mut reply = Vec::new();
    let mut buffer = vec![0; 64 << 10];
    let mut last_heard = Instant::now();
    loop {
        match stream.read(&mut buffer) {
            Ok(0) => return Ok(reply),
            Ok(count) => {
                reply.extend_from_slice(&buffer[..count]);
                ensure!(reply.len() <= MAX_REPLY_BYTES, "the reply of process {} is over 1 GB", process.pid);
                last_heard = Instant::now();
            }
            Err(error) if is_timeout(&error) || error.kind() == ErrorKind::Interrupted => {
                let limit = if process.state() == State::Running { patience.reply } else { patience.connect };
                if last_heard.elapsed() >= limit {
                    return Err(timed_out(process, limit));
                }
            }
            Err(error) => bail!("process {} broke off its reply: {error}", process.pid),
        }
    }
}

fn is_timeout(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut)
}

fn timed_out(process: &Process, limit: Duration) -> anyhow::Error {
    let pid = process.pid;
    let cause = match process.state() {
        State::Stopped => format!("is stopped; `kill -CONT {pid}` continues it"),
        _ => "did not answer; --timeout sets a longer wait".to_owned(),
    };
    anyhow::anyhow!("timed out after {}: process {pid} {cause}", format_duration(limit))
}

/// The file that makes a JVM take SIGQUIT as a request to listen, and not for a thread dump.
struct Trigger {
    /// `None` when another client made the file, and will remove it.
    created: Option<PathBuf>,
}

impl Trigger {
    /// Signals the JVM, or returns `None` if it is too early in its start for that.
    fn pull(jvm: &Process) -> Result<Option<Self>> {
        let pid = jvm.pid;
        let counters = jvm.counters();
        let capabilities = counters.as_ref().and_then(|counters| counters.text("sun.rt.jvmCapabilities"));
        ensure!(
            !capabilities.is_some_and(|flags| flags.starts_with('0')),
            "JVM {pid} runs with -XX:+DisableAttachMechanism"
        );
        // Early builds of JDK 8 name no threads at all.
        let dispatches_signals = jvm.has_thread("Signal Dispatch") || !jvm.has_thread("VM Thread");
        let started = counters.is_none_or(|counters| counters.number("sun.rt.createVmEndTime") > Some(0));
        if !(started && dispatches_signals && jvm.catches_quit()) {
            return Ok(None);
        }
        let name = format!(".attach_pid{}", jvm.inner_pid);
        let trigger = Self::create(jvm, &jvm.temporary_folder(), &name)
            .or_else(|_| Self::create(jvm, &pid.path("cwd"), &name))
            .with_context(|| format!("cannot create {name} in /tmp or the working folder of JVM {pid}"))?;
        // The pid may have changed hands since the process was identified.
        if jvm.state() != State::Running {
            return Ok(None);
        }
        os::send_quit(pid).with_context(|| format!("cannot signal JVM {pid}"))?;
        Ok(Some(trigger))
    }

    fn create(jvm: &Process, folder: &Path, name: &str) -> io::Result<Self> {
        let path = folder.join(name);
        match os::in_folder_as(folder, jvm.user, |folder| File::create_new(folder.join(name))) {
            Ok(_) => Ok(Self { created: Some(path) }),
            Err(error) if error.kind() == ErrorKind::AlreadyExists && path.exists() => {
                Ok(Self { created: None })
            }
            Err(error) => Err(error),
        }
    }
}

impl Drop for Trigger {
    fn drop(&mut self) {
        if let Some(path) = &self.created {
            let _ = fs::remove_file(path);
        }
    }
}
