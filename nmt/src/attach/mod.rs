//! HotSpot's attach socket, so that the JDK's `jcmd` works on this process.
//!
//! ```
//! let _listener = nmt::attach::listen()?; // `jcmd PID VM.native_memory` now works
//! let _flush = nmt::attach::register("Cache.flush", "Empty the cache", |_arguments| Ok("Flushed\n".into()));
//! # Ok::<(), std::io::Error>(())
//! ```
//!
//! The listener installs no signal handler, and makes one file: `/tmp/.java_pid<pid>`, which only
//! this user and root can use, and which it makes again if it is deleted.
//!
//! Do not point JDK 17's `jcmd` at a process that is not listening: it sends SIGQUIT, which kills a
//! program that has no handler.

mod commands;
#[cfg(all(feature = "malloc", target_os = "linux", target_env = "gnu"))]
#[doc(hidden)]
pub mod preload;
mod request;
mod server;
mod socket_file;

pub use commands::{Registration, register};
#[doc(hidden)]
pub use request::{Parsed, Request, parse_request};

use crate::base::lock::{self, Lock, Rank};
use crate::base::scope::as_service;
use crate::{alarm, os};
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::sync::Once;
use std::{io, process};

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
/// It also follows `NMT_REPORT_AT`; see [`report_at`](crate::report_at).
///
/// # Errors
/// If the socket cannot be made, or its path holds anything but the dead socket of an earlier process.
pub fn listen() -> io::Result<Listener> {
    static ALARM: Once = Once::new();
    lock::protect_from_fork();
    ALARM.call_once(|| as_service(|| alarm::start_from_environment(|| {})));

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

impl Socket {
    fn open(owner: u32) -> io::Result<Socket> {
        let path = socket_file::path(".java_pid");
        let start = || {
            let (stop, stopped) = UnixStream::pair()?;
            let listener = socket_file::publish(&path)?;
            let serve = move || as_service(|| server::serve(listener, Some(&stopped)));
            os::spawn("nmt-attach", serve).inspect_err(|_| socket_file::withdraw())?;
            Ok(Socket { owner, listeners: 1, stop })
        };
        start().map_err(|error: io::Error| {
            io::Error::new(error.kind(), format!("cannot listen on {}: {error}", path.display()))
        })
    }

    /// Does not wait for the thread, which may be in a command that waits for the caller.
    fn close(self) {
        if self.owner == process::id() {
            socket_file::withdraw();
            _ = self.stop.shutdown(Shutdown::Both);
        }
    }
}
