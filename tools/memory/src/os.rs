//! The system calls that looking at a process needs.

use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fmt, fs, io};

use rustix::net::{self, AddressFamily, SocketAddrUnix, SocketType};
use rustix::process::{self, Signal};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Pid(pub u32);

impl Pid {
    pub fn path(self, name: &str) -> PathBuf {
        format!("/proc/{self}/{name}").into()
    }

    /// Empty when the process has gone or is another user's.
    pub(crate) fn read(self, name: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.path(name)).unwrap_or_default()).into_owned()
    }
}

impl fmt::Display for Pid {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

pub fn effective_user() -> u32 {
    process::geteuid().as_raw()
}

pub fn clock_ticks_per_second() -> u64 {
    rustix::param::clock_ticks_per_second()
}

pub fn send_quit(pid: Pid) -> io::Result<()> {
    let pid =
        i32::try_from(pid.0).ok().and_then(process::Pid::from_raw).ok_or(io::ErrorKind::InvalidInput)?;
    Ok(process::kill_process(pid, Signal::QUIT)?)
}

/// Unlike `UnixStream::connect`, does not wait for ever on a listener whose backlog is full.
pub fn connect(path: &Path, timeout: Duration) -> io::Result<UnixStream> {
    let stream = UnixStream::from(net::socket(AddressFamily::UNIX, SocketType::STREAM, None)?);
    stream.set_write_timeout(Some(timeout))?;
    net::connect(&stream, &SocketAddrUnix::new(path)?)?;
    Ok(stream)
}

/// The process that listens at the other end.
#[cfg(target_os = "linux")]
pub fn peer(stream: &UnixStream) -> io::Result<Pid> {
    Ok(Pid(net::sockopt::socket_peercred(stream)?.pid.as_raw_nonzero().get().unsigned_abs()))
}

#[cfg(not(target_os = "linux"))]
pub fn peer(_stream: &UnixStream) -> io::Result<Pid> {
    Err(io::ErrorKind::Unsupported.into())
}
