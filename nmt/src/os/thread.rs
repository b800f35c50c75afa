//! The tracker's own threads.

use std::{io, mem, ptr};

/// Starts a thread that takes none of the program's signals.
pub(crate) fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> io::Result<()> {
    super::loader::settle_in();
    // With a size given, Rust does not read the environment, whose lock a `fork` may have left held.
    let builder = std::thread::Builder::new().name(name.to_owned()).stack_size(2 << 20);
    with_signals_blocked(|| builder.spawn(work)).map(drop)
}

/// Runs `spawn` with signals blocked, so that a thread that it starts never takes one that is meant
/// for the program. Faults stay unblocked, as they go to the thread that caused them.
fn with_signals_blocked<R>(spawn: impl FnOnce() -> io::Result<R>) -> io::Result<R> {
    // SAFETY: zeroes are a valid signal set, and only this thread's mask changes, until it is restored.
    unsafe {
        let (mut blocked, mut before) = (mem::zeroed(), mem::zeroed());
        libc::sigfillset(&mut blocked);
        for fault in [libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGFPE] {
            libc::sigdelset(&mut blocked, fault);
        }
        libc::pthread_sigmask(libc::SIG_BLOCK, &blocked, &mut before);
        let result = spawn();
        libc::pthread_sigmask(libc::SIG_SETMASK, &before, ptr::null_mut());
        result
    }
}

/// Gives the calling thread a table of file descriptors of its own, if the kernel allows that.
///
/// A C program may close every descriptor, as daemons do, and then reuse the numbers. Afterwards it can
/// neither see nor close this thread's, and this thread holds none of the program's open.
#[cfg(all(feature = "malloc", target_os = "linux", target_env = "gnu"))]
pub(crate) fn use_private_descriptors() {
    // SAFETY: the flag makes the call close descriptors only in a new copy of the table, which belongs to
    // this thread alone. The three that are opened stand in for stdin, stdout and stderr.
    unsafe {
        if libc::syscall(libc::SYS_close_range, 0, u32::MAX, libc::CLOSE_RANGE_UNSHARE) == 0 {
            (0..3).for_each(|_| _ = libc::open(c"/dev/null".as_ptr(), libc::O_RDWR));
        }
    }
}
