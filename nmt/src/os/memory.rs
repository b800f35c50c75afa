//! Virtual memory.

use region::Protection;
use std::ffi::c_void;
use std::fs::File;
use std::ops::Range;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};
use std::{io, mem, ptr};

/// The size of a page of virtual memory, in bytes.
#[inline]
pub fn page_size() -> usize {
    region::page::size()
}

fn pointer(addresses: &Range<usize>) -> *mut c_void {
    ptr::with_exposed_provenance_mut(addresses.start)
}

fn io_error(error: region::Error) -> io::Error {
    match error {
        region::Error::SystemCall(error) => error,
        other => io::Error::new(io::ErrorKind::InvalidInput, other),
    }
}

/// Inaccessible pages, to be given back with [`unmap`].
pub(crate) fn reserve(bytes: usize) -> io::Result<Range<usize>> {
    let bytes = bytes.checked_next_multiple_of(page_size()).ok_or(io::ErrorKind::OutOfMemory)?;
    let pages = mem::ManuallyDrop::new(region::alloc(bytes, Protection::NONE).map_err(io_error)?);
    let start = pages.as_ptr::<u8>().expose_provenance();
    Ok(start..start + pages.len())
}

/// A file's pages, to be given back with [`unmap`].
pub(crate) fn map_shared(file: &File) -> io::Result<Range<usize>> {
    let map = memmap2::MmapRaw::map_raw(file)?;
    if map.len() == 0 {
        return Err(io::Error::new(io::ErrorKind::InvalidInput, "an empty file cannot be mapped"));
    }
    let map = mem::ManuallyDrop::new(map);
    let start = map.as_mut_ptr().expose_provenance();
    Ok(start..start + map.len().next_multiple_of(page_size()))
}

/// The start of usable pages that cost nothing until touched, to be given back with [`unmap`].
pub(crate) fn map_scratch(bytes: usize) -> io::Result<usize> {
    let mut map =
        mem::ManuallyDrop::new(memmap2::MmapOptions::new().len(bytes).no_reserve_swap().map_anon()?);
    Ok(map.as_mut_ptr().expose_provenance())
}

/// # Safety
/// The caller must own the pages.
pub(crate) unsafe fn commit(pages: Range<usize>) -> io::Result<()> {
    // SAFETY: making owned pages accessible invalidates nothing.
    unsafe { region::protect(pointer(&pages), pages.len(), Protection::READ_WRITE) }.map_err(io_error)
}

/// # Safety
/// The caller must own the pages, and nothing may refer to them.
pub(crate) unsafe fn uncommit(pages: Range<usize>) -> io::Result<()> {
    // SAFETY: the caller owns the pages and nothing refers to them, so losing their contents and
    // making them inaccessible breaks no reference.
    unsafe {
        if cfg!(target_os = "linux") {
            region::protect(pointer(&pages), pages.len(), Protection::NONE).map_err(io_error)?;
            return if drop_pages(pages) { Ok(()) } else { Err(io::Error::last_os_error()) };
        }
        // Only Linux promises zeroes after the advice.
        let flags = libc::MAP_FIXED | libc::MAP_PRIVATE | libc::MAP_ANON;
        let mapped = libc::mmap(pointer(&pages), pages.len(), libc::PROT_NONE, flags, -1, 0);
        if mapped == libc::MAP_FAILED { Err(io::Error::last_os_error()) } else { Ok(()) }
    }
}

/// Makes pages resident without changing them.
///
/// # Safety
/// The addresses must be writable.
pub(crate) unsafe fn touch(addresses: Range<usize>) {
    let page = page_size();
    let pages = addresses.start / page * page..addresses.end.next_multiple_of(page);
    // One call is faster than many faults, but only Linux 5.14 and later have it.
    #[cfg(target_os = "linux")]
    if pages.len() > 16 * page {
        // SAFETY: the advice changes no contents.
        if unsafe { libc::madvise(pointer(&pages), pages.len(), libc::MADV_POPULATE_WRITE) } == 0 {
            return;
        }
    }
    for address in
        pages.step_by(page).map(|start| start.max(addresses.start)).filter(|&it| it < addresses.end)
    {
        // SAFETY: the byte is writable. Replacing a zero by a zero, atomically, loses no other thread's store,
        // and a byte that is not zero is resident already.
        let byte = unsafe { AtomicU8::from_ptr(ptr::with_exposed_provenance_mut(address)) };
        _ = byte.compare_exchange(0, 0, Relaxed, Relaxed);
    }
}

/// Takes pages out of the resident set, and returns whether that worked.
///
/// # Safety
/// Their contents must be unneeded, or those of a file.
pub(crate) unsafe fn drop_pages(pages: Range<usize>) -> bool {
    // SAFETY: the pages stay mapped. They read back as zeroes, which the caller accepts, or as the
    // same bytes of their file.
    unsafe { libc::madvise(pointer(&pages), pages.len(), libc::MADV_DONTNEED) == 0 }
}

/// # Safety
/// The caller must own the pages, and nothing may refer to them.
pub(crate) unsafe fn unmap(pages: Range<usize>) {
    // SAFETY: the caller owns the pages and nothing refers to them, so no pointer is left dangling.
    unsafe { libc::munmap(pointer(&pages), pages.len()) };
}

#[allow(unused_variables, reason = "only Linux takes this advice")]
pub(crate) fn advise_huge_pages(pages: Range<usize>) {
    #[cfg(target_os = "linux")]
    // SAFETY: the advice changes no contents.
    unsafe {
        libc::madvise(pointer(&pages), pages.len(), libc::MADV_HUGEPAGE)
    };
}

/// Where the system uses huge pages unasked, one touch of a stack would make 2 MB resident.
#[allow(unused_variables, reason = "only Linux takes this advice")]
pub(crate) fn advise_small_pages(pages: Range<usize>) {
    #[cfg(target_os = "linux")]
    // SAFETY: the advice changes no contents.
    unsafe {
        libc::madvise(pointer(&pages), pages.len(), libc::MADV_NOHUGEPAGE)
    };
}

/// The parts of `addresses` that are in memory, ascending. The search goes downwards and ends at
/// the first unmapped page, which is where the main thread's stack has grown to.
pub(crate) fn resident_ranges(addresses: Range<usize>) -> Vec<Range<usize>> {
    let page = page_size();
    let bottom = addresses.start / page * page;
    let mut ranges: Vec<Range<usize>> = Vec::new();
    let mut states = [0u8; 4096];
    let (mut top, mut batch) = (addresses.end.next_multiple_of(page), states.len());
    while top > bottom && batch > 0 {
        let count = batch.min((top - bottom) / page);
        let pages = top - count * page..top;
        // SAFETY: `states` has a byte for each page, and the call only looks at page tables.
        if unsafe { libc::mincore(pointer(&pages), pages.len(), states.as_mut_ptr().cast()) } != 0 {
            batch = count / 2;
            continue;
        }
        for index in (0..count).rev().filter(|index| states[*index] & 1 == 1) {
            let start = pages.start + index * page;
            let part = start.max(addresses.start)..(start + page).min(addresses.end);
            match ranges.last_mut() {
                Some(above) if above.start == part.end => above.start = part.start,
                _ => ranges.push(part),
            }
        }
        top = pages.start;
    }
    ranges.reverse();
    ranges
}

/// Copies this process's memory. An address that another thread has just unmapped is only a failure.
#[cfg(target_os = "linux")]
pub(crate) fn read_own_memory(address: usize, buffer: &mut [u8]) -> Option<()> {
    let into = libc::iovec { iov_base: buffer.as_mut_ptr().cast(), iov_len: buffer.len() };
    let from = libc::iovec { iov_base: ptr::without_provenance_mut(address), iov_len: buffer.len() };
    // SAFETY: the kernel writes only into `buffer`, and itself checks the addresses that it reads.
    let copied = unsafe { libc::process_vm_readv(libc::getpid(), &into, 1, &from, 1, 0) };
    (usize::try_from(copied) == Ok(buffer.len())).then_some(())
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn read_own_memory(_address: usize, _buffer: &mut [u8]) -> Option<()> {
    None
}

/// Bytes in glibc's heaps, which leaves out the blocks that it maps one by one.
#[derive(Clone, Copy)]
pub(crate) struct HeapUse {
    pub in_use: u64,
    pub free: u64,
}

/// `None` unless the C library is glibc 2.33 or later.
pub(crate) fn heap_use() -> Option<HeapUse> {
    /// `struct mallinfo2`, whose eighth and ninth fields are `uordblks` and `fordblks`.
    #[repr(C)]
    struct MallocInfo([usize; 10]);
    // SAFETY: the function is looked up by name, so that older libraries still link, and has this type.
    let MallocInfo(fields) = unsafe {
        let function = libc::dlsym(libc::RTLD_DEFAULT, c"mallinfo2".as_ptr());
        mem::transmute::<*mut c_void, Option<extern "C" fn() -> MallocInfo>>(function)?()
    };
    Some(HeapUse { in_use: fields[7] as u64, free: fields[8] as u64 })
}
