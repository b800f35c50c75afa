//! The typed mapping: address space that is reserved, committed and released.

use crate::{Tag, page_size};
use std::{fs::File, io, mem, ops::Range};

/// Reserved address space, released on drop. Ranges are page-aligned byte offsets.
#[derive(Debug)]
pub struct Mapping {
    base: usize,
    len: usize,
}

impl Mapping {
    /// Reserves `bytes`, rounded up to whole pages. A `THREAD_STACK` mapping is committed whole at once.
    pub fn reserve(bytes: usize, tag: Tag) -> io::Result<Mapping> {
        let mut space = region::alloc(bytes, region::Protection::NONE).map_err(io::Error::other)?;
        let mapping = Mapping { base: space.as_mut_ptr::<u8>() as usize, len: space.len() };
        mem::forget(space);
        if tag == Tag::THREAD_STACK {
            mapping.commit(0..mapping.len)?;
        }
        Ok(mapping)
    }

    /// Maps the whole of `file`, shared, readable and writable.
    pub fn shared_file(file: &File, _tag: Tag) -> io::Result<Mapping> {
        let map = mem::ManuallyDrop::new(memmap2::MmapRaw::map_raw(file)?);
        Ok(Mapping { base: map.as_mut_ptr() as usize, len: map.len().next_multiple_of(page_size()) })
    }

    /// Makes `range` readable and writable.
    pub fn commit(&self, range: Range<usize>) -> io::Result<()> {
        self.protect(&range, region::Protection::READ_WRITE)
    }

    /// Gives the pages of `range` back. They read zero when committed again.
    pub fn uncommit(&self, range: Range<usize>) -> io::Result<()> {
        self.protect(&range, region::Protection::NONE)?;
        // SAFETY: the range lies in this mapping.
        unsafe { libc::madvise(self.as_ptr().add(range.start).cast(), range.len(), libc::MADV_DONTNEED) };
        Ok(())
    }

    /// Asks for huge pages in `range`, where the system has them.
    pub fn advise_huge_pages(&self, range: Range<usize>) {
        assert!(range.end <= self.len);
        #[cfg(target_os = "linux")]
        // SAFETY: the advice changes no contents.
        unsafe {
            libc::madvise(self.as_ptr().wrapping_add(range.start).cast(), range.len(), libc::MADV_HUGEPAGE)
        };
    }

    /// The first byte.
    pub fn as_ptr(&self) -> *mut u8 {
        self.base as *mut u8
    }

    /// The size in bytes, never zero.
    #[allow(clippy::len_without_is_empty)]
    pub fn len(&self) -> usize {
        self.len
    }

    fn protect(&self, range: &Range<usize>, protection: region::Protection) -> io::Result<()> {
        let aligned = |offset: usize| offset.is_multiple_of(page_size());
        if range.start > range.end || range.end > self.len || !aligned(range.start) || !aligned(range.end) {
            return Err(io::Error::new(io::ErrorKind::InvalidInput, "not whole pages of this mapping"));
        }
        if range.is_empty() {
            return Ok(());
        }
        // SAFETY: the range lies in this mapping, which hands out raw pointers only.
        unsafe { region::protect(self.as_ptr().add(range.start), range.len(), protection) }
            .map_err(io::Error::other)
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: this value owns the pages.
        unsafe { libc::munmap(self.as_ptr().cast(), self.len) };
    }
}
