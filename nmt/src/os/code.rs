//! What the loader and the system's unwinder know about code addresses.

use super::loader::look_up;
#[cfg(target_os = "linux")]
use super::memory::page_size;
use std::ffi::{CStr, OsStr, c_int, c_void};
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
#[cfg(target_os = "linux")]
use std::ptr;

// The standard library links the unwinder for panics.
unsafe extern "C" {
    fn _Unwind_Backtrace(
        visit: extern "C" fn(*mut c_void, *mut c_void) -> c_int,
        argument: *mut c_void,
    ) -> c_int;
    fn _Unwind_GetIP(context: *mut c_void) -> usize;
    #[cfg(all(target_os = "linux", target_arch = "x86_64"))]
    fn _Unwind_Find_FDE(address: usize, bases: *mut [usize; 3]) -> *const u8;
}

/// Calls `visit` with each return address, innermost first, until it returns false.
pub(crate) fn backtrace(mut visit: &mut dyn FnMut(usize) -> bool) {
    extern "C" fn on_frame(context: *mut c_void, visit: *mut c_void) -> c_int {
        const CONTINUE: c_int = 0;
        const STOP: c_int = 5;
        // SAFETY: the context is the unwinder's own. `visit` points to the local of that name in
        // `backtrace`, which is waiting for the unwinder to return.
        let (address, visit) =
            unsafe { (_Unwind_GetIP(context), &mut *visit.cast::<&mut dyn FnMut(usize) -> bool>()) };
        if address != 0 && visit(address) { CONTINUE } else { STOP }
    }
    // SAFETY: the callback gets a pointer to `visit`, of the type that it expects, and only during this call.
    unsafe { _Unwind_Backtrace(on_frame, (&raw mut visit).cast()) };
}

/// The part of `.eh_frame` from the common entry (CIE) for `address` to the end of its own entry
/// (FDE), and the offset of the latter. `address` must be in a function that is running.
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
pub(crate) fn frame_description(address: usize) -> Option<(&'static [u8], usize)> {
    // SAFETY: an entry opens with its length and the distance from that second field back to its
    // common entry, in the same section. A module stays loaded while its code is running.
    unsafe {
        let entry = search_unwind_index(address).unwrap_or_else(|| _Unwind_Find_FDE(address, &mut [0; 3]));
        let [length, distance] = (!entry.is_null()).then(|| entry.cast::<[u32; 2]>().read_unaligned())?;
        let offset = (distance as usize).checked_sub(4).filter(|_| length != u32::MAX)?;
        Some((std::slice::from_raw_parts(entry.sub(offset), offset + 4 + length as usize), offset))
    }
}

/// The entry that may describe `address`, or null, from the sorted index in its module's `.eh_frame_hdr`.
/// `None` if the C library or the index does not allow this search.
///
/// The system's unwinder can do the same, but holds a lock while it calls `malloc`, and so would wait
/// for itself if that call were sampled.
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
fn search_unwind_index(address: usize) -> Option<*const u8> {
    /// Version 1, a 32-bit pointer and count, and then pairs of 32-bit offsets: what every linker writes.
    const USUAL_FORM: [u8; 4] = [1, 0x1B, 0x03, 0x3B];
    let index = super::loader::unwind_index(address)?;
    if index.is_null() {
        return Some(index);
    }
    // SAFETY: the module is loaded, since its code is running. An index opens with its form. In the usual
    // one, its count is at byte 8 and that many pairs, aligned as the index is, start at byte 12.
    let pairs: &[[i32; 2]] = unsafe {
        (index.cast::<[u8; 4]>().read() == USUAL_FORM).then(|| {
            std::slice::from_raw_parts(index.add(12).cast(), index.add(8).cast::<u32>().read() as usize)
        })?
    };
    let at = |offset: i32| index.wrapping_offset(offset as isize);
    let earlier = &pairs[..pairs.partition_point(|[function, _]| at(*function).addr() <= address)];
    Some(earlier.last().map_or(ptr::null(), |[_, entry]| at(*entry)))
}

/// The executable or a shared library.
#[derive(Default)]
pub(crate) struct Module<'a> {
    pub path: &'a OsStr,
    /// On Linux, what the loader added to the file's addresses; elsewhere, where the file starts.
    pub bias: usize,
    pub is_executable: bool,
    /// The pages of its code, and where in the file they start.
    pub code: Range<usize>,
    pub code_offset: usize,
    pub build_id: &'a [u8],
}

/// # Safety
/// `name` must be a C string that outlives the result.
unsafe fn path_of<'a>(name: *const libc::c_char) -> &'a OsStr {
    // SAFETY: the caller promises that the string ends in a NUL and lives as long as the result.
    OsStr::from_bytes(unsafe { CStr::from_ptr(name) }.to_bytes())
}

/// Passes the module that holds `address` to `read`.
#[cfg(target_os = "linux")]
pub(crate) fn with_module<R>(address: usize, read: impl FnOnce(Module<'_>) -> R) -> Option<R> {
    #[cfg(target_pointer_width = "64")]
    type Segment = libc::Elf64_Phdr;
    #[cfg(target_pointer_width = "32")]
    type Segment = libc::Elf32_Phdr;
    type Visitor<'a> = &'a mut dyn FnMut(&libc::dl_phdr_info) -> bool;
    extern "C" fn on_module(info: *mut libc::dl_phdr_info, _: usize, visit: *mut c_void) -> c_int {
        // SAFETY: the loader's description is valid during this call. `visit` points to the local of
        // that name in `with_module`, which is waiting for the loader to return.
        c_int::from(unsafe { (*visit.cast::<Visitor<'_>>())(&*info) })
    }
    let (mut read, mut result) = (Some(read), None);
    let mut visit: Visitor<'_> = &mut |info| {
        // SAFETY: the loader keeps the headers and the name alive during the visit.
        let (segments, name) = unsafe {
            (std::slice::from_raw_parts(info.dlpi_phdr, info.dlpi_phnum.into()), path_of(info.dlpi_name))
        };
        let bias = info.dlpi_addr as usize;
        let addresses = |it: &&Segment| bias + it.p_vaddr as usize..bias + (it.p_vaddr + it.p_memsz) as usize;
        let of_type = |wanted| segments.iter().filter(move |segment| segment.p_type == wanted);
        let Some(segment) = of_type(libc::PT_LOAD).find(|it| addresses(it).contains(&address)) else {
            return false;
        };
        let notes = of_type(libc::PT_NOTE).map(|it| addresses(&it)).map(|notes| {
            // SAFETY: notes lie in a readable segment, which the loader keeps mapped during the visit.
            unsafe {
                std::slice::from_raw_parts(ptr::with_exposed_provenance::<u8>(notes.start), notes.len())
            }
        });
        let (Range { start, end }, page) = (addresses(&segment), page_size());
        let module = Module {
            // This link still opens an executable that has been deleted or replaced.
            path: if name.is_empty() { OsStr::new("/proc/self/exe") } else { name },
            bias,
            is_executable: name.is_empty(),
            code: start / page * page..end.next_multiple_of(page),
            code_offset: segment.p_offset as usize / page * page,
            build_id: notes.into_iter().find_map(build_id).unwrap_or_default(),
        };
        result = read.take().map(|read| read(module));
        true
    };
    // SAFETY: the callback gets a pointer to `visit`, of the type that it expects, and only during this call.
    unsafe { libc::dl_iterate_phdr(Some(on_module), (&raw mut visit).cast()) };
    result
}

/// Passes the module that holds `address` to `read`.
#[cfg(not(target_os = "linux"))]
pub(crate) fn with_module<R>(address: usize, read: impl FnOnce(Module<'_>) -> R) -> Option<R> {
    let (info, own) = (look_up(address)?, look_up(backtrace as *const () as usize)?);
    // SAFETY: the loader's strings live as long as the module.
    let path = unsafe { path_of(info.dli_fname) };
    Some(read(Module {
        path,
        bias: info.dli_fbase.addr(),
        is_executable: info.dli_fbase == own.dli_fbase,
        ..Module::default()
    }))
}

/// The build id among ELF notes. A note is three words (the lengths of its name and of its contents, and
/// its type), then the name and the contents, each padded to whole words.
#[cfg(target_os = "linux")]
pub(crate) fn build_id(mut notes: &[u8]) -> Option<&[u8]> {
    const BUILD_ID: usize = 3;
    loop {
        let (head, rest) = notes.split_first_chunk::<12>()?;
        let [name_len, len, kind] =
            [0, 1, 2].map(|word| u32::from_ne_bytes(head.as_chunks().0[word]) as usize);
        let (name, rest) = rest.split_at_checked(name_len.next_multiple_of(4))?;
        if kind == BUILD_ID && name == b"GNU\0" {
            return rest.get(..len);
        }
        notes = rest.get(len.next_multiple_of(4)..)?;
    }
}

/// Passes the name and start of the exported function that holds `address` to `read`.
pub(crate) fn with_exported_symbol<R>(address: usize, read: impl FnOnce(&str, usize) -> R) -> Option<R> {
    let info = look_up(address).filter(|info| !info.dli_sname.is_null())?;
    // SAFETY: the loader's strings live as long as the module.
    Some(read(unsafe { CStr::from_ptr(info.dli_sname) }.to_str().ok()?, info.dli_saddr.addr()))
}

/// Maps the file of a module, read-only.
#[cfg(target_os = "linux")]
pub(crate) fn map_code(file: &std::fs::File) -> Option<memmap2::Mmap> {
    // SAFETY: the process already relies on the file of its running code not being rewritten.
    unsafe { memmap2::Mmap::map(file) }.ok()
}

/// Takes a mapped file out of the resident set. It is paged in again when read.
#[cfg(target_os = "linux")]
pub(crate) fn evict(file: &memmap2::Mmap) {
    let start = file.as_ptr().expose_provenance();
    // SAFETY: the pages are those of a file, and unchanged.
    unsafe { super::memory::drop_pages(start..start + file.len()) };
}
