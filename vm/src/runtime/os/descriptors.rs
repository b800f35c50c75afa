//! The descriptors that a guest has open, and waiting on one in a way that closing it ends.

use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::sync::Arc;

use parking_lot::Mutex;
use rustix::io::{Errno, Result, retry_on_intr};
use rustix::process::{Resource, getrlimit};

use super::checked;

pub(crate) const READABLE: i16 = libc::POLLIN;
pub(crate) const WRITABLE: i16 = libc::POLLOUT;

const STANDARD_COUNT: usize = 3;
/// The highest descriptors are the VM's, so that it can still write recordings and dumps, and answer `jcmd`.
const RESERVED_COUNT: u64 = 16;

/// A guest's file numbers. They are not the host's, so it can reach only what it opened itself.
pub(crate) struct Files(Mutex<Table>);

struct Table {
    files: Vec<Option<File>>,
    /// No number below this is free, but for the standard streams', which are never given out.
    search_from: usize,
}

impl Default for Files {
    fn default() -> Files {
        let standard = [rustix::stdio::stdin(), rustix::stdio::stdout(), rustix::stdio::stderr()];
        let files = standard.map(|stream| Some(File::over(Handle::Standard(stream), Kind::Device))).into();
        Files(Mutex::new(Table { files, search_from: STANDARD_COUNT }))
    }
}

impl Files {
    /// Gives the lowest free number that is not a standard stream's.
    pub(crate) fn add(&self, file: File) -> usize {
        let Table { files, search_from } = &mut *self.0.lock();
        let free = (*search_from..files.len()).find(|&number| files[number].is_none());
        let number = free.unwrap_or_else(|| {
            files.push(None);
            files.len() - 1
        });
        files[number] = Some(file);
        *search_from = number + 1;
        number
    }

    pub(crate) fn get(&self, number: i32) -> Result<File> {
        self.0.lock().files.get(number as usize).and_then(Option::clone).ok_or(Errno::BADF)
    }

    pub(crate) fn remove(&self, number: i32) -> Result<File> {
        let Table { files, search_from } = &mut *self.0.lock();
        let file = files.get_mut(number as usize).and_then(Option::take).ok_or(Errno::BADF)?;
        *search_from = (number as usize).clamp(STANDARD_COUNT, *search_from);
        Ok(file)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    /// A file or directory, which waits for nobody.
    Stored,
    /// A standard stream or a terminal. Other processes share its mode, so it is left blocking.
    Device,
    /// This and the rest are non-blocking.
    Pipe,
    Socket,
    /// A set of watched files, or the counter that wakes one.
    Selector,
}

/// Shared, so that a file that one thread closes stays open until another's call on it is over.
#[derive(Clone)]
pub(crate) struct File(Arc<Descriptor>);

struct Descriptor {
    handle: Handle,
    kind: Kind,
    waits: Mutex<Waits>,
}

#[derive(Clone)]
enum Handle {
    /// The host goes on using it after the guest has closed it.
    Standard(BorrowedFd<'static>),
    Opened(Arc<OwnedFd>),
}

#[derive(Default)]
struct Waits {
    are_ended: bool,
    /// How many threads are waiting, and how many of them to write.
    threads: u32,
    writers: u32,
    /// A pipe that they watch too, and that is rung by closing its end for writing. A socket needs none, since
    /// shutting it down wakes them.
    bell: Option<(Arc<std::io::PipeReader>, std::io::PipeWriter)>,
}

impl AsFd for File {
    fn as_fd(&self) -> BorrowedFd<'_> {
        match &self.0.handle {
            Handle::Standard(stream) => *stream,
            Handle::Opened(file) => file.as_fd(),
        }
    }
}

/// The system gives out the lowest free descriptor, so a guest that gets a reserved one has used all others.
pub(super) fn refuse_reserved(opened: BorrowedFd) -> Result<()> {
    let limit = getrlimit(Resource::Nofile).current.unwrap_or(u64::MAX);
    if (opened.as_raw_fd() as u64) < limit - RESERVED_COUNT.min(limit / 4) {
        Ok(())
    } else {
        Err(Errno::MFILE)
    }
}

impl File {
    pub(super) fn new(opened: OwnedFd, kind: Kind) -> Result<File> {
        refuse_reserved(opened.as_fd())?;
        if kind == Kind::Pipe {
            rustix::io::ioctl_fionbio(&opened, true)?;
        }
        Ok(File::over(Handle::Opened(Arc::new(opened)), kind))
    }

    fn over(handle: Handle, kind: Kind) -> File {
        File(Arc::new(Descriptor { handle, kind, waits: Mutex::default() }))
    }

    /// The same open file, to be closed on its own.
    pub(crate) fn duplicate(&self) -> File {
        File::over(self.0.handle.clone(), self.kind())
    }

    pub(crate) fn kind(&self) -> Kind {
        self.0.kind
    }

    pub(crate) fn raw(&self) -> libc::c_int {
        self.as_fd().as_raw_fd()
    }

    /// As the built-in `file_await`.
    pub(crate) fn wait(&self, events: i16, millis: i32) -> Result<i16> {
        if millis == 0 {
            return self.poll(events, None, 0);
        }
        let as_writer = u32::from(events & WRITABLE != 0);
        let mut waits = self.0.waits.lock();
        if waits.are_ended {
            return Err(Errno::BADF);
        }
        if waits.bell.is_none() && self.kind() != Kind::Socket {
            // With no descriptors left, a wait that closing cannot end is better than none.
            waits.bell = std::io::pipe().ok().map(|(heard, rung)| (Arc::new(heard), rung));
        }
        let bell = waits.bell.as_ref().map(|(heard, _)| Arc::clone(heard));
        (waits.threads, waits.writers) = (waits.threads + 1, waits.writers + as_writer);
        drop(waits);

        let found = self.poll(events, bell.as_deref().map(AsFd::as_fd), millis);

        let mut waits = self.0.waits.lock();
        (waits.threads, waits.writers) = (waits.threads - 1, waits.writers - as_writer);
        if waits.threads == 0 {
            waits.bell = None;
        }
        if waits.are_ended { Err(Errno::BADF) } else { found }
    }

    fn poll(&self, events: i16, bell: Option<BorrowedFd>, millis: i32) -> Result<i16> {
        let watched = [(self.raw(), events), (bell.map_or(-1, |bell| bell.as_raw_fd()), READABLE)];
        let mut watched = watched.map(|(fd, events)| libc::pollfd { fd, events, revents: 0 });
        // SAFETY: the array has two entries.
        retry_on_intr(|| checked(unsafe { libc::poll(watched.as_mut_ptr(), 2, millis) }))?;
        Ok(watched[0].revents)
    }

    /// Repeats `attempt` for as long as it gives `AGAIN`, waiting for `event` in between.
    pub(crate) fn when_ready<R>(&self, event: i16, mut attempt: impl FnMut() -> Result<R>) -> Result<R> {
        loop {
            match attempt() {
                Err(Errno::AGAIN) => self.wait(event, -1)?,
                result => return result,
            };
        }
    }

    /// Makes every wait on this fail, now and later.
    pub(crate) fn end_waits(&self) {
        let mut waits = self.0.waits.lock();
        waits.are_ended = true;
        waits.bell = None;
        if self.kind() == Kind::Socket && waits.threads > 0 {
            // The peer notices only the second, which could come before a reset that the program asked for.
            let how = if waits.writers == 0 { libc::SHUT_RD } else { libc::SHUT_RDWR };
            // SAFETY: the call takes only numbers.
            unsafe { libc::shutdown(self.raw(), how) };
        }
    }
}
