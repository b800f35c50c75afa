//! Sets of watched files, which are Linux's `epoll`, and of watched directories, which are its `inotify`.

use std::mem::MaybeUninit;

use libc::{c_int, epoll_event};
use rustix::fs::inotify;

use super::sockets::opened;
use super::{File, Kind, Result, checked};

/// The most events that one wait gives. The rest stay for the next.
pub(crate) const MOST: usize = 256;

pub(crate) fn open_set() -> Result<File> {
    // SAFETY: the call takes only a number, and opens a descriptor.
    unsafe { opened(libc::epoll_create1(libc::EPOLL_CLOEXEC), Kind::Selector) }
}

pub(crate) fn open_counter() -> Result<File> {
    // SAFETY: the call takes only numbers, and opens a descriptor.
    unsafe { opened(libc::eventfd(0, libc::EFD_CLOEXEC | libc::EFD_NONBLOCK), Kind::Selector) }
}

/// The file's events will come with `number`.
pub(crate) fn watch(set: &File, change: c_int, file: &File, number: i32, events: i32) -> Result<usize> {
    let mut event = epoll_event { events: events as u32, u64: number as u64 };
    // SAFETY: the system reads the one event.
    checked(unsafe { libc::epoll_ctl(set.raw(), change, file.raw(), &mut event) })
}

/// Gives the events of each ready file, and its number.
pub(crate) fn wait<'r>(
    set: &File,
    room: &'r mut [MaybeUninit<epoll_event>],
    millis: i32,
) -> Result<impl ExactSizeIterator<Item = [u32; 2]> + use<'r>> {
    // SAFETY: the system fills at most as many entries as there are, and says how many.
    let found = unsafe {
        let count =
            checked(libc::epoll_wait(set.raw(), room.as_mut_ptr().cast(), room.len() as c_int, millis))?;
        room[..count].assume_init_ref()
    };
    Ok(found.iter().map(|event| [event.events, event.u64 as u32]))
}

pub(crate) fn open_watcher() -> Result<File> {
    File::new(inotify::init(inotify::CreateFlags::CLOEXEC)?, Kind::Pipe)
}

pub(crate) fn add_watch(watcher: &File, path: &str, mask: i32) -> Result<usize> {
    inotify::add_watch(watcher, path, inotify::WatchFlags::from_bits_truncate(mask as u32))
        .map(|it| it as usize)
}

pub(crate) fn remove_watch(watcher: &File, watch: i32) -> Result<()> {
    inotify::remove_watch(watcher, watch)
}
