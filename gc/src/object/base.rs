//! Reading and writing objects, given the address of the heap.

use super::header::{ARRAY_LENGTH_OFFSET, Header};
use super::reference::Ref;
use super::shape::ShapeId;
use crate::bytes::WORD;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};

/// The address from which references count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct HeapBase(*mut u8);

// SAFETY: this is only an address. Each access through it is `unsafe`, and answers for its thread.
unsafe impl Send for HeapBase {}
// SAFETY: sharing the address gives no access by itself: each one is `unsafe`.
unsafe impl Sync for HeapBase {}

impl HeapBase {
    /// The address of the object's header.
    #[inline(always)]
    pub fn address(self, object: Ref) -> *mut u8 {
        self.at(object.offset())
    }

    /// The object's header, of which the embedder may change only [`LOCKED`] and [`CONTENDED`].
    ///
    /// # Safety
    /// `object` is current and not null, and the result is not used past the next safepoint.
    #[inline(always)]
    pub unsafe fn header<'a>(self, object: Ref) -> &'a AtomicU64 {
        // SAFETY: a current object is committed and starts with an aligned header. Running threads use it
        // only atomically, and it stays in place until the next safepoint.
        unsafe { AtomicU64::from_ptr(self.address(object).cast()) }
    }

    /// The shape that the object was allocated with.
    ///
    /// # Safety
    /// `object` is current and not null.
    #[inline(always)]
    pub unsafe fn shape_of(self, object: Ref) -> ShapeId {
        // SAFETY: the object is current and not null, and its header is read at once.
        Header(unsafe { self.header(object) }.load(Relaxed)).shape()
    }

    /// The number of elements.
    ///
    /// # Safety
    /// `array` is a current reference to an array.
    #[inline(always)]
    pub unsafe fn array_length(self, array: Ref) -> u32 {
        // SAFETY: a current array has an aligned length at this offset, which never changes.
        unsafe { AtomicU32::from_ptr(self.address(array).add(ARRAY_LENGTH_OFFSET).cast()) }.load(Relaxed)
    }

    /// The object's identity hash, or 0 if it has none yet.
    ///
    /// # Safety
    /// `object` is current and not null.
    #[inline(always)]
    pub unsafe fn identity_hash(self, object: Ref) -> u32 {
        // SAFETY: the object is current and not null, and its header is read at once.
        Header(unsafe { self.header(object) }.load(Relaxed)).hash()
    }

    pub(crate) fn new(start: *mut u8) -> HeapBase {
        HeapBase(start)
    }

    #[inline(always)]
    pub(crate) fn at(self, offset: usize) -> *mut u8 {
        self.0.wrapping_add(offset)
    }

    #[inline(always)]
    pub(crate) fn offset_of(self, field: *mut u32) -> usize {
        field.addr() - self.0.addr()
    }
}

/// Accesses for which the workers of a collection may race.
///
/// # Safety
/// The place given to each is committed and aligned, and no other thread writes it but through these.
impl HeapBase {
    #[inline(always)]
    pub(crate) unsafe fn load_header(self, object: usize) -> Header {
        // SAFETY: a header is there, which is written only atomically.
        Header(unsafe { self.header(Ref::at(object)) }.load(Relaxed))
    }

    /// Replaces an ordinary header by a forwarding one. If another worker was first, returns that one's copy.
    #[inline(always)]
    pub(crate) unsafe fn claim_header(
        self,
        object: usize,
        ordinary: Header,
        forwarding: Header,
    ) -> Option<Ref> {
        // SAFETY: a header is there, which is written only atomically.
        let header = unsafe { self.header(Ref::at(object)) };
        Header(header.compare_exchange(ordinary.0, forwarding.0, Relaxed, Relaxed).err()?).forwardee()
    }

    #[inline(always)]
    pub(crate) unsafe fn load_reference(self, field: usize) -> Ref {
        // SAFETY: a field is there, which is written only atomically.
        Ref::from_bits(unsafe { AtomicU32::from_ptr(self.at(field).cast()) }.load(Relaxed))
    }

    #[inline(always)]
    pub(crate) unsafe fn store_reference(self, field: usize, target: Ref) {
        // SAFETY: a field is there, which is used only atomically.
        unsafe { AtomicU32::from_ptr(self.at(field).cast()) }.store(target.to_bits(), Relaxed);
    }
}

/// Accesses that are not atomic.
///
/// # Safety
/// The place given to each is committed, is aligned for what it holds, and is used by no other thread:
/// either the world is stopped and no other worker writes it, or no other thread has been given the object yet.
impl HeapBase {
    #[inline(always)]
    pub(crate) unsafe fn read_header(self, object: usize) -> Header {
        // SAFETY: the caller has the header to itself, committed and aligned.
        unsafe { self.at(object).cast::<Header>().read() }
    }

    #[inline(always)]
    pub(crate) unsafe fn write_header(self, object: usize, header: Header) {
        // SAFETY: the caller has the header to itself, committed and aligned.
        unsafe { self.at(object).cast::<Header>().write(header) }
    }

    #[inline(always)]
    pub(crate) unsafe fn read_length(self, array: usize) -> u32 {
        // SAFETY: the caller has the length to itself, committed and aligned.
        unsafe { self.at(array + ARRAY_LENGTH_OFFSET).cast::<u32>().read() }
    }

    #[inline(always)]
    pub(crate) unsafe fn write_length(self, array: usize, length: u32) {
        // SAFETY: the caller has the length to itself, committed and aligned.
        unsafe { self.at(array + ARRAY_LENGTH_OFFSET).cast::<u32>().write(length) }
    }

    #[inline(always)]
    pub(crate) unsafe fn read_reference(self, field: usize) -> Ref {
        // SAFETY: the caller has the field to itself, committed and aligned.
        unsafe { self.at(field).cast::<Ref>().read() }
    }

    #[inline(always)]
    pub(crate) unsafe fn write_reference(self, field: usize, target: Ref) {
        // SAFETY: the caller has the field to itself, committed and aligned.
        unsafe { self.at(field).cast::<Ref>().write(target) }
    }

    #[inline(always)]
    pub(crate) unsafe fn fill(self, range: std::ops::Range<usize>, byte: u8) {
        // SAFETY: the caller has the range to itself, and it is committed.
        unsafe { self.at(range.start).write_bytes(byte, range.len()) }
    }

    /// Moves an object, perhaps onto itself. Most are too small to be worth a call to `memmove`.
    #[inline(always)]
    pub(crate) unsafe fn move_object(self, from: usize, to: usize, size: usize) {
        let (from, to) = (self.at(from), self.at(to));
        // SAFETY: the caller has `size` committed bytes to itself at both places. `size` is a multiple of 8,
        // so above 8 it is at least 16 and each piece lies inside. All pieces are read before any is written,
        // so the places may overlap.
        unsafe {
            let read = |offset: usize| from.add(offset).cast::<u128>().read_unaligned();
            let write = |offset: usize, piece: u128| to.add(offset).cast::<u128>().write_unaligned(piece);
            if size == WORD {
                to.cast::<u64>().write(from.cast::<u64>().read());
            } else if size <= 32 {
                let (first, last) = (read(0), read(size - 16));
                write(0, first);
                write(size - 16, last);
            } else if size <= 96 {
                // Always six pieces, the last ones repeated: a loop's length would be hard to predict.
                let places = [0, 16, 32, 48, 64, 80].map(|offset: usize| offset.min(size - 16));
                let pieces = places.map(read);
                places.into_iter().zip(pieces).for_each(|(offset, piece)| write(offset, piece));
            } else {
                from.copy_to(to, size);
            }
        }
    }

    /// Hints that a place will be read soon. It need not be valid.
    #[inline(always)]
    pub(crate) fn prefetch(self, place: usize) {
        prefetch(self.at(place));
    }
}

/// Hints that an address will be read soon. It need not be valid.
#[inline(always)]
pub fn prefetch<T>(_address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch never faults, and every x86-64 has the instruction.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(_address.cast());
    }
}
