//! The typed mapping: address space that is reserved, committed and released, and always reported.

use crate::{Tag, os, page_size, virtual_memory};
use std::fs::File;
use std::ops::Range;
use std::{io, ptr};

/// Reserved address space, counted under a tag and released on drop.
///
/// Ranges are byte offsets from the start, and must be multiples of [`page_size`]. A mapping hands
/// out only a raw pointer: whoever uses it must keep to the committed ranges.
///
/// ```
/// let page = nmt::page_size();
/// let heap = nmt::Mapping::reserve(64 * page, nmt::Tag::JAVA_HEAP)?;
/// heap.commit(0..page)?;
/// // SAFETY: the first page is committed.
/// unsafe { heap.as_ptr().write(7) };
/// heap.uncommit(0..page)?;
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Debug)]
pub struct Mapping {
    addresses: Range<usize>,
}

impl Mapping {
    /// Reserves `bytes`, rounded up to whole pages, none of them usable until it is committed.
    ///
    /// With [`Tag::THREAD_STACK`] all of it is usable at once, and reports show its resident pages
    /// as committed, as they do for a native stack.
    pub fn reserve(bytes: usize, tag: Tag) -> io::Result<Mapping> {
        let mapping = Mapping { addresses: os::reserve(bytes)? };
        virtual_memory::record_reserve(mapping.addresses.clone(), tag);
        if tag == Tag::THREAD_STACK {
            os::advise_small_pages(mapping.addresses.clone());
            mapping.commit(0..mapping.len())?;
        }
        Ok(mapping)
    }

    /// Maps the whole of `file`, which must be open for reading and writing, shared and committed.
    pub fn shared_file(file: &File, tag: Tag) -> io::Result<Mapping> {
        let addresses = os::map_shared(file)?;
        virtual_memory::reserve(addresses.clone(), tag, true);
        Ok(Mapping { addresses })
    }

    /// Makes `range` readable and writable. Pages that are already committed keep their contents.
    pub fn commit(&self, range: Range<usize>) -> io::Result<()> {
        let addresses = self.addresses_of(range)?;
        if !addresses.is_empty() {
            // SAFETY: `addresses_of` has checked that the pages lie within this mapping, which owns them.
            unsafe { os::commit(addresses.clone()) }?;
            virtual_memory::record_commit(addresses);
        }
        Ok(())
    }

    /// Gives the pages of `range` back to the system. Unless they are a file's, they read zero when
    /// committed again.
    pub fn uncommit(&self, range: Range<usize>) -> io::Result<()> {
        let addresses = self.addresses_of(range)?;
        if !addresses.is_empty() {
            // SAFETY: this mapping owns the pages, and has lent out no reference to them.
            unsafe { os::uncommit(addresses.clone()) }?;
            virtual_memory::record_uncommit(addresses);
        }
        Ok(())
    }

    /// Asks for transparent huge pages in `range`. This is only advice, and only Linux takes it.
    pub fn advise_huge_pages(&self, range: Range<usize>) {
        if let Ok(addresses) = self.addresses_of(range) {
            os::advise_huge_pages(addresses);
        }
    }

    /// Splits the reservation in two: this one keeps `..at`, and the result has the rest. Dropping
    /// either part releases it alone.
    pub fn split_off(&mut self, at: usize) -> io::Result<Mapping> {
        let tail = self.addresses_of(at..self.len())?;
        if at == 0 || tail.is_empty() {
            return Err(io::Error::new(
                io::ErrorKind::InvalidInput,
                "a split must leave pages on both sides",
            ));
        }
        virtual_memory::split(tail.start);
        self.addresses.end = tail.start;
        Ok(Mapping { addresses: tail })
    }

    /// Moves this reservation's reserved and committed bytes to another tag.
    pub fn set_tag(&self, tag: Tag) {
        virtual_memory::record_tag(self.addresses.clone(), tag);
    }

    /// The first byte.
    #[inline]
    pub fn as_ptr(&self) -> *mut u8 {
        ptr::with_exposed_provenance_mut(self.addresses.start)
    }

    /// The size in bytes.
    #[inline]
    #[allow(clippy::len_without_is_empty, reason = "a mapping is never empty")]
    pub fn len(&self) -> usize {
        self.addresses.len()
    }

    fn addresses_of(&self, Range { start, end }: Range<usize>) -> io::Result<Range<usize>> {
        if start <= end && end <= self.len() && (start | end).is_multiple_of(page_size()) {
            return Ok(self.addresses.start + start..self.addresses.start + end);
        }
        let message = format!("{start}..{end} is not whole pages of a mapping of {} bytes", self.len());
        Err(io::Error::new(io::ErrorKind::InvalidInput, message))
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // The ledger goes first: once the pages are unmapped, another thread may be given them.
        virtual_memory::record_release(self.addresses.clone());
        // SAFETY: this mapping owns the pages, and has lent out only raw pointers to them.
        unsafe { os::unmap(self.addresses.clone()) };
    }
}
