//! What the attach listener needs beyond the standard library.

use std::os::fd::{AsRawFd, BorrowedFd};
use std::os::unix::net::UnixStream;
use std::time::Duration;

/// A user and a group.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Credentials {
    pub user: u32,
    pub group: u32,
}

impl Credentials {
    pub fn own() -> Credentials {
        // SAFETY: these calls have no arguments and cannot fail.
        unsafe { Credentials { user: libc::geteuid(), group: libc::getegid() } }
    }

    #[cfg(target_os = "linux")]
    pub fn of_peer(stream: &UnixStream) -> Option<Credentials> {
        let mut peer = libc::ucred { pid: 0, uid: 0, gid: 0 };
        let mut size = size_of_val(&peer) as libc::socklen_t;
        // SAFETY: the option is written to a local of the stated size.
        let status = unsafe {
            libc::getsockopt(
                stream.as_raw_fd(),
                libc::SOL_SOCKET,
                libc::SO_PEERCRED,
                (&raw mut peer).cast(),
                &mut size,
            )
        };
        (status == 0).then_some(Credentials { user: peer.uid, group: peer.gid })
    }

    #[cfg(not(target_os = "linux"))]
    pub fn of_peer(stream: &UnixStream) -> Option<Credentials> {
        let (mut user, mut group) = (0, 0);
        // SAFETY: the results are written to locals.
        (unsafe { libc::getpeereid(stream.as_raw_fd(), &mut user, &mut group) } == 0)
            .then_some(Credentials { user, group })
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Interest {
    Read,
    Write,
}

/// Waits until one of `sockets` is ready or closed, and says which are.
pub(crate) fn poll<'a>(
    sockets: impl Iterator<Item = (BorrowedFd<'a>, Interest)>,
    timeout: Duration,
) -> Vec<bool> {
    let entry = |(socket, interest): (BorrowedFd<'_>, Interest)| libc::pollfd {
        fd: socket.as_raw_fd(),
        events: if matches!(interest, Interest::Read) { libc::POLLIN } else { libc::POLLOUT },
        revents: 0,
    };
    let mut entries: Vec<_> = sockets.map(entry).collect();
    // SAFETY: the pointer and the count are those of one vector, which `poll` may write to.
    unsafe { libc::poll(entries.as_mut_ptr(), entries.len() as _, timeout.as_millis() as _) };
    entries.iter().map(|entry| entry.revents != 0).collect()
}
