//! Threads, the environment, stderr and `fork`.

use std::ffi::{CStr, c_void};
use std::io::{Cursor, Write};
use std::ops::Range;
use std::{fmt, ptr};

/// Writes a line to stderr without allocating and without Rust's lock on it, which the allocating
/// thread or one that waits for it may hold.
pub(crate) fn log(line: fmt::Arguments<'_>) {
    let mut buffer = [0; 1024];
    let mut text = Cursor::new(&mut buffer[..1023]);
    _ = text.write_fmt(line);
    let len = text.position() as usize;
    buffer[len] = b'\n';
    // SAFETY: `write` reads `len + 1` bytes, and `len` is at most 1023 of the buffer's 1024.
    unsafe { libc::write(libc::STDERR_FILENO, buffer.as_ptr().cast(), len + 1) };
}

/// Passes an environment variable to `read`, without allocating. An empty one counts as unset.
pub(crate) fn with_variable<R>(name: &CStr, read: impl FnOnce(Option<&[u8]>) -> R) -> R {
    // SAFETY: `getenv` returns null or a C string. That stays valid unless the environment changes, and
    // Rust makes `set_var` unsafe because it must not run beside a reader such as this.
    let value = unsafe { libc::getenv(name.as_ptr()).as_ref().map(|value| CStr::from_ptr(value).to_bytes()) };
    read(value.filter(|value| !value.is_empty()))
}

/// Runs `before` ahead of every `fork`, and `after` once it is done, in both processes.
pub(crate) fn around_fork(before: extern "C" fn(), after: extern "C" fn()) {
    // SAFETY: the C library only keeps the functions to call later, and they are safe to call.
    unsafe { libc::pthread_atfork(Some(before), Some(after), Some(after)) };
}

/// Runs `callback` in the child of every `fork`, after the callbacks that were added before it.
pub(crate) fn in_forked_child(callback: extern "C" fn()) {
    // SAFETY: the C library only keeps the function to call later, and it is safe to call.
    unsafe { libc::pthread_atfork(None, None, Some(callback)) };
}

pub(crate) fn at_exit(callback: extern "C" fn()) {
    // SAFETY: the C library only keeps the function to call later, and it is safe to call.
    unsafe { libc::atexit(callback) };
}

/// A number that differs from call to call and from process to process. It is no secret.
pub(crate) fn random_seed() -> u64 {
    let time = std::time::SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
    time.as_nanos() as u64 ^ (Thread::current().id() as u64).rotate_left(24) ^ u64::from(std::process::id())
}

/// A function that runs when a thread ends.
pub(crate) struct ExitHook(libc::pthread_key_t);

impl ExitHook {
    pub fn new(on_exit: extern "C" fn(*mut c_void)) -> Option<ExitHook> {
        let mut key = 0;
        // SAFETY: the key is written to a local, and the destructor is a safe function.
        (unsafe { libc::pthread_key_create(&mut key, Some(on_exit)) } == 0).then_some(ExitHook(key))
    }

    /// Makes it run for the calling thread.
    pub fn arm(&self) -> Option<()> {
        // SAFETY: the key is valid, and its value is never used as a pointer.
        (unsafe { libc::pthread_setspecific(self.0, ptr::dangling()) } == 0).then_some(())
    }
}

#[cfg(target_os = "linux")]
pub(crate) fn is_main_thread() -> bool {
    // SAFETY: the call has no arguments and cannot fail.
    unsafe { libc::syscall(libc::SYS_gettid) as u32 == std::process::id() }
}

#[cfg(target_os = "macos")]
pub(crate) fn is_main_thread() -> bool {
    // SAFETY: the call has no arguments and cannot fail.
    unsafe { libc::pthread_main_np() == 1 }
}

#[derive(Clone, Copy)]
pub(crate) struct Thread(usize);

impl Thread {
    pub fn current() -> Thread {
        // SAFETY: the call has no arguments and cannot fail.
        Thread(unsafe { libc::pthread_self() } as usize)
    }

    /// Not zero, unlike that of any other live thread, and the same in the child of a `fork`.
    pub fn id(self) -> usize {
        self.0
    }

    /// The thread's stack without its guard pages, or an empty range if that is unknown.
    ///
    /// # Safety
    /// The thread must not have ended.
    #[cfg(target_os = "linux")]
    pub unsafe fn stack(self) -> Range<usize> {
        /// Under `ulimit -s unlimited` the main stack is said to reach down to the next mapping.
        const LARGEST: u64 = 1 << 32;
        let mut attributes = std::mem::MaybeUninit::uninit();
        let (mut start, mut size) = (ptr::null_mut(), 0);
        // SAFETY: the thread is alive, and the attributes are used only once they are filled in.
        unsafe {
            if libc::pthread_getattr_np(self.0 as libc::pthread_t, attributes.as_mut_ptr()) == 0 {
                libc::pthread_attr_getstack(attributes.as_ptr(), &mut start, &mut size);
                libc::pthread_attr_destroy(attributes.as_mut_ptr());
            }
        }
        let end = start.addr() + size;
        end - (size as u64).min(LARGEST) as usize..end
    }

    /// The thread's stack.
    ///
    /// # Safety
    /// The thread must not have ended.
    #[cfg(target_os = "macos")]
    pub unsafe fn stack(self) -> Range<usize> {
        // SAFETY: the caller promises that the thread is alive, so its descriptor can be read.
        let (end, size) = unsafe {
            (libc::pthread_get_stackaddr_np(self.0).addr(), libc::pthread_get_stacksize_np(self.0))
        };
        end - size..end
    }
}
