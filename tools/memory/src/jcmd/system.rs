//! The system calls that attaching needs.

use std::io;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::time::Duration;

use rustix::net::{self, AddressFamily, SocketAddrUnix, SocketType};
use rustix::process::{self, Signal};

use super::process::Pid;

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
