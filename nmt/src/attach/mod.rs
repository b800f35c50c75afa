//! HotSpot's attach socket, so that the JDK's `jcmd` works on this process.
//!
//! ```
//! let _listener = nmt::attach::listen()?; // `jcmd PID VM.native_memory` now works
//! let _flush = nmt::attach::register("Cache.flush", "Empty the cache", |_arguments| Ok("Flushed\n".into()));
//! # Ok::<(), std::io::Error>(())
//! ```
//!
//! The listener installs no signal handler, and makes one file: `/tmp/.java_pid<pid>`, which only
//! this user and root can use. Do not point JDK 17's `jcmd` at a process that is not listening: it
//! sends SIGQUIT, which kills a program that has no handler.

mod commands;
mod request;
mod server;

pub use commands::{Registration, register};
#[doc(hidden)]
pub use request::{Parsed, Request, parse_request};

use crate::base::lock::{self, Lock, Rank};
use crate::base::scope::as_service;
use crate::os::{self, Credentials};
use std::fs::{self, Permissions};
use std::io::{self, ErrorKind};
use std::net::Shutdown;
use std::os::unix::fs::{FileTypeExt, PermissionsExt, lchown};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::process;
use std::sync::Once;

/// The socket, while any [`Listener`] is alive.
static SOCKET: Lock<Option<Socket>> = Lock::new(Rank::Socket, None);

struct Socket {
    /// The process that made it. A forked child inherits this value, but not the socket.
    owner: u32,
    listeners: usize,
    /// Shutting this down ends the server's thread.
    stop: UnixStream,
}

/// Keeps the socket open. Dropping the last one, or leaving the process through `exit`, removes it.
#[derive(Debug)]
#[must_use = "the socket is removed when this is dropped"]
pub struct Listener {
    owner: u32,
}

/// Answers diagnostic commands on a thread named `nmt-attach`, until the result is dropped. A
/// second call shares the first one's socket.
///
/// # Errors
/// If the socket cannot be made, or its path holds anything but the dead socket of an earlier process.
pub fn listen() -> io::Result<Listener> {
    static CLEANUP: Once = Once::new();
    extern "C" fn on_exit() {
        SOCKET.lock().take().into_iter().for_each(Socket::close);
    }
    lock::protect_from_fork();
    CLEANUP.call_once(|| os::at_exit(on_exit));

    let owner = process::id();
    let mut socket = SOCKET.lock();
    match socket.as_mut().filter(|socket| socket.owner == owner) {
        Some(socket) => socket.listeners += 1,
        None => *socket = Some(as_service(|| Socket::open(owner))?),
    }
    Ok(Listener { owner })
}

impl Drop for Listener {
    fn drop(&mut self) {
        let is_last = |socket: &mut Socket| {
            socket.listeners -= usize::from(socket.owner == self.owner);
            socket.listeners == 0
        };
        SOCKET.lock().take_if(is_last).into_iter().for_each(Socket::close);
    }
}

fn socket_path(pid: u32) -> PathBuf {
    // HotSpot's tools ignore TMPDIR on Linux, and use the user's own directory on macOS.
    let directory = if cfg!(target_os = "linux") { "/tmp".into() } else { std::env::temp_dir() };
    directory.join(format!(".java_pid{pid}"))
}

impl Socket {
    fn open(owner: u32) -> io::Result<Socket> {
        let path = socket_path(owner);
        let start = || {
            let (stop, stopped) = UnixStream::pair()?;
            let listener = bind(&path)?;
            let serve = move || as_service(|| server::serve(&listener, &stopped));
            let spawned = os::with_signals_blocked(|| {
                std::thread::Builder::new().name("nmt-attach".into()).spawn(serve)
            });
            spawned.inspect_err(|_| _ = fs::remove_file(&path))?;
            Ok(Socket { owner, listeners: 1, stop })
        };
        start().map_err(|error: io::Error| {
            io::Error::new(error.kind(), format!("cannot listen on {}: {error}", path.display()))
        })
    }

    /// Does not wait for the thread, which may be in a command that waits for the caller.
    fn close(self) {
        if self.owner == process::id() {
            _ = as_service(|| fs::remove_file(socket_path(self.owner)));
            _ = self.stop.shutdown(Shutdown::Both);
        }
    }
}

/// The socket appears at `path` only once it is private and listening, since clients refuse it otherwise.
fn bind(path: &Path) -> io::Result<UnixListener> {
    let draft = path.with_added_extension("tmp");
    remove_if_stale(path)?;
    remove_if_stale(&draft)?;
    let listener = UnixListener::bind(&draft)?;
    let publish = || {
        listener.set_nonblocking(true)?;
        fs::set_permissions(&draft, Permissions::from_mode(0o600))?;
        lchown(&draft, None, Some(Credentials::own().group))?;
        fs::rename(&draft, path)
    };
    publish().inspect_err(|_| _ = fs::remove_file(&draft))?;
    Ok(listener)
}

fn remove_if_stale(path: &Path) -> io::Result<()> {
    match fs::symlink_metadata(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        Err(error) => Err(error),
        Ok(file) if !file.file_type().is_socket() => {
            Err(io::Error::new(ErrorKind::AlreadyExists, "another file is in the way"))
        }
        Ok(_) if UnixStream::connect(path).is_ok() => {
            Err(io::Error::new(ErrorKind::AddrInUse, "something else listens there"))
        }
        Ok(_) => fs::remove_file(path),
    }
}
