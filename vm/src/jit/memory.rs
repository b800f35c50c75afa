//! The pages that hold machine code, and the system calls for them. None is ever writable and executable.
//!
//! Other threads run code in the very page that new code is added to, so its protection cannot be changed.
//! A new copy is prepared elsewhere, made executable, and moved over the old one in one system call.

use std::{io, ptr};

use gc::Bytes;
use nmt::{Mapping, Tag};

use super::abi::CodeOffset;

/// Calls within the cache hold 32-bit distances.
const SIZE_LIMIT: Bytes = Bytes::megabytes(1024);
const ALIGNMENT: usize = 32;

pub(super) struct ExecutableMemory {
    mapping: Mapping,
    used: usize,
}

impl ExecutableMemory {
    pub(super) fn capacity_for(wanted: Bytes) -> usize {
        wanted.min(SIZE_LIMIT).0.max(1).next_multiple_of(nmt::page_size())
    }

    pub(super) fn reserve(size: Bytes) -> io::Result<ExecutableMemory> {
        Ok(ExecutableMemory { mapping: Mapping::reserve(Self::capacity_for(size), Tag::CODE)?, used: 0 })
    }

    pub(super) fn address(&self, offset: CodeOffset) -> *mut u8 {
        self.mapping.as_ptr().wrapping_add(offset.0 as usize)
    }

    /// Where the next code will go.
    pub(super) fn top(&self) -> CodeOffset {
        CodeOffset(self.used as u32)
    }

    pub(super) fn append(&mut self, code: &[u8]) -> io::Result<()> {
        let (start, end, page) =
            (self.used, (self.used + code.len()).next_multiple_of(ALIGNMENT), nmt::page_size());
        if end > self.mapping.len() {
            return Err(io::ErrorKind::StorageFull.into());
        }
        let fresh = start.next_multiple_of(page)..end.next_multiple_of(page);
        if !fresh.is_empty() {
            self.mapping.commit(fresh.clone())?;
            // `perf` hears of executable memory when it is protected so, and not when it is moved.
            // SAFETY: the pages lie in this mapping, and nothing has been put in them.
            unsafe {
                libc::mprotect(
                    self.mapping.as_ptr().add(fresh.start).cast(),
                    fresh.len(),
                    libc::PROT_READ | libc::PROT_EXEC,
                )
            };
        }
        let first = start - start % page;
        self.replace(first, end, |pages| pages[start - first..][..code.len()].copy_from_slice(code))?;
        self.used = end;
        Ok(())
    }

    /// Lets `change` edit all the code. Each thread must be able to go on where it is.
    pub(super) fn rewrite(&mut self, change: impl FnOnce(&mut [u8])) -> io::Result<()> {
        self.replace(0, self.used, change)
    }

    /// Replaces one instruction, which must not cross the end of a page, with another of its length.
    pub(super) fn patch(&mut self, CodeOffset(start): CodeOffset, instruction: &[u8]) -> io::Result<()> {
        let (start, within) = (start as usize, start as usize % nmt::page_size());
        self.replace(start - within, start + 1, |page| {
            page[within..][..instruction.len()].copy_from_slice(instruction)
        })
    }

    /// Replaces the pages from `first`, which starts one, to the one that holds the byte before `end`.
    fn replace(&mut self, first: usize, end: usize, change: impl FnOnce(&mut [u8])) -> io::Result<()> {
        use libc::{
            MAP_ANONYMOUS, MAP_FAILED, MAP_PRIVATE, MREMAP_FIXED, MREMAP_MAYMOVE, PROT_EXEC, PROT_READ,
            PROT_WRITE,
        };
        let (size, target) =
            (end.next_multiple_of(nmt::page_size()) - first, self.address(CodeOffset(first as u32)));
        // SAFETY: this asks for new memory, and so disturbs none.
        let copy = unsafe {
            libc::mmap(ptr::null_mut(), size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
        };
        if copy == MAP_FAILED {
            return Err(io::Error::last_os_error());
        }
        // SAFETY: the copy is `size` zeroed bytes that nobody else knows of, and the code so far is readable.
        change(unsafe {
            copy.cast::<u8>().copy_from_nonoverlapping(target, size.min(self.used - first));
            std::slice::from_raw_parts_mut(copy.cast(), size)
        });
        // SAFETY: the pages that are replaced lie in this mapping, and hold nothing but what the copy holds
        // too. The kernel makes a thread that touches them meanwhile wait until the move is done.
        unsafe {
            if libc::mprotect(copy, size, PROT_READ | PROT_EXEC) == 0
                && libc::mremap(copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, target) != MAP_FAILED
            {
                return Ok(());
            }
            let error = io::Error::last_os_error();
            libc::munmap(copy, size);
            Err(error)
        }
    }
}
