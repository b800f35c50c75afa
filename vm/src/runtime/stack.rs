//! The stacks that virtual threads take turns on, and switching between native stacks.
//!
//! ```text
//!   guard page | ... <- native frames | guest frames -> ... | the `Thread`
//!                                     ^ middle
//! ```
//!
//! Both kinds of frame grow away from the middle, so all that a thread uses is one run of bytes. It is copied out
//! when the thread pauses, and back to the same addresses, since native frames hold pointers to each other.

use std::io;
use std::mem::MaybeUninit;
use std::ops::Range;
use std::sync::atomic::AtomicBool;

use nmt::{Mapping, Tag, page_size};

use super::frame::Frame;

/// Elsewhere a virtual thread is a platform thread.
pub(super) const CAN_SWITCH: bool = cfg!(target_arch = "x86_64");

pub(super) struct SharedStack {
    memory: Mapping,
    /// An offset in `memory`.
    middle: usize,
    /// The first tenant has written its head.
    pub(super) has_head: AtomicBool,
}

impl SharedStack {
    /// The room for a `Thread`.
    pub(super) const HEAD: usize = 4096;

    pub(super) fn new(native_size: usize, guest_size: usize) -> io::Result<SharedStack> {
        // Half way through a page, so that a shallow thread touches no other.
        let middle = page_size() + native_size.next_multiple_of(page_size()) + page_size() / 2;
        let memory = Mapping::reserve(middle + guest_size + SharedStack::HEAD, Tag::THREAD_STACK)?;
        memory.uncommit(0..page_size())?;
        Ok(SharedStack { memory, middle, has_head: AtomicBool::new(false) })
    }

    pub(super) fn middle(&self) -> *mut u8 {
        self.memory.as_ptr().wrapping_add(self.middle)
    }

    pub(super) fn head(&self) -> *mut u8 {
        self.memory.as_ptr().wrapping_add(self.memory.len() - SharedStack::HEAD)
    }

    /// Lays the stack out so that a [`switch`] to the result calls `entry` with the message.
    ///
    /// # Safety
    /// No thread is using the stack.
    pub(super) unsafe fn prepare(&self, entry: unsafe extern "C" fn(*mut ()) -> !) -> StackPointer {
        // The registers that a switch restores, its return address, and a null one at which unwinders stop.
        let words = [0, 0, 0, 0, 0, 0, entry as usize, 0];
        let start = self.middle().wrapping_sub(size_of_val(&words));
        // SAFETY: the words lie just below the middle, which is aligned, on a stack that nobody else uses.
        unsafe { start.cast::<[usize; 8]>().write(words) };
        StackPointer(start)
    }
}

/// Where a native stack was left by a [`switch`].
#[repr(transparent)]
#[derive(Clone, Copy, Default)]
pub(super) struct StackPointer(*mut u8);

/// The frames of a virtual thread that has paused. It keeps its room for the next pause.
#[derive(Default)]
pub(super) struct SavedFrames {
    words: Vec<MaybeUninit<u64>>,
    /// Where they came from; empty while they are there.
    origin: Range<usize>,
}

impl SavedFrames {
    pub(super) fn holds_frames(&self) -> bool {
        !self.origin.is_empty()
    }

    pub(super) fn origin(&self) -> Range<usize> {
        self.origin.clone()
    }

    pub(super) fn room(&self) -> usize {
        self.words.capacity() * size_of::<u64>()
    }

    /// How far the frames are from the addresses that they hold of each other.
    pub(super) fn shift(&self) -> isize {
        let here = self.words.as_ptr().expose_provenance();
        if self.holds_frames() { here.wrapping_sub(self.origin.start) as isize } else { 0 }
    }

    /// # Safety
    /// The two bound the frames of a thread that has just switched away from its [`SharedStack`].
    pub(super) unsafe fn save(&mut self, low: StackPointer, high: Frame) {
        self.origin = low.0.expose_provenance()..high.as_ptr().addr();
        let count = self.origin.len() / size_of::<u64>();
        if !(count..=2 * count).contains(&self.words.capacity()) {
            self.words = Vec::new();
            tag().scope(|| self.words.reserve_exact(count));
        }
        self.words.clear();
        // SAFETY: the range is on a stack that nothing runs on, and both its ends are aligned to words.
        self.words.extend_from_slice(unsafe { std::slice::from_raw_parts(low.0.cast(), count) });
    }

    /// `None` if the thread has never paused.
    ///
    /// # Safety
    /// No thread is using the stack that the frames came from.
    pub(super) unsafe fn restore(&mut self) -> Option<StackPointer> {
        let origin = Some(std::mem::take(&mut self.origin)).filter(|origin| !origin.is_empty())?;
        let low = std::ptr::with_exposed_provenance_mut::<MaybeUninit<u64>>(origin.start);
        // SAFETY: the words were read from there, and nobody else uses that stack now.
        unsafe { low.copy_from_nonoverlapping(self.words.as_ptr(), self.words.len()) };
        Some(StackPointer(low.cast()))
    }
}

/// Of all that virtual threads take, but for the shared stacks.
pub(super) fn tag() -> Tag {
    static TAG: std::sync::OnceLock<Tag> = std::sync::OnceLock::new();
    *TAG.get_or_init(|| Tag::named("Virtual Threads"))
}

/// Leaves this stack, noting where in `from`, and goes on where `to` was left. Gives the message of the switch
/// that comes back, which may be made by another OS thread. The compiler must assume that all that can be reached
/// from `changes` is different by then.
///
/// # Safety
/// `to` comes from a switch or from [`SharedStack::prepare`], its frames are in place, and it is used once.
#[cfg(target_arch = "x86_64")]
#[unsafe(naked)]
pub(super) unsafe extern "C" fn switch(
    message: *mut (),
    from: *mut StackPointer,
    to: StackPointer,
    changes: *mut (),
) -> *mut () {
    std::arch::naked_asm!(
        "push rbp; push rbx; push r12; push r13; push r14; push r15",
        "mov [rsi], rsp",
        "mov rsp, rdx",
        "pop r15; pop r14; pop r13; pop r12; pop rbx; pop rbp",
        "mov rax, rdi",
        "ret",
    )
}

#[cfg(not(target_arch = "x86_64"))]
pub(super) unsafe fn switch(_: *mut (), _: *mut StackPointer, _: StackPointer, _: *mut ()) -> *mut () {
    unreachable!("no virtual thread is started where stacks cannot be switched")
}
