//! Values in the heap. Guests may race on them, so every access is atomic; relaxed ones cost nothing.

use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicI8, AtomicI16, AtomicU16, AtomicU32, AtomicU64};

use bytecode::{Base, Type};

/// A width and extension of field or element. Values go in and out as the bits of a slot.
///
/// # Safety of the methods
/// `place` is aligned and inside a live object, and holds this type.
pub(crate) trait Stored: Copy + 'static {
    /// Where an array's elements start.
    const ELEMENTS: usize =
        if size_of::<Self>() == 8 { gc::Element::Bytes8 } else { gc::Element::Bytes4 }.elements_offset();

    unsafe fn load(place: *mut u8) -> u64;
    unsafe fn store(place: *mut u8, bits: u64);
    /// Gives what the place held.
    unsafe fn compare_exchange(place: *mut u8, expected: u64, bits: u64) -> u64;
}

macro_rules! stored {
    ($($ty:ty: $atomic:ty as $extended:ty;)*) => {$(
        impl Stored for $ty {
            #[inline(always)]
            unsafe fn load(place: *mut u8) -> u64 {
                // SAFETY: the place is aligned and in a live object, where running threads only ever use
                // atomics.
                unsafe { <$atomic>::from_ptr(place.cast()) }.load(Relaxed) as $extended as u64
            }

            #[inline(always)]
            unsafe fn store(place: *mut u8, bits: u64) {
                // SAFETY: the place is aligned and in a live object, where running threads only ever use
                // atomics.
                unsafe { <$atomic>::from_ptr(place.cast()) }.store(bits as $ty, Relaxed)
            }

            unsafe fn compare_exchange(place: *mut u8, expected: u64, bits: u64) -> u64 {
                // SAFETY: the place is aligned and in a live object, where running threads only ever use
                // atomics.
                let atomic = unsafe { <$atomic>::from_ptr(place.cast()) };
                let (Ok(held) | Err(held)) = atomic.compare_exchange(expected as $ty, bits as $ty, SeqCst, SeqCst);
                held as $extended as u64
            }
        }
    )*};
}

stored! {
    i8: AtomicI8 as u32;
    i16: AtomicI16 as u32;
    u16: AtomicU16 as u32;
    u32: AtomicU32 as u32;
    u64: AtomicU64 as u64;
}

/// Evaluates `$body` with `$stored` naming the [`Stored`] type that holds a guest type.
macro_rules! with_stored {
    ($ty:expr, $stored:ident => $body:expr) => {
        match ($ty.base, $ty.dimensions) {
            (Base::Boolean | Base::Byte, 0) => with_stored!(@as i8, $stored => $body),
            (Base::Short, 0) => with_stored!(@as i16, $stored => $body),
            (Base::Char, 0) => with_stored!(@as u16, $stored => $body),
            (Base::Long | Base::Double, 0) => with_stored!(@as u64, $stored => $body),
            _ => with_stored!(@as u32, $stored => $body),
        }
    };
    (@as $chosen:ty, $stored:ident => $body:expr) => {{
        type $stored = $chosen;
        $body
    }};
}
pub(crate) use with_stored;

/// # Safety
/// As for [`Stored`], where `place` holds a `ty`.
pub(crate) unsafe fn compare_exchange(ty: Type, place: *mut u8, expected: u64, bits: u64) -> u64 {
    // SAFETY: the place is aligned and in a live object, and `S` is the type that it holds.
    with_stored!(ty, S => unsafe { S::compare_exchange(place, expected, bits) })
}
