//! Sockets, all non-blocking. Addresses and the values of options are the bytes of Linux's own structures.

use std::os::fd::{FromRawFd, OwnedFd};
use std::sync::Once;

use gc::racy::SharedBytes;
use libc::{c_int, socklen_t};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use super::{Errno, File, Kind, Result, checked};

const MODES: c_int = libc::SOCK_NONBLOCK | libc::SOCK_CLOEXEC;

/// The most bytes that one call moves. A collection has to wait for the call, and any datagram is smaller.
const MOST_MOVED: usize = 256 << 10;

/// The options that a guest may use, by level. The values of some others hold addresses in this process.
#[rustfmt::skip]
const OPTIONS: [(c_int, &[c_int]); 4] = {
    use libc::*;
    [
        (SOL_SOCKET, &[SO_REUSEADDR, SO_ERROR, SO_BROADCAST, SO_SNDBUF, SO_RCVBUF, SO_KEEPALIVE, SO_OOBINLINE,
            SO_LINGER, SO_REUSEPORT, SO_INCOMING_NAPI_ID]),
        (IPPROTO_TCP, &[TCP_NODELAY, TCP_KEEPIDLE, TCP_KEEPINTVL, TCP_KEEPCNT, TCP_QUICKACK]),
        (IPPROTO_IP, &[IP_TOS, IP_MTU_DISCOVER, IP_MULTICAST_IF, IP_MULTICAST_TTL, IP_MULTICAST_LOOP,
            IP_MULTICAST_ALL, IP_ADD_MEMBERSHIP, IP_DROP_MEMBERSHIP, IP_ADD_SOURCE_MEMBERSHIP,
            IP_DROP_SOURCE_MEMBERSHIP, IP_BLOCK_SOURCE, IP_UNBLOCK_SOURCE]),
        (IPPROTO_IPV6, &[IPV6_V6ONLY, IPV6_TCLASS, IPV6_MTU_DISCOVER, IPV6_MULTICAST_IF, IPV6_MULTICAST_HOPS,
            IPV6_MULTICAST_LOOP, IPV6_MULTICAST_ALL, IPV6_ADD_MEMBERSHIP, IPV6_DROP_MEMBERSHIP,
            MCAST_JOIN_SOURCE_GROUP, MCAST_LEAVE_SOURCE_GROUP, MCAST_BLOCK_SOURCE, MCAST_UNBLOCK_SOURCE]),
    ]
};

/// Where the system may read or write the bytes, and how many there are. None of the calls here waits, so
/// they work on the heap itself. To the system a race is only changing data.
fn parts<T>(bytes: SharedBytes) -> (*mut T, socklen_t) {
    let start = if bytes.is_empty() { std::ptr::null() } else { bytes.atomics().as_ptr() };
    (start.cast_mut().cast(), bytes.len().min(MOST_MOVED) as socklen_t)
}

/// # Safety
/// `result` is from a call that opens a descriptor, or gives -1.
pub(super) unsafe fn opened(result: c_int, kind: Kind) -> Result<File> {
    checked(result)?;
    // SAFETY: the descriptor is new, so nothing else owns it.
    File::new(unsafe { OwnedFd::from_raw_fd(result) }, kind)
}

pub(crate) fn open(family: c_int, is_stream: bool) -> Result<File> {
    // The usual soft limit is 1,024, which is meant for programs that call `select`. HotSpot lifts it too.
    static LIFTED: Once = Once::new();
    LIFTED.call_once(|| {
        let most = getrlimit(Resource::Nofile).maximum;
        let _ = setrlimit(Resource::Nofile, Rlimit { current: most, maximum: most });
    });
    if ![libc::AF_UNIX, libc::AF_INET, libc::AF_INET6].contains(&family) {
        return Err(Errno::AFNOSUPPORT);
    }
    let kind = if is_stream { libc::SOCK_STREAM } else { libc::SOCK_DGRAM };
    // SAFETY: the call takes only numbers, and opens a descriptor.
    unsafe { opened(libc::socket(family, kind | MODES, 0), Kind::Socket) }
}

/// [`Socket::receive`] or [`Socket::send`].
pub(crate) type Transfer = fn(&Socket, SharedBytes, bool, SharedBytes) -> Result<usize>;

/// A file that was opened as a socket, and so is known not to block.
pub(crate) struct Socket(File);

impl Socket {
    pub(crate) fn of(file: File) -> Result<Socket> {
        (file.kind() == Kind::Socket).then_some(Socket(file)).ok_or(Errno::NOTSOCK)
    }

    pub(crate) fn bind(&self, address: SharedBytes) -> Result<usize> {
        let (address, size) = parts(address);
        // SAFETY: the system reads that many bytes.
        checked(unsafe { libc::bind(self.0.raw(), address, size) })
    }

    pub(crate) fn connect(&self, address: SharedBytes) -> Result<usize> {
        let (address, size) = parts(address);
        // SAFETY: the system reads that many bytes.
        checked(unsafe { libc::connect(self.0.raw(), address, size) })
    }

    pub(crate) fn listen(&self, backlog: c_int) -> Result<usize> {
        // SAFETY: the call takes only numbers.
        checked(unsafe { libc::listen(self.0.raw(), backlog) })
    }

    pub(crate) fn accept(&self, peer: SharedBytes) -> Result<File> {
        let (peer, mut size) = parts(peer);
        // SAFETY: the system writes at most that many bytes, and opens a descriptor.
        unsafe { opened(libc::accept4(self.0.raw(), peer, &mut size, MODES), Kind::Socket) }
    }

    pub(crate) fn address(&self, of_peer: bool, address: SharedBytes) -> Result<usize> {
        let ((address, mut size), get) =
            (parts(address), if of_peer { libc::getpeername } else { libc::getsockname });
        // SAFETY: the system writes at most that many bytes.
        checked(unsafe { get(self.0.raw(), address, &mut size) })
    }

    pub(crate) fn shut_down(&self, how: c_int) -> Result<usize> {
        // SAFETY: the call takes only numbers.
        checked(unsafe { libc::shutdown(self.0.raw(), how) })
    }

    /// Sets an option to `value`, or else reads it into that.
    pub(crate) fn option(&self, level: c_int, name: c_int, sets: bool, value: SharedBytes) -> Result<usize> {
        if !OPTIONS.iter().any(|(listed, names)| *listed == level && names.contains(&name)) {
            return Err(Errno::NOPROTOOPT);
        }
        let (value, mut size) = parts(value);
        // SAFETY: the system reads or writes at most that many bytes, and these options hold no pointers.
        checked(unsafe {
            match sets {
                true => libc::setsockopt(self.0.raw(), level, name, value, size),
                false => libc::getsockopt(self.0.raw(), level, name, value, &mut size),
            }
        })
    }

    /// `sender` may be empty.
    pub(crate) fn receive(&self, bytes: SharedBytes, is_urgent: bool, sender: SharedBytes) -> Result<usize> {
        let ((bytes, count), (sender, mut size)) = (parts(bytes), parts(sender));
        // SAFETY: the system writes at most so many bytes to each.
        checked(unsafe {
            libc::recvfrom(self.0.raw(), bytes, count as usize, flags(is_urgent), sender, &mut size)
        })
    }

    /// `receiver` may be empty.
    pub(crate) fn send(&self, bytes: SharedBytes, is_urgent: bool, receiver: SharedBytes) -> Result<usize> {
        let ((bytes, count), (receiver, size)) = (parts(bytes), parts(receiver));
        // SAFETY: the system reads at most so many bytes of each.
        checked(unsafe {
            libc::sendto(self.0.raw(), bytes, count as usize, flags(is_urgent), receiver, size)
        })
    }
}

fn flags(is_urgent: bool) -> c_int {
    libc::MSG_NOSIGNAL | if is_urgent { libc::MSG_OOB } else { 0 }
}
