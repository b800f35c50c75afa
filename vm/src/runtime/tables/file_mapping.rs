//! Part of a file as memory.

use std::ops::Range;
use std::ptr::NonNull;

use nmt::{Tag, page_size, virtual_memory};
use rustix::mm::{self, Advice, MapFlags, ProtFlags};

use super::budget::{Held, Leave};
use crate::runtime::os::{Errno, File, Result};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum MapMode {
    ReadOnly,
    /// Writes reach the file.
    Shared,
    /// A page is copied when it is first written.
    Private,
}

impl MapMode {
    /// Whether a page that is written stays in memory, with no device to go to.
    pub(in crate::runtime) fn takes_memory(self, _file: &File) -> bool {
        #[cfg(target_os = "linux")]
        if self == MapMode::Shared {
            return rustix::fs::fstatfs(_file).is_ok_and(|system| system.f_type == libc::TMPFS_MAGIC);
        }
        self == MapMode::Private
    }
}

/// Counted under the tag Mapped Files. Touching it can fault: see `runtime/faults`.
pub(crate) struct FileMapping(NonNull<[u8]>, Option<(Leave, Held)>);

// SAFETY: it owns its pages, which any thread may unmap.
unsafe impl Send for FileMapping {}
// SAFETY: sharing it lends out only raw pointers.
unsafe impl Sync for FileMapping {}

impl FileMapping {
    /// `position` is a multiple of the page size.
    pub(in crate::runtime) fn new(
        file: &File,
        position: u64,
        size: usize,
        mode: MapMode,
    ) -> Result<FileMapping> {
        let access =
            if mode == MapMode::ReadOnly { ProtFlags::READ } else { ProtFlags::READ | ProtFlags::WRITE };
        let sharing = if mode == MapMode::Private { MapFlags::PRIVATE } else { MapFlags::SHARED };
        // SAFETY: the system chooses the place, so nothing that is in use is replaced.
        let start = unsafe { mm::mmap(std::ptr::null_mut(), size, access, sharing, file, position) }?;
        let mapping = FileMapping(
            NonNull::slice_from_raw_parts(NonNull::new(start.cast()).ok_or(Errno::NOMEM)?, size),
            None,
        );
        virtual_memory::record_reserve(mapping.pages(), Tag::named("Mapped Files"));
        virtual_memory::record_commit(mapping.pages());
        Ok(mapping)
    }

    /// Has a budget count all of it from now on, since a write cannot ask.
    pub(in crate::runtime) fn charge(&mut self, mode: MapMode, leave: Leave, held: Held) {
        // Private copies are measured, so unless they are made now they would count twice.
        #[cfg(target_os = "linux")]
        let copy = || {
            // SAFETY: the advice changes no contents, and fails where a touch would fault.
            unsafe { mm::madvise(self.0.as_ptr().cast(), self.0.len(), Advice::LinuxPopulateWrite) }.is_ok()
        };
        #[cfg(not(target_os = "linux"))]
        let copy = || false;
        self.1 = Some((if mode == MapMode::Private && copy() { Leave::default() } else { leave }, held));
    }

    pub(in crate::runtime) fn bytes(&self) -> NonNull<[u8]> {
        self.0
    }

    fn pages(&self) -> Range<usize> {
        self.0.addr().get()..(self.0.addr().get() + self.0.len()).next_multiple_of(page_size())
    }
}

impl Drop for FileMapping {
    fn drop(&mut self) {
        virtual_memory::record_release(self.pages());
        // SAFETY: it owns the pages, and has lent out only raw pointers to them.
        _ = unsafe { mm::munmap(self.0.as_ptr().cast(), self.0.len()) };
    }
}
