//! Compressed references and the object header.
//!
//! ```text
//!  63        40 39  38           8 7  6   3      2        1         0
//! [   shape    |   | identity hash |  | age | CONTENDED | LOCKED | forwarded ]
//! ```
//!
//! During a young collection a copied object's header is replaced by its new reference, in the upper
//! half, and the forwarded bit. A filler, which covers the unused end of a TLAB, has a shape of its own
//! and keeps its size in words where the hash would be.

use crate::bytes::WORD;
use crate::shape::ShapeId;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};

/// The offset of an instance's first field.
pub const FIELDS_OFFSET: usize = 8;
/// The offset of an array's `u32` length.
pub const ARRAY_LENGTH_OFFSET: usize = 8;
/// A header bit that belongs to the embedder, which changes it atomically. It survives moves.
pub const LOCKED: u64 = 1 << 1;
/// The embedder's second header bit.
pub const CONTENDED: u64 = 1 << 2;

/// The size of a slot that holds a reference.
pub(crate) const SLOT: usize = size_of::<Ref>();

/// A reference to an object: its distance from the heap's base, in 8-byte words.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Ref(u32);

impl Ref {
    /// The reference to nothing. Its bits are zero.
    pub const NULL: Ref = Ref(0);

    /// Whether this is [`Ref::NULL`].
    #[inline(always)]
    pub const fn is_null(self) -> bool {
        self.0 == 0
    }

    /// The form in which a slot holds this reference.
    #[inline(always)]
    pub const fn to_bits(self) -> u32 {
        self.0
    }

    /// The reference that a slot with these bits holds.
    #[inline(always)]
    pub const fn from_bits(bits: u32) -> Ref {
        Ref(bits)
    }

    #[inline(always)]
    pub(crate) const fn at(offset: usize) -> Ref {
        Ref((offset / WORD) as u32)
    }

    /// The distance in bytes from the heap's base. Inside this crate every place is such an offset.
    #[inline(always)]
    pub(crate) const fn offset(self) -> usize {
        self.0 as usize * WORD
    }
}

/// The address from which references count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct HeapBase(*mut u8);

// SAFETY: this is only an address; every access through it is `unsafe`.
unsafe impl Send for HeapBase {}
// SAFETY: as for `Send`.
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
        // SAFETY: an object starts with an aligned header.
        unsafe { AtomicU64::from_ptr(self.address(object).cast()) }
    }

    /// The shape that the object was allocated with.
    ///
    /// # Safety
    /// `object` is current and not null.
    #[inline(always)]
    pub unsafe fn shape_of(self, object: Ref) -> ShapeId {
        // SAFETY: the caller's promise.
        Header(unsafe { self.header(object) }.load(Relaxed)).shape()
    }

    /// The number of elements.
    ///
    /// # Safety
    /// `array` is a current reference to an array.
    #[inline(always)]
    pub unsafe fn array_length(self, array: Ref) -> u32 {
        // SAFETY: an array has an aligned length at this offset.
        unsafe { AtomicU32::from_ptr(self.address(array).add(ARRAY_LENGTH_OFFSET).cast()) }.load(Relaxed)
    }

    /// The object's identity hash, or 0 if it has none yet.
    ///
    /// # Safety
    /// `object` is current and not null.
    #[inline(always)]
    pub unsafe fn identity_hash(self, object: Ref) -> u32 {
        // SAFETY: the caller's promise.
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
    pub(crate) fn offset_of(self, slot: *mut u32) -> usize {
        slot.addr() - self.0.addr()
    }
}

/// Plain accesses. Each is safe on committed, aligned memory that no other thread is using: the world is
/// stopped, or the object is not published yet.
impl HeapBase {
    #[inline(always)]
    pub(crate) unsafe fn read_header(self, object: usize) -> Header {
        // SAFETY: the caller's promise.
        unsafe { self.at(object).cast::<Header>().read() }
    }

    #[inline(always)]
    pub(crate) unsafe fn write_header(self, object: usize, header: Header) {
        // SAFETY: the caller's promise.
        unsafe { self.at(object).cast::<Header>().write(header) }
    }

    #[inline(always)]
    pub(crate) unsafe fn read_length(self, array: usize) -> u32 {
        // SAFETY: the caller's promise.
        unsafe { self.at(array + ARRAY_LENGTH_OFFSET).cast::<u32>().read() }
    }

    #[inline(always)]
    pub(crate) unsafe fn write_length(self, array: usize, length: u32) {
        // SAFETY: the caller's promise.
        unsafe { self.at(array + ARRAY_LENGTH_OFFSET).cast::<u32>().write(length) }
    }

    #[inline(always)]
    pub(crate) unsafe fn read_slot(self, slot: usize) -> Ref {
        // SAFETY: the caller's promise.
        unsafe { self.at(slot).cast::<Ref>().read() }
    }

    #[inline(always)]
    pub(crate) unsafe fn write_slot(self, slot: usize, target: Ref) {
        // SAFETY: the caller's promise.
        unsafe { self.at(slot).cast::<Ref>().write(target) }
    }

    #[inline(always)]
    pub(crate) unsafe fn fill(self, range: std::ops::Range<usize>, byte: u8) {
        // SAFETY: the caller's promise.
        unsafe { self.at(range.start).write_bytes(byte, range.len()) }
    }

    /// Moves an object, perhaps onto itself. Most are too small to be worth a call to `memmove`.
    #[inline(always)]
    pub(crate) unsafe fn move_object(self, from: usize, to: usize, size: usize) {
        let (from, to) = (self.at(from), self.at(to));
        // SAFETY: the caller's promise. An object is at least one word long, and its pieces, which may
        // overlap, are all read before any is written.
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
                // Without a branch on the size, which mixed objects would make hard to predict.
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
        let _address = self.at(place);
        #[cfg(target_arch = "x86_64")]
        // SAFETY: a prefetch never faults, and every x86-64 has the instruction.
        unsafe {
            std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(_address.cast());
        }
    }
}

#[derive(Clone, Copy)]
#[repr(transparent)]
pub(crate) struct Header(pub(crate) u64);

impl Header {
    pub(crate) const MAX_HASH: u32 = (1 << 31) - 1;
    const FORWARDED: u64 = 1;
    const AGE_SHIFT: u32 = 3;
    const HASH_SHIFT: u32 = 8;
    const SHAPE_SHIFT: u32 = 40;

    #[inline(always)]
    pub(crate) fn new(shape: ShapeId) -> Header {
        Header((shape.index() as u64) << Self::SHAPE_SHIFT)
    }

    #[inline(always)]
    pub(crate) fn shape(self) -> ShapeId {
        ShapeId::from_bits((self.0 >> Self::SHAPE_SHIFT) as u32)
    }

    #[inline(always)]
    pub(crate) fn hash(self) -> u32 {
        (self.0 >> Self::HASH_SHIFT) as u32
    }

    pub(crate) fn with_hash(self, hash: u32) -> Header {
        Header(self.0 | u64::from(hash) << Self::HASH_SHIFT)
    }

    /// How many young collections the object has survived.
    #[inline(always)]
    pub(crate) fn age(self) -> usize {
        (self.0 >> Self::AGE_SHIFT) as usize & 15
    }

    #[inline(always)]
    pub(crate) fn aged(self) -> Header {
        Header(self.0 + (1 << Self::AGE_SHIFT))
    }

    #[inline(always)]
    pub(crate) fn forwarding_to(copy: Ref) -> Header {
        Header(u64::from(copy.0) << 32 | Self::FORWARDED)
    }

    #[inline(always)]
    pub(crate) fn forwardee(self) -> Option<Ref> {
        (self.0 & Self::FORWARDED != 0).then_some(Ref((self.0 >> 32) as u32))
    }

    pub(crate) fn filler(size: usize) -> Header {
        Header::new(ShapeId::FILLER).with_hash((size / WORD) as u32)
    }

    pub(crate) fn filler_size(self) -> Option<usize> {
        (self.shape() == ShapeId::FILLER).then(|| self.hash() as usize * WORD)
    }
}
