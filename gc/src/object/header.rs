//! The word that starts every object.
//!
//! ```text
//!  63        40 39  38           8 7  6   3      2        1         0
//! [   shape    |   | identity hash |  | age | CONTENDED | LOCKED | forwarded ]
//! ```
//!
//! During a young collection a copied object's header is replaced by its new reference, in the upper
//! half, and the forwarded bit. A filler, which covers the unused end of a TLAB, has a shape of its own
//! and keeps its size in words where the hash would be.

use super::reference::Ref;
use super::shape::ShapeId;
use crate::bytes::WORD;

/// The offset of an instance's first field.
pub const FIELDS_OFFSET: usize = 8;
/// The offset of an array's `u32` length.
pub const ARRAY_LENGTH_OFFSET: usize = 8;
/// A header bit that belongs to the embedder, which changes it atomically. It survives moves.
pub const LOCKED: u64 = 1 << 1;
/// The embedder's second header bit.
pub const CONTENDED: u64 = 1 << 2;

#[derive(Clone, Copy)]
#[repr(transparent)]
pub(crate) struct Header(pub(crate) u64);

impl Header {
    pub(crate) const MAX_HASH: u32 = (1 << 31) - 1;
    const FORWARDED: u64 = 1;
    const AGE_SHIFT: u32 = 3;
    pub(crate) const HASH_SHIFT: u32 = 8;
    pub(crate) const SHAPE_SHIFT: u32 = 40;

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
        Header(u64::from(copy.to_bits()) << 32 | Self::FORWARDED)
    }

    #[inline(always)]
    pub(crate) fn forwardee(self) -> Option<Ref> {
        (self.0 & Self::FORWARDED != 0).then_some(Ref::from_bits((self.0 >> 32) as u32))
    }

    pub(crate) fn filler(size: usize) -> Header {
        Header::new(ShapeId::FILLER).with_hash((size / WORD) as u32)
    }

    pub(crate) fn filler_size(self) -> Option<usize> {
        (self.shape() == ShapeId::FILLER).then(|| self.hash() as usize * WORD)
    }
}
