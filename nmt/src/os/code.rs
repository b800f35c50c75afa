//! What the loader and the system's unwinder know about code addresses.

use std::ffi::{CStr, OsStr, c_int, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::{mem, ptr};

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
        let entry = _Unwind_Find_FDE(address, &mut [0; 3]);
        let [length, distance] = (!entry.is_null()).then(|| entry.cast::<[u32; 2]>().read_unaligned())?;
        let offset = (distance as usize).checked_sub(4).filter(|_| length != u32::MAX)?;
        Some((std::slice::from_raw_parts(entry.sub(offset), offset + 4 + length as usize), offset))
    }
}

/// The executable or a shared library.
pub(crate) struct Module<'a> {
    pub path: &'a Path,
    /// On Linux, what the loader added to the file's addresses; elsewhere, where the file starts.
    pub bias: usize,
    pub is_executable: bool,
}

/// # Safety
/// `name` must be a C string that outlives the result.
unsafe fn path_of<'a>(name: *const libc::c_char) -> &'a Path {
    // SAFETY: the caller promises that the string ends in a NUL and lives as long as the result.
    Path::new(OsStr::from_bytes(unsafe { CStr::from_ptr(name) }.to_bytes()))
}

/// Passes the module that holds `address` to `read`.
#[cfg(target_os = "linux")]
pub(crate) fn with_module<R>(address: usize, read: impl FnOnce(Module<'_>) -> R) -> Option<R> {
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
        let mut loaded = segments.iter().filter(|segment| segment.p_type == libc::PT_LOAD);
        let found = loaded.any(|it| address.wrapping_sub(bias + it.p_vaddr as usize) < it.p_memsz as usize);
        if found {
            // This link still opens an executable that has been deleted or replaced.
            let is_executable = name.as_os_str().is_empty();
            let path = if is_executable { Path::new("/proc/self/exe") } else { name };
            result = read.take().map(|read| read(Module { path, bias, is_executable }));
        }
        found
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
    Some(read(Module { path, bias: info.dli_fbase.addr(), is_executable: info.dli_fbase == own.dli_fbase }))
}

fn look_up(address: usize) -> Option<libc::Dl_info> {
    // SAFETY: zeroes are a valid `Dl_info`, and the address is only compared.
    unsafe {
        let mut info = mem::zeroed();
        (libc::dladdr(ptr::without_provenance(address), &mut info) != 0).then_some(info)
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
    unsafe { super::drop_pages(start..start + file.len()) };
}
