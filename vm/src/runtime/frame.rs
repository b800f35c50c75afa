//! Frames in memory, and the pointers into them and into code.
//!
//! A frame is a run of 64-bit slots. Values narrower than a slot are zero-extended, and stores are always
//! whole, so that the processor can forward them to any load. The interpreter's frames lie on the guest
//! stack, as drawn here. Compiled code keeps its slots within its frames on the native stack.
//!
//! ```text
//!   caller's slots | return ip | link | slot 0 | slot 1 | ...   the stack grows this way
//!                                     ^ frame
//! ```

use std::ptr::NonNull;

use bytecode::limits;
use gc::raw::Ref;

use crate::ir::Slot;

/// An address in cells or in machine code.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Ip(*mut u8);

// SAFETY: cells never change once other threads can reach them, and reading one is unsafe anyway.
unsafe impl Send for Ip {}
// SAFETY: this is only an address, and reading through it is unsafe.
unsafe impl Sync for Ip {}

impl Ip {
    #[inline(always)]
    pub(crate) fn new(address: NonNull<u8>) -> Ip {
        Ip(address.as_ptr())
    }

    pub(crate) fn as_ptr(self) -> *mut u8 {
        self.0
    }

    #[inline(always)]
    pub(crate) fn offset(self, bytes: i32) -> Ip {
        Ip(self.0.wrapping_offset(bytes as isize))
    }

    pub(crate) fn distance_from(self, start: Ip) -> i32 {
        self.0.addr().wrapping_sub(start.0.addr()) as i32
    }
}

/// A value that a slot can hold.
pub(crate) trait Word: Copy + 'static {
    fn from_slot(bits: u64) -> Self;
    fn to_slot(self) -> u64;
}

macro_rules! words {
    ($($ty:ty: |$bits:ident| $from:expr, |$value:ident| $to:expr;)*) => {$(
        impl Word for $ty {
            #[inline(always)]
            fn from_slot($bits: u64) -> $ty {
                $from
            }

            #[inline(always)]
            fn to_slot(self) -> u64 {
                let $value = self;
                $to
            }
        }
    )*};
}

words! {
    u64: |bits| bits, |value| value;
    i32: |bits| bits as i32, |value| (value as u32).into();
    i64: |bits| bits as i64, |value| value as u64;
    f32: |bits| f32::from_bits(bits as u32), |value| value.to_bits().into();
    f64: |bits| f64::from_bits(bits), |value| value.to_bits();
    Ref: |bits| Ref::from_bits(bits as u32), |value| value.to_bits().into();
}

/// How a callee finds its caller's frame, and the slot there that takes its result.
#[repr(C, align(4))]
#[derive(Clone, Copy, Debug)]
pub(crate) struct Link {
    /// Slots from the caller's frame to the callee's.
    pub distance: u16,
    pub result: Slot,
}

/// The address of a frame's first slot.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Frame(*mut u64);

// SAFETY: using a frame is unsafe, and needs the right to its thread's stack.
unsafe impl Send for Frame {}
// SAFETY: this is only an address, and reading or writing through it is unsafe.
unsafe impl Sync for Frame {}

impl Frame {
    /// The slots below a frame that hold its return address and link.
    pub(crate) const HEADER: u16 = 2;
    /// The slots of the largest interpreted frame, with its header and scratch slots.
    pub(crate) const LARGEST: usize = limits::REGISTERS + 4 * limits::ARGUMENTS + 16;

    pub(crate) fn new(address: *mut u8) -> Frame {
        Frame(address.cast())
    }

    pub(crate) fn as_ptr(self) -> *mut u8 {
        self.0.cast()
    }

    #[inline(always)]
    pub(crate) fn above(self, slots: u16) -> Frame {
        Frame(self.0.wrapping_add(slots.into()))
    }

    /// The same frame in a copy of its stack.
    pub(super) fn shifted(self, bytes: isize) -> Frame {
        Frame(std::ptr::with_exposed_provenance_mut(self.0.expose_provenance().wrapping_add_signed(bytes)))
    }

    /// # Safety
    /// For this and the methods below: the slot is on a stack that the caller has the use of.
    #[inline(always)]
    pub(crate) unsafe fn get<T: Word>(self, slot: Slot) -> T {
        // SAFETY: the slot is on a stack that no other thread is using. A stack starts out zeroed, so no slot
        // is uninitialised.
        T::from_slot(unsafe { self.0.add(slot.0.into()).read() })
    }

    #[inline(always)]
    pub(crate) unsafe fn set<T: Word>(self, slot: Slot, value: T) {
        // SAFETY: the slot is on a stack that no other thread is using.
        unsafe { self.0.add(slot.0.into()).write(value.to_slot()) }
    }

    #[inline(always)]
    pub(crate) unsafe fn set_return(self, ip: Ip) {
        // SAFETY: the header, just below the frame, is on a stack that no other thread is using.
        unsafe { self.0.sub(2).cast::<Ip>().write(ip) }
    }

    #[inline(always)]
    pub(crate) unsafe fn set_link(self, link: Link) {
        // SAFETY: the header, just below the frame, is on a stack that no other thread is using.
        unsafe { self.0.sub(1).cast::<Link>().write(link) }
    }

    /// Where the caller goes on, and the slot that takes the result.
    #[inline(always)]
    pub(crate) unsafe fn caller(self) -> (Position, Slot) {
        // SAFETY: the call that made this frame wrote both words of its header.
        let (ip, link) = unsafe { (self.0.sub(2).cast::<Ip>().read(), self.0.sub(1).cast::<Link>().read()) };
        (Position { ip, frame: Frame(self.0.wrapping_sub(link.distance.into())) }, link.result)
    }
}

/// A point of execution.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Position {
    pub ip: Ip,
    pub frame: Frame,
}

impl Position {
    /// The caller of a native frame, whose `frame` is a frame pointer: the caller's own frame pointer is
    /// stored there, with the return address above it.
    ///
    /// # Safety
    /// `frame` is the frame pointer of a function that has not returned.
    pub(crate) unsafe fn native_caller(frame: Frame) -> Position {
        // SAFETY: the function's prologue and its caller's call instruction pushed these two words.
        let [frame, ip] = unsafe { frame.0.cast::<[*mut u8; 2]>().read() };
        Position { ip: Ip(ip), frame: Frame::new(frame) }
    }
}
