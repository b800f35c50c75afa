//! Part of a file as memory.

use std::ptr::NonNull;

use nmt::{Tag, page_size, virtual_memory};
use rustix::mm::{self, Advice, MapFlags, MsyncFlags, ProtFlags};

use super::os::{Errno, File, Result};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum MapMode {
    ReadOnly,
    /// Writes reach the file.
    Shared,
    /// A page is copied when it is first written.
    Private,
}

/// Counted under the tag Mapped Files. Touching it can fault: see [`faults`](super::faults).
pub(crate) struct FileMapping(NonNull<[u8]>);

// SAFETY: it owns its pages, which any thread may unmap.
unsafe impl Send for FileMapping {}

impl FileMapping {
    /// `position` is a multiple of the page size.
    pub(super) fn new(file: &File, position: u64, size: usize, mode: MapMode) -> Result<FileMapping> {
        let access =
            if mode == MapMode::ReadOnly { ProtFlags::READ } else { ProtFlags::READ | ProtFlags::WRITE };
        let sharing = if mode == MapMode::Private { MapFlags::PRIVATE } else { MapFlags::SHARED };
        // SAFETY: the system chooses the place, so nothing that is in use is replaced.
        let start = unsafe { mm::mmap(std::ptr::null_mut(), size, access, sharing, file, position) }?;
        let mapping =
            FileMapping(NonNull::slice_from_raw_parts(NonNull::new(start.cast()).ok_or(Errno::NOMEM)?, size));
        virtual_memory::record_reserve(mapping.pages(), Tag::named("Mapped Files"));
        virtual_memory::record_commit(mapping.pages());
        Ok(mapping)
    }

    pub(super) fn bytes(&self) -> NonNull<[u8]> {
        self.0
    }

    fn pages(&self) -> std::ops::Range<usize> {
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

/// The whole pages that some bytes of a mapping lie in.
pub(crate) struct Pages {
    start: *mut u8,
    size: usize,
}

impl Pages {
    pub(super) fn around(bytes: NonNull<[u8]>) -> Pages {
        let before = bytes.addr().get() % page_size();
        Pages { start: bytes.as_ptr().cast::<u8>().wrapping_sub(before), size: before + bytes.len() }
    }

    /// Waits until what was written is on the file's device.
    pub(crate) fn force(&self) -> Result<()> {
        // SAFETY: it changes no memory.
        unsafe { mm::msync(self.start.cast(), self.size, MsyncFlags::SYNC) }
    }

    /// Has the system start to read them in.
    pub(crate) fn prefetch(&self) {
        // SAFETY: this advice changes no memory.
        _ = unsafe { mm::madvise(self.start.cast(), self.size, Advice::WillNeed) };
    }

    pub(crate) fn are_resident(&self) -> bool {
        let mut flags = [0u8; 1024];
        let step = flags.len() * page_size();
        (0..self.size).step_by(step).all(|offset| {
            let (start, size) = (self.start.wrapping_add(offset), step.min(self.size - offset));
            // SAFETY: it writes one byte for each page, and the step leaves room for them.
            let is_answered = unsafe { libc::mincore(start.cast(), size, flags.as_mut_ptr().cast()) } == 0;
            is_answered && flags[..size.div_ceil(page_size())].iter().all(|flag| flag & 1 == 1)
        })
    }
}
