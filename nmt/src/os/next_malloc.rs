//! The allocator that the program would use without the interposer: the next one in the loader's order.

use super::loader::look_up;
use std::ffi::{CStr, c_int, c_void};
use std::mem;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

/// Its functions, each with the contract that C gives it.
#[derive(Clone, Copy)]
pub(crate) struct NextMalloc {
    pub malloc: extern "C" fn(usize) -> *mut u8,
    pub calloc: extern "C" fn(usize, usize) -> *mut u8,
    pub realloc: unsafe extern "C" fn(*mut u8, usize) -> *mut u8,
    pub free: unsafe extern "C" fn(*mut u8),
    pub posix_memalign: extern "C" fn(&mut *mut u8, usize, usize) -> c_int,
    pub malloc_usable_size: unsafe extern "C" fn(*mut u8) -> usize,
    pub pthread_getattr_np: unsafe extern "C" fn(usize, *mut c_void) -> c_int,
    pub is_glibc: bool,
    /// False for an allocator that has no `malloc_usable_size` of its own.
    pub can_measure: bool,
}

static NEXT: OnceLock<NextMalloc> = OnceLock::new();

impl NextMalloc {
    /// `None` only for a call that the loader makes while it looks the functions up. It copes with a refusal.
    #[inline(always)]
    pub fn get() -> Option<&'static NextMalloc> {
        NEXT.get().or_else(NextMalloc::find)
    }

    /// There is one thread at this point, since starting another takes memory.
    #[cold]
    fn find() -> Option<&'static NextMalloc> {
        static FINDING: AtomicBool = AtomicBool::new(false);
        /// # Safety
        /// `F` must be the type of the C function `name`.
        unsafe fn function<F>(name: &CStr) -> Option<F> {
            // SAFETY: the name is a C string, and the caller promises that what it names has this type.
            unsafe { libc::dlsym(libc::RTLD_NEXT, name.as_ptr()).as_ref().map(|it| mem::transmute_copy(&it)) }
        }
        if FINDING.swap(true, Relaxed) {
            return None;
        }
        // SAFETY: each field has the signature that the C library declares for the function of its name.
        let next = unsafe {
            let module = |name| look_up(function::<usize>(name)?).map(|module| module.dli_fbase);
            let allocator = module(c"malloc");
            NextMalloc {
                malloc: function(c"malloc")?,
                calloc: function(c"calloc")?,
                realloc: function(c"realloc")?,
                free: function(c"free")?,
                posix_memalign: function(c"posix_memalign")?,
                malloc_usable_size: function(c"malloc_usable_size")?,
                pthread_getattr_np: function(c"pthread_getattr_np")?,
                is_glibc: allocator == module(c"gnu_get_libc_version"),
                can_measure: allocator == module(c"malloc_usable_size"),
            }
        };
        Some(NEXT.get_or_init(|| next))
    }

    /// The bytes that can be used at `block`, in whole words. That may be more than were asked for.
    ///
    /// # Safety
    /// `block` must be a live block of this allocator, and `can_measure` must be true.
    #[inline(always)]
    pub unsafe fn usable_size(&self, block: *mut u8) -> usize {
        // SAFETY: the block is live, and each way of measuring is used only with the allocator that it suits.
        unsafe {
            if self.is_glibc { glibc_usable_size(block) } else { (self.malloc_usable_size)(block) & !7 }
        }
    }
}

/// glibc's `malloc_usable_size`, without the call. The word before a block is the size of its chunk, with
/// flags in the low bits. The block has all of that but one word, or two if it is mapped alone.
///
/// # Safety
/// `block` must be a live block of glibc's.
#[inline(always)]
pub(crate) unsafe fn glibc_usable_size(block: *mut u8) -> usize {
    const WORD: usize = size_of::<usize>();
    const FLAGS: usize = 7;
    const IS_MAPPED: usize = 2;
    // SAFETY: glibc puts that aligned word before every block. Another thread may change one of its flags
    // meanwhile, though never the size, so it is read atomically.
    let word = unsafe { AtomicUsize::from_ptr(block.cast::<usize>().sub(1)) }.load(Relaxed);
    if word & IS_MAPPED != 0 {
        std::hint::cold_path();
        return (word & !FLAGS) - 2 * WORD;
    }
    (word & !FLAGS) - WORD
}

pub(crate) fn set_errno(code: c_int) {
    // SAFETY: the C library returns the address of this thread's `errno`, which is always valid.
    unsafe { *libc::__errno_location() = code };
}

/// Runs `work` and leaves `errno` as it was, which C programs expect of `free` and of a `malloc` that succeeds.
#[inline(always)]
pub(crate) fn keeping_errno<R>(work: impl FnOnce() -> R) -> R {
    let before = std::io::Error::last_os_error().raw_os_error().unwrap_or(0);
    let result = work();
    set_errno(before);
    result
}
