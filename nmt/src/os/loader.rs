//! The dynamic loader.

use std::ffi::c_void;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicPtr};
use std::{mem, ptr};

pub(super) fn look_up(address: usize) -> Option<libc::Dl_info> {
    // SAFETY: zeroes are a valid `Dl_info`, and the address is only compared.
    unsafe {
        let mut info = mem::zeroed();
        (libc::dladdr(ptr::without_provenance(address), &mut info) != 0).then_some(info)
    }
}

/// glibc's `_dl_find_object`, which came with version 2.35, or null.
static FIND_OBJECT: AtomicPtr<c_void> = AtomicPtr::new(ptr::null_mut());

/// Does, once, all that needs the loader's lock, so that allocating never waits for it later.
///
/// If this crate is in a shared library, that can no longer be unloaded: threads and thread-exit hooks
/// run its code for as long as the process lives.
pub(crate) fn settle_in() {
    static DONE: AtomicBool = AtomicBool::new(false);
    if DONE.swap(true, Relaxed) || cfg!(target_feature = "crt-static") {
        return;
    }
    #[cfg(target_os = "linux")]
    // SAFETY: the call only reads a number that the kernel gave the process.
    let executable = look_up(unsafe { libc::getauxval(libc::AT_PHDR) } as usize).map(|it| it.dli_fbase);
    #[cfg(not(target_os = "linux"))]
    let executable = None;
    let library = look_up(settle_in as *const () as usize).filter(|own| Some(own.dli_fbase) != executable);
    // SAFETY: both names are C strings. With `RTLD_NOLOAD` nothing is loaded, so no constructor runs.
    unsafe {
        if let Some(library) = library {
            libc::dlopen(library.dli_fname, libc::RTLD_LAZY | libc::RTLD_NOLOAD | libc::RTLD_NODELETE);
        }
        FIND_OBJECT.store(libc::dlsym(libc::RTLD_DEFAULT, c"_dl_find_object".as_ptr()), Relaxed);
    }
}

/// The `.eh_frame_hdr` of the module that holds `address`, or null, found without a lock. `None` if the
/// C library cannot tell.
#[cfg(all(feature = "detail", target_os = "linux", target_arch = "x86_64"))]
pub(super) fn unwind_index(address: usize) -> Option<*const u8> {
    /// `struct dl_find_object`, whose fifth word is `dlfo_eh_frame`.
    type Found = [*const u8; 12];
    type FindObject = unsafe extern "C" fn(usize, &mut Found) -> std::ffi::c_int;
    let mut found: Found = [ptr::null(); _];
    // SAFETY: the pointer is null or is that function, which has this type and only fills in `found`.
    let status = unsafe {
        mem::transmute::<*mut c_void, Option<FindObject>>(FIND_OBJECT.load(Relaxed))?(address, &mut found)
    };
    Some(if status == 0 { found[4] } else { ptr::null() })
}
