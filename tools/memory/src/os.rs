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

/// The effective ids of a process.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct User {
    pub id: u32,
    pub group: u32,
}

/// Does `work` in `folder`, whose path it is given, with `user`'s ids if this is root and they differ.
///
/// JDK 8, and any JVM in a rootless container, takes only its own user for a client. Only a thread of
/// its own changes ids. The folder is opened first, since that user may have no right to look it up.
#[cfg(target_os = "linux")]
pub fn in_folder_as<T: Send>(
    folder: &Path,
    user: User,
    work: impl FnOnce(&Path) -> io::Result<T> + Send,
) -> io::Result<T> {
    use rustix::process::{Gid, Uid};
    use std::os::fd::AsRawFd;

    if effective_user() != 0 || (user.id, user.group) == (0, process::getegid().as_raw()) {
        return work(folder);
    }
    let folder = fs::File::open(folder)?;
    let as_user = || {
        // Root without the capability to change ids can still attach to most JVMs as itself.
        _ = rustix::thread::set_thread_res_gid(None, Gid::from_raw(user.group), None);
        _ = rustix::thread::set_thread_res_uid(None, Uid::from_raw(user.id), None);
        work(format!("/proc/thread-self/fd/{}", folder.as_raw_fd()).as_ref())
    };
    std::thread::scope(|scope| scope.spawn(as_user).join().expect("the work does not panic"))
}

#[cfg(not(target_os = "linux"))]
pub fn in_folder_as<T>(
    folder: &Path,
    _user: User,
    work: impl FnOnce(&Path) -> io::Result<T>,
) -> io::Result<T> {
    work(folder)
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
